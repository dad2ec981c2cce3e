# SPDX-License-Identifier: GPL-2.0 OR MIT

bench-programs: build/tests/bench/mem
