# shellcheck shell=bash
# Active messages through the module.

suite_groups() { am_group; }
suite_departures() { am_departure; }
suite_sleep() { am_sleep; }
suite_abi() { am_abi; }
