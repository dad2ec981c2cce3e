# SPDX-License-Identifier: GPL-2.0 OR MIT
# make install [PREFIX=/usr/local] [LIBDIR=...] [DESTDIR=...] [KDIR=...]

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION = $(shell awk '/define RINGWAY_VERSION_/ { print $$3 }' uapi/linux/ringway.h | paste -sd .)

.PHONY: install install-user install-module
install: install-user install-module

install-user: user $(PMIX_IF_POSSIBLE)
	install -Dt "$(DESTDIR)$(PREFIX)/bin" build/ringway
	install -Dm 644 -t "$(DESTDIR)$(LIBDIR)" build/libringway.a build/libringway.so.0 \
		$(if $(PMIX_IF_POSSIBLE),build/libringway-pmix.so.0)
	ln -sf libringway.so.0 "$(DESTDIR)$(LIBDIR)/libringway.so"
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/include/ringway" libshim/include/ringway/*.h
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/include/linux" uapi/linux/*.h
	install -Dm 644 -t "$(DESTDIR)$(PREFIX)/lib/udev/rules.d" tools/60-ringway.rules
	install -Dm 644 /dev/null "$(DESTDIR)$(LIBDIR)/pkgconfig/ringway.pc"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' libshim/ringway.pc.in \
		>"$(DESTDIR)$(LIBDIR)/pkgconfig/ringway.pc"
	$(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

# Without headers, "make" builds the module for a guest, and that one must not be installed.
install-module: $(if $(KDIR)$(RUNNING_KDIR),module)
	$(if $(KDIR)$(RUNNING_KDIR),,$(error The running kernel's headers are missing: install them, or give KDIR))
	$(MAKE) -C $(or $(KDIR),$(RUNNING_KDIR)) M="$(CURDIR)"/build/kmod INSTALL_MOD_PATH="$(DESTDIR)" modules_install
	$(if $(DESTDIR),,depmod "$$(modinfo -F vermagic build/ringway.ko | cut -d ' ' -f 1)")
