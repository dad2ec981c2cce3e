# SPDX-License-Identifier: GPL-2.0 OR MIT

build/tests/check/top_cells build/obj/tests/check/top_cells.o: private PACKAGES := check $(CLI_PACKAGES)
build/tests/check/top_cells: $(call objects,tools/cli/top_cells.c tools/cli/report.c)
