# shellcheck shell=bash
# Active messages through the module.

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
