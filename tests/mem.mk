# SPDX-License-Identifier: GPL-2.0 OR MIT

build/obj/tests/guest/mem_attach.o: private PACKAGES := check $(LIB_PACKAGES)
