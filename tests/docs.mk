# SPDX-License-Identifier: GPL-2.0 OR MIT
# The manual's examples, taken from its pages.

build/docs/extracted: tests/docs/extract README.md $(wildcard docs/*.md)
	$< $(@D) $(filter %.md,$^)
	touch $@

DOCS_OBJECTS := $(call objects,tests/guest/docs_*.c tests/docs/*.c)
$(DOCS_OBJECTS): build/docs/extracted
$(DOCS_OBJECTS): private OBJECT_FLAGS := -Itests/harness -Itools/cli -Ibuild/docs -Werror

build/obj/tests/docs/launcher.o build/tests/docs/launcher: private PACKAGES := ompi-c

build/tests/docs/ringway: private PACKAGES := $(CLI_PACKAGES)
build/tests/docs/ringway: $(call objects,tools/cli/*.c tests/docs/algorithm.c $(CC_SOURCES)) build/libringway.a
	$(link)

test-programs: build/docs/extracted build/tests/docs/launcher build/tests/docs/ringway
