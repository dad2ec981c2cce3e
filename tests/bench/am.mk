# SPDX-License-Identifier: GPL-2.0 OR MIT

bench-programs: $(call programs,tests/bench/am_*.c)

build/tests/bench/am_mpi build/obj/tests/bench/am_mpi.o: private PACKAGES := ompi-c
build/tests/bench/am_uct build/obj/tests/bench/am_uct.o: private PACKAGES := ucx-uct ucx-ucs
