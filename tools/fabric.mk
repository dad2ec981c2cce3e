# SPDX-License-Identifier: GPL-2.0 OR MIT
# The libfabric provider. It is optional, and holds its own copy of the library.

FABRIC_IF_POSSIBLE := $(shell pkg-config --exists libfabric 2>/dev/null && echo fabric)

build/libringway-fi.so build/obj/tools/fabric/%.o: private PACKAGES := libfabric
build/obj/tools/fabric/%.o: private OBJECT_FLAGS := -fPIC -fvisibility=hidden
build/libringway-fi.so: $(call objects,tools/fabric/*.c) build/libringway.a
	$(link) -shared -Wl,--exclude-libs,ALL,-z,defs

.PHONY: fabric
fabric: build/libringway-fi.so
all: $(FABRIC_IF_POSSIBLE)
