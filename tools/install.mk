# SPDX-License-Identifier: GPL-2.0 OR MIT
# make install [PREFIX=/usr/local] [LIBDIR=...] [SYSCONFDIR=...] [DESTDIR=...] [KDIR=...], and make deb

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# PAM reads only /etc. Any other prefix is private, and keeps everything below itself.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),,$(PREFIX))/etc
# Holds systemd/ and udev/.
SYSTEMDIR ?= $(PREFIX)/lib
VERSION = $(shell awk '/define RINGWAY_VERSION_/ { print $$3 }' uapi/linux/ringway.h | paste -sd .)

# $(call put,FILE...,DIRECTORY) and $(call put_as,FILE,PATH)
put = install -Dm 644 -t "$(DESTDIR)$(2)" $(1)
put_as = install -Dm 644 $(1) "$(DESTDIR)$(2)"
# The same, with this installation's paths filled in.
put_filled = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|; \
	s|@VERSION@|$(VERSION)|' $(1) | $(call put_as,/dev/stdin,$(2))
# The same, unless the administrator has that file already.
put_once = [ -e "$(DESTDIR)$(2)" ] || $(put_as)
# $(call put_manual,NAME,SECTION)
put_manual = page=$$(scdoc <tools/man/$(1).$(2).scd) && printf '%s\n' "$$page" | \
	$(call put_as,/dev/stdin,$(PREFIX)/share/man/man$(2)/$(1).$(2))

.PHONY: install install-user install-library install-tools install-module install-dkms deb
install: install-user install-module
install-user: install-library install-tools

install-library: build/libringway.a build/libringway.so $(PMIX_IF_POSSIBLE) $(FABRIC_IF_POSSIBLE)
	$(call put,build/libringway.a build/libringway.so.0,$(LIBDIR))
	ln -sf libringway.so.0 "$(DESTDIR)$(LIBDIR)/libringway.so"
	$(if $(PMIX_IF_POSSIBLE),$(call put,build/libringway-pmix.so.0,$(LIBDIR)))
	$(if $(FABRIC_IF_POSSIBLE),$(call put,build/libringway-fi.so,$(LIBDIR)/libfabric))
	$(call put,libshim/include/ringway/*.h,$(PREFIX)/include/ringway)
	$(call put,uapi/linux/*.h,$(PREFIX)/include/linux)
	$(call put_filled,libshim/ringway.pc.in,$(LIBDIR)/pkgconfig/ringway.pc)
	$(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

install-tools: build/ringway
	install -Dt "$(DESTDIR)$(PREFIX)/bin" build/ringway
	$(call put_manual,ringway,1)
	$(call put_manual,ringway.conf,5)
	$(call put,$(filter-out docs/development.md,$(wildcard docs/*.md docs/*.png)),$(PREFIX)/share/doc/ringway)
	$(call put,docs/plots/*,$(PREFIX)/share/doc/ringway/plots)
	$(call put_as,tools/system/completion.bash,$(PREFIX)/share/bash-completion/completions/ringway)
	$(call put,tools/system/60-ringway.rules,$(SYSTEMDIR)/udev/rules.d)
	$(call put_filled,tools/system/ringway.service.in,$(SYSTEMDIR)/systemd/system/ringway.service)
	$(call put_as,tools/system/sysusers.conf,$(PREFIX)/lib/sysusers.d/ringway.conf)
	$(call put_once,tools/system/limits.conf,$(SYSCONFDIR)/security/limits.d/ringway.conf)
	$(call put_once,tools/system/ringway.conf,$(SYSCONFDIR)/ringway.conf)

# Without headers, "make" builds the module for a guest, and that one must not be installed.
install-module: $(if $(KDIR)$(RUNNING_KDIR),module)
	$(if $(KDIR)$(RUNNING_KDIR),,$(error The running kernel's headers are missing: install them, or give KDIR))
	$(MAKE) -C $(or $(KDIR),$(RUNNING_KDIR)) M="$(CURDIR)"/build/kmod \
		INSTALL_MOD_PATH="$(if $(DESTDIR),$$(realpath -m "$(DESTDIR)"))" modules_install
	$(if $(DESTDIR),,depmod "$$(modinfo -F vermagic build/ringway.ko | cut -d ' ' -f 1)")

# Kbuild takes every source that it finds, so none of an earlier installation may stay.
install-dkms: private SOURCE = $(PREFIX)/src/ringway-$(VERSION)
install-dkms:
	rm -rf "$(DESTDIR)$(SOURCE)"
	find Kbuild kmod uapi -type f -exec $(call put_as,{},$(SOURCE)/{}) \;
	$(call put_filled,tools/system/dkms.conf.in,$(SOURCE)/dkms.conf)

# In a copy, since dpkg-buildpackage cleans its tree, litters debian/ and writes beside it.
deb:
	tools/packages deb
	rm -rf build/deb
	mkdir -p build/deb/source
	cp -a $(filter-out build,$(wildcard *)) build/deb/source
	cd build/deb/source && env -u MAKEFLAGS -u MAKELEVEL DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage --build=binary --no-sign
	rm -rf build/deb/source
	ls build/deb/*.deb
