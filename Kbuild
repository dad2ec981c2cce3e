# SPDX-License-Identifier: GPL-2.0 OR MIT

obj-m := ringway.o

# $(call objects,PATTERN...), for the sources that match
objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$(1)))))

ringway-y := $(call objects,kmod/*.c kmod/*/*.c kmod/net/cc/*.c)

ccflags-y := -I$(src)/kmod -I$(src)/uapi

# $(call have,MACRO,WORD,HEADER) defines MACRO for kmod/core/compat.h if the header has the word.
have = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -D$(1))
ccflags-y += $(call have,HAVE_VM_FLAGS_SET,vm_flags_set,linux/mm.h)

ifdef RINGWAY_KUNIT
obj-m += ringway_kunit.o
ringway_kunit-y := $(call objects,tests/kunit/*.c)
endif

# Stand-ins for hardware, a module each, for guests.
ifdef RINGWAY_STAND_INS
# An earlier build leaves NAME.mod.c beside them.
obj-m += $(filter-out %.mod.o,$(call objects,tests/modules/*.c))
endif
