# shellcheck shell=bash
# Active messages through the module.

# The debug kernel is a 6.12 too.
kernels() { echo 6.1 debug; }

machine() {
	drive 18 16M
}

set_up() {
	ringway nvme claim 00:18.0 --write
}

suite_groups() { am_group; }
suite_departures() { am_departure; }
suite_sleep() { am_sleep; }
suite_abi() { am_abi; }
suite_peers() { am_peers; }
