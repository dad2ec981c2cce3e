# SPDX-License-Identifier: GPL-2.0 OR MIT
# The README lists the targets. Everything is built under build/.

ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:

.PHONY: all user cuda cuda-if-possible fio pmix module test-programs bench-programs demo test bench lint \
	plots format clean
PMIX_IF_POSSIBLE := $(shell pkg-config --exists pmix 2>/dev/null && echo pmix)
all: user module cuda-if-possible $(PMIX_IF_POSSIBLE)

ifneq ($(V),1)
.SILENT:
say = echo '  $(1) $@'
else
say = :
endif

# The library, the command and the examples

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
INCLUDES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iuapi -Ilibshim/include
LIB_PACKAGES := libnl-genl-3.0
CLI_PACKAGES := json-c ncursesw smartcols blkid

# $(call objects,PATTERN) and $(call programs,PATTERN), for the sources that match
objects = $(patsubst %.c,build/obj/%.o,$(wildcard $(1)))
programs = $(patsubst %.c,build/%,$(wildcard $(1)))

# Each target names the pkg-config packages that it needs in PACKAGES.
package_flags = $(if $(strip $(2)),$(shell pkg-config $(1) $(2)))
link = $(call say,LD) && mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ \
	$(filter %.o,$^) $(filter %.a,$^) $(call package_flags,--libs,$(PACKAGES) $(LIB_PACKAGES))

# -MMD would leave out what comes from kmod/, which -idirafter makes a system directory.
build/obj/%.o: %.c Makefile
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) -idirafterkmod '$(CC_LIST)' $(call package_flags,--cflags,$(PACKAGES)) \
		$(OBJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

build/obj/libshim/%.o: private PACKAGES := $(LIB_PACKAGES)
build/obj/libshim/%.o: private OBJECT_FLAGS := -Ilibshim -fPIC -fno-semantic-interposition

PMIX_OBJECTS := $(call objects,libshim/pmix/*.c)
LIB_OBJECTS := $(filter-out $(PMIX_OBJECTS),$(call objects,libshim/*.c libshim/*/*.c))

build/libringway.a: $(LIB_OBJECTS)
	$(call say,AR)
	rm -f $@
	$(AR) rcs $@ $^

build/libringway.so.0: $(LIB_OBJECTS) libshim/libringway.map
	$(link) -shared -Wl,-soname,$(@F),--version-script=libshim/libringway.map,-z,defs,-rpath,'$$ORIGIN'

build/libringway.so: build/libringway.so.0
	ln -sf $(<F) $@

# Optional: the library loads it when a PMIx launcher has started the program.
build/libringway-pmix.so.0 $(PMIX_OBJECTS): private PACKAGES := pmix
build/libringway-pmix.so.0: private LIB_PACKAGES :=
build/libringway-pmix.so.0: $(PMIX_OBJECTS)
	$(link) -shared -Wl,-soname,$(@F),-z,defs

pmix: build/libringway-pmix.so.0

# The module's congestion control, which "ringway cc replay" and the simulation run as it is.
CC_SOURCES := $(wildcard kmod/net/cc/*.c)
CC_LIST := -DRINGWAY_CC_FILES=$(subst $() ,,$(patsubst kmod/net/cc/%.c,RINGWAY_CC_FILE(%),$(CC_SOURCES)))
build/obj/kmod/net/cc.o: kmod/net/cc

build/ringway build/obj/tools/cli/%.o: private PACKAGES := $(CLI_PACKAGES)
build/ringway: $(call objects,tools/cli/*.c kmod/net/cc.c $(CC_SOURCES)) build/libringway.a
	$(link)

build/examples/%: build/obj/examples/%.o build/libringway.a
	$(link) -Wl,-rpath,'$$ORIGIN/..'

build/tools/%: build/obj/tools/%.o
	$(link)

user: build/libringway.a build/libringway.so build/ringway \
	$(call programs,examples/*.c tools/guest/*.c)

# The CUDA example. Nothing else needs it, so a CUDA that cannot build it stops nothing.

NVCC ?= nvcc
NVCCFLAGS ?= -O2 -arch=sm_80
HEADERS := $(wildcard uapi/linux/*.h libshim/include/ringway/*.h)

cuda = $(call say,NVCC) && mkdir -p $(@D) && $(NVCC) $(NVCCFLAGS) $(INCLUDES) $(1) -o $@ -x cu $< \
	-Xlinker build/libringway.a $(filter -l% -L%,$(call package_flags,--libs,$(LIB_PACKAGES)))

build/examples/bfs_gpu: examples/bfs.c $(wildcard examples/bfs*.h) $(HEADERS) build/libringway.a
	$(call cuda,-lcuda)

cuda: build/examples/bfs_gpu
cuda-if-possible: user
	if command -v $(NVCC) >/dev/null; then $(MAKE) cuda || echo 'Going on without the CUDA example.'; fi

# The fio engine. FIO_SOURCE is a configured source tree of the fio that will load it.

FIO_SOURCE ?= $(shell tools/fio/source)

build/obj/tools/fio/%.o: private OBJECT_FLAGS = -fPIC -idirafter $(FIO_SOURCE)
build/ringway-fio.so: build/obj/tools/fio/engine.o build/libringway.a
	$(link) -shared -Wl,--exclude-libs,ALL

fio: build/ringway-fio.so

# The module

KERNEL_TESTS := $(wildcard tests/kunit tests/modules)
MODULE_SOURCES := Kbuild $(shell find kmod uapi $(KERNEL_TESTS) -type f)
RUNNING_KDIR := $(wildcard /lib/modules/$(shell uname -r)/build)
# The cached kernels lack the vmlinux that BTF needs.
NO_BTF := CONFIG_DEBUG_INFO_BTF_MODULES=

# $(call kbuild,DIRECTORY,KDIR,ARGUMENTS). Before Linux 6.13 kbuild writes
# beside the sources, so it gets a tree of links to them.
kbuild = mkdir -p $(1) && find $(1) -type l -delete && \
	cp -rs $(addprefix "$(CURDIR)"/,Kbuild kmod uapi) $(1) && \
	mkdir -p $(1)/tests && cp -rs $(addprefix "$(CURDIR)"/,$(KERNEL_TESTS)) $(1)/tests && \
	$(MAKE) -C $(2) M="$(CURDIR)"/$(1) $(3) modules

# For a guest: 6.1, 6.12 or debug.
build/guest/%/ringway.ko: $(MODULE_SOURCES) build/guest/%.kernel
	+$(call kbuild,$(@D),"$$(cat $(@D).kernel)/build",$(NO_BTF) RINGWAY_STAND_INS=1 \
		$(if $(filter debug,$*),RINGWAY_KUNIT=1))
	touch $@

# Changes only when the kernel does.
build/guest/%.kernel: FORCE
	mkdir -p $(@D)
	kernel=$$(tools/kernel $*) && { [ "$$kernel" = "$$(cat $@ 2>/dev/null)" ] || echo "$$kernel" >$@; }

ifneq ($(KDIR)$(RUNNING_KDIR),)
module:
	+$(call kbuild,build/kmod,$(or $(KDIR),$(RUNNING_KDIR)))
	cp build/kmod/ringway.ko build/
else
module: build/guest/6.12/ringway.ko
	cp $< build/
endif

include $(wildcard tools/*.mk)

# Tests and benchmarks

build/obj/tests/%.o: private OBJECT_FLAGS := -Itests/harness -Itools/cli
build/tests/check/% build/tests/guest/% build/obj/tests/check/%.o build/obj/tests/guest/%.o \
build/obj/tests/harness/%.o: private PACKAGES := check

build/tests/harness.a: $(call objects,tests/harness/*.c tools/cli/quantity.c $(CC_SOURCES) \
	$(patsubst %,kmod/net/%.c,cc feedback mirror ranges receiver sender))
	mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

build/tests/%: build/obj/tests/%.o build/tests/harness.a build/libringway.a
	$(link) -Wl,-rpath,'$$ORIGIN/../..'

test-programs: user fio pmix $(call programs,tests/check/*.c tests/guest/*.c)

# Each area of the benchmark adds its programs to bench-programs.
include $(wildcard tests/bench/*.mk tests/*.mk)
bench-programs: user fio

# These install packages first, so the build is a second make.
demo:
	tools/packages demo
	$(MAKE) -s user build/guest/6.12/ringway.ko >/dev/null
	tools/demo

test:
	tools/packages test
	$(MAKE) test-programs $(patsubst %,build/guest/%/ringway.ko,6.1 6.12 debug)
	tests/run $(ONLY)

bench:
	tools/packages bench
	$(MAKE) bench-programs
	tests/bench/run $(ONLY)

lint:
	tools/packages lint
	+USER_FLAGS='-std=gnu11 $(WARNINGS) $(INCLUDES) -Ilibshim -idirafterkmod $(CC_LIST)' \
		 PACKAGES='$(LIB_PACKAGES) $(CLI_PACKAGES) libfabric pmix' \
		tools/lint

# kbuild's own checks, in a tree of their own because they change the flags.
lint-module-%: build/guest/%.kernel
	rm -rf build/lint/$*
	+$(call kbuild,build/lint/$*,"$$(cat $<)/build",-s $(NO_BTF) W=1 KCFLAGS=-Werror $(LINT_SPARSE))
lint-module-6.12: LINT_SPARSE := C=1 CF=-Wsparse-error

plots: build/tests/bench/net_trace
	tools/packages plots
	tools/plots

format:
	tools/lint format

clean:
	rm -rf build

FORCE:
.PHONY: FORCE
export FILE

-include $(shell find build/obj -name '*.d' 2>/dev/null)
