# shellcheck shell=bash disable=SC2154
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

test_an_endpoint_has_up_to_1023_peers() {
	stock_kernels_only
	THOUSAND_PEERS=1 ONLY_TEST=a_full_endpoint am_peers >"$scratch/out" || fail "$(cat "$scratch/out")"
}
