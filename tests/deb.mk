# SPDX-License-Identifier: GPL-2.0 OR MIT
# The packages of the last commit, on a fresh Debian. Too slow for "make test".

.PHONY: test-deb
test-deb:
	tools/packages deb
	$(if $(filter 0,$(shell id -u)),,sudo) tests/deb/run
