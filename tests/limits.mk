# SPDX-License-Identifier: GPL-2.0 OR MIT

# 32-bit callers, which have only libc.
build/tests/guest/compat: tests/guest/compat.c tests/harness/objects.c tests/harness/objects.h
build/tests/guest/compat_raw: examples/raw.c
build/tests/guest/compat build/tests/guest/compat_raw: $(HEADERS)
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -m32 -static -std=gnu11 $(WARNINGS) $(INCLUDES) -Itests/harness $(CFLAGS) -o $@ $(filter %.c,$^)

test-programs: build/tests/guest/compat_raw

.PHONY: fuzz-limits
fuzz: fuzz-limits
fuzz-limits:
	tools/packages test
	$(MAKE) test-programs build/guest/debug/ringway.ko build/guest/6.12/ringway.ko
	ROUNDS=all KERNELS='debug 6.12' LIMIT=3600 tests/run limits
