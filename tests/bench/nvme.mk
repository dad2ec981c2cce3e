# SPDX-License-Identifier: GPL-2.0 OR MIT
build/tests/bench/nvme_uring build/obj/tests/bench/nvme_uring.o: private PACKAGES := liburing

build/tests/bench/nvme_%: build/obj/tests/bench/nvme_%.o build/libringway.a
	$(link)

bench-programs: $(call programs,tests/bench/nvme_*.c)
