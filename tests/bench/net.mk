# SPDX-License-Identifier: GPL-2.0 OR MIT

bench-programs: $(call programs,tests/bench/net_*.c)
