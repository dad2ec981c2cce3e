# shellcheck shell=bash
# Limits, failed allocations, 32-bit callers and unloading. With ROUNDS=all, also what takes long.
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh
# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

kernels() { echo debug; }

machine() {
	echo -device intel-iommu
	memory_controller
	scattered_memory
	drive 18 16M msix_qsize=2
	drive 19 16M msix_qsize=2
}

set_up() {
	keep_udp_patched
	load_scattered
	load_stand_in fake_uncore
	chmod 666 /dev/ringway
	ringway nvme claim 00:18.0 --write
	ringway mem attach >/dev/null
}

test_32_bit_callers() {
	ringway nvme write 00:18.0 <<<'hello, ring'
	equal "$(compat_raw 0000:00:18.0)" "$(printf '%s\n' 'rank 1 got: hello, ring' \
		'snapshot: 0 bytes read, 0 written' 'sample: 0 bytes read, 0 written (simulated)')"
	compat
}

can_fail_allocations() {
	[ -e /proc/self/fail-nth ]
}

# A stock kernel reaches them sooner, and adds no records of its own to what an object costs.
suite_counts() {
	[ -z "$ROUNDS" ] || can_fail_allocations || limits_counts
}

# kmemleak's own allocations would double the time, and Linux warns if it lacks a vmap_area.
choose_failing_caches() {
	local cache

	for cache in /sys/kernel/slab/*; do
		[[ $cache =~ /(kmemleak_|vmap_area) ]] || echo 1 >"$cache/failslab"
	done
	echo 1 >/sys/kernel/debug/failslab/cache-filter
}

# Last: it unloads the module.
suite_short_of_memory() {
	local program programs=(limits) status=0

	if can_fail_allocations; then
		choose_failing_caches
		[ -z "$ROUNDS" ] || two_hosts 1500
		SPARE_DISK=$(eventually disk_of 00:19.0)
		export SPARE_DISK
		programs+=(fail_nth fail_nth_am fail_nth_admin)
	fi

	# Linux prints a call trace when memory runs out, which tools/vm would take for a fault.
	echo 4 >/proc/sys/kernel/printk
	for program in "${programs[@]}" limits_unload; do
		$program || status=1
	done
	echo 5 >/proc/sys/kernel/printk
	! dmesg | grep -A 60 WARNING: && return $status
}
