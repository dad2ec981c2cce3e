# SPDX-License-Identifier: GPL-2.0 OR MIT

bench-programs: fabric build/tests/bench/mpi_messages

build/tests/bench/mpi_messages build/obj/tests/bench/mpi_messages.o: private PACKAGES := ompi-c libfabric
build/tests/bench/mpi_messages: private override LDFLAGS += -Wl,--export-dynamic-symbol=fi_getinfo
