# SPDX-License-Identifier: GPL-2.0 OR MIT

obj-m := ringway.o

ringway-y := kmod/main.o
ringway-y += $(addprefix kmod/core/, buffer.o context.o file.o ioctl.o netlink.o pin.o)
ringway-y += $(addprefix kmod/am/, endpoint.o group.o roster.o)
ringway-y += $(addprefix kmod/imc/, discovery.o file.o sampler.o)
ringway-y += $(addprefix kmod/nvme/, admin.o commands.o controller.o counters.o dma.o drive.o \
	driver.o extents.o grants.o guard.o identify.o inventory.o listings.o mapping.o queue.o \
	queue_file.o queue_mmap.o quirks.o recovery.o registers.o vectors.o)

ccflags-y := -I$(src)/kmod -I$(src)/uapi

# $(call have,MACRO,WORD,HEADER) defines MACRO for kmod/core/compat.h if the header has the word.
have = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -D$(1))
ccflags-y += $(call have,HAVE_VM_FLAGS_SET,vm_flags_set,linux/mm.h)

ifdef RINGWAY_KUNIT
obj-m += ringway_kunit.o
ringway_kunit-y := $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/tests/kunit/*.c))
endif
