# SPDX-License-Identifier: GPL-2.0 OR MIT
# "make test" gives each fuzzer a fixed count and seed. "make fuzz" runs the same ones for longer.

FUZZ_SECONDS ?= 60
FUZZ_SEED ?= $(shell shuf -i 1-2000000000 -n 1)

# The parsers, under libFuzzer

FUZZ_CC ?= clang
# The stack's depth varies with its address, and a PIE can collide with ASan's memory.
FUZZ_FLAGS := -O1 -g -fno-pie -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=stack-depth

FUZZ_MODULE_PARSERS := board_replies identify net_data net_reports requests
FUZZ_PARSERS := $(patsubst tests/fuzz/parsers/%.c,build/fuzz/%,$(wildcard tests/fuzz/parsers/*.c))

# $(call fuzz_objects,SOURCE...)
fuzz_objects = $(patsubst %.c,build/obj/fuzz/%.o,$(1))

# The module's files see the kernel's own headers, so a division traps here where it would there.
FUZZ_MODULE_OBJECTS := $(call fuzz_objects,$(CC_SOURCES) kmod/nvme/identify.c kmod/nvme/extents.c \
	$(patsubst %,kmod/net/%.c,cc feedback mirror ranges receiver sender wire) \
	$(patsubst %,kmod/fpga/%.c,link packer parser replies sequence))
FUZZ_USER_OBJECTS := $(call fuzz_objects,libshim/error.c libshim/mem/pmu.c libshim/nvme/pci.c \
	$(patsubst %,tools/cli/%.c,board_model cc_trace quantity restore_text))
FUZZ_AS_KERNEL := $(FUZZ_MODULE_OBJECTS) $(call fuzz_objects,$(FUZZ_MODULE_PARSERS:%=tests/fuzz/parsers/%.c))

fuzz_headers = $(wildcard $(addprefix $(file <build/guest/6.12.kernel)/,usr/src/*-common build))
fuzz_source_flags = $(WARNINGS) $(INCLUDES) -Ilibshim -Itools/cli -idirafterkmod $(call package_flags,--cflags,json-c)
$(FUZZ_AS_KERNEL): build/guest/6.12.kernel
$(FUZZ_AS_KERNEL): private fuzz_source_flags = -nostdinc -D__KERNEL__ -D__NO_FORTIFY -Ikmod -Iuapi \
	-fno-strict-overflow -fno-strict-aliasing -funsigned-char -Wall -Wno-pointer-sign \
	$(foreach part,arch/x86/include include,$(foreach kind,. generated uapi generated/uapi, \
		$(fuzz_headers:%=-isystem %/$(part)/$(kind)))) \
	-include linux/kconfig.h -include linux/compiler_types.h

build/obj/fuzz/%.o: %.c tests/fuzz.mk
	$(call say,CC)
	mkdir -p $(@D)
	$(FUZZ_CC) -std=gnu11 $(fuzz_source_flags) -Itests/fuzz '$(CC_LIST)' $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

build/fuzz/shipped.a: $(FUZZ_MODULE_OBJECTS) $(FUZZ_USER_OBJECTS)
	mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(FUZZ_PARSERS): build/fuzz/%: build/obj/fuzz/tests/fuzz/parsers/%.o build/obj/tests/fuzz/input.o \
	build/fuzz/shipped.a
	$(call say,LD)
	$(FUZZ_CC) $(FUZZ_FLAGS) -no-pie -o $@ $^

# The module's system calls, in a guest

build/tests/guest/fuzz_calls build/obj/tests/fuzz/calls/%.o: private PACKAGES := libsodium
build/obj/tests/fuzz/calls/netlink.o: private PACKAGES := $(LIB_PACKAGES)
build/tests/guest/fuzz_calls: $(call objects,tests/fuzz/calls/*.c)
	$(link)

.PHONY: fuzz fuzz-programs
fuzz-programs: $(FUZZ_PARSERS) build/tests/guest/fuzz_calls
test-programs: fuzz-programs

fuzz:
	tools/packages fuzz
	$(MAKE) user fuzz-programs build/guest/debug/ringway.ko
	export FUZZ_SEED=$(FUZZ_SEED) FUZZ_SECONDS=$(FUZZ_SECONDS) LIMIT=0 && \
		echo "FUZZ_SEED=$$FUZZ_SEED FUZZ_SECONDS=$$FUZZ_SECONDS" && \
		tests/run $(or $(ONLY),fuzz_parsers fuzz)
