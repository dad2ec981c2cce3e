# SPDX-License-Identifier: GPL-2.0 OR MIT
build/obj/tests/check/shared_threads.o: private OBJECT_FLAGS += -Itests/harness -fsanitize=thread
build/obj/tests/tsan/shared_wait.o: libshim/nvme/shared_wait.c $(HEADERS)
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CFLAGS) -fsanitize=thread -c -o $@ $<

build/tests/check/shared_threads: private LDFLAGS += -fsanitize=thread
build/tests/check/shared_threads: build/obj/tests/tsan/shared_wait.o

build/tests/check/shared_gpu: tests/check/shared_gpu.cu tests/harness/soft_drive.h $(HEADERS) build/libringway.a
	$(call cuda,-Itests/harness)
