# SPDX-License-Identifier: GPL-2.0 OR MIT
$(foreach name,nvme_uring nvme_calls,build/tests/bench/$(name) build/obj/tests/bench/$(name).o): \
	private PACKAGES := liburing

build/tests/bench/nvme_%: build/obj/tests/bench/nvme_%.o build/libringway.a
	$(link)

bench-programs: $(call programs,tests/bench/nvme_*.c)
