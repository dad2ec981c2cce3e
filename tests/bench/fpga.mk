# SPDX-License-Identifier: GPL-2.0 OR MIT

build/tests/bench/fpga_%: build/obj/tests/bench/fpga_%.o build/libringway.a
	$(link)

bench-programs: $(call programs,tests/bench/fpga_*.c)
