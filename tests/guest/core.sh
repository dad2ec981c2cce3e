# shellcheck shell=bash
# Plain insmod on a fresh kernel, the raw client, buffers, DRAM counters, the word count, and KUnit.
declare scratch
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh

options() { echo --no-load; }

machine() {
	memory_controller
	drive 18 16M
	drive 19 16M
}

# Only the debug kernel has KUnit. Its boot is too slow to spend on these alone.
suite_kunit() {
	[ -e /sys/kernel/debug/kmemleak ] || return 0
	insmod build/guest/debug/ringway_kunit.ko
	# The unindented lines sum up the indented ones.
	grep -h '^ ' /sys/kernel/debug/kunit/ringway*/results
	rmmod ringway_kunit
}

test_without_the_module_commands_say_so() {
	refused 'is the ringway module loaded' ringway
	refused 'module is not loaded' ringway nvme list
}

test_plain_insmod_needs_no_other_module() {
	equal "$(modinfo -F depends "$RINGWAY_MODULE")" ''
	insmod "$RINGWAY_MODULE"
	equal "$(stat -c %a /dev/ringway)" 660
	refused 'no permission to open /dev/ringway' as_user 1000 ringway
}

test_missing_counters_are_an_error_and_stop_nothing_else() {
	refused 'virtual machine \(GenuineIntel family 0x6 model 0x5e\).*disabled' ringway mem --totals
	contains "$(ringway)" 'no DRAM counters'
	ringway run -n 2 -- ping >/dev/null

	fake-imc plant
	fake-imc set 0xffffffff 0xffffffff
	reload
	refused 'does not answer' ringway mem --totals
}

test_the_raw_client_drives_all_three() {
	fake-imc set 0xffffff00 5
	reload
	fake-imc add 1000 10
	ringway nvme claim 00:18.0 --write
	printf 'hello, ring\n' | ringway nvme write 00:18.0
	equal "$(raw 0000:00:18.0)" "$(printf '%s\n' 'rank 1 got: hello, ring' \
		'snapshot: 64000 bytes read, 640 written' 'sample: 64000 bytes read, 640 written (simulated)')"
	equal "$(first_block 00:18.0 | head -n 1)" 'hello, ring'
}

test_the_module_stays_while_it_is_in_use() {
	refused 'in use' rmmod ringway 3</dev/ringway
}

test_wraps_are_counted_with_nobody_watching() {
	reload
	for _ in 1 2 3; do
		fake-imc add 4000000000 3000000000
		# The module's timer is on one of the CPUs, and the host can hold either up.
		taskset -c 0 sleep 2 &
		taskset -c 1 sleep 2
		wait $!
	done
	equal "$(totals)" '768000000000 576000000000'
	equal "$(totals as_user 1000)" '768000000000 576000000000'
	equal "$(ringway mem --totals --csv | xargs)" 'read_bytes,write_bytes,simulated 768000000000,576000000000,true'
}

suite_meter() {
	meter
}

test_mem_prints_rates() {
	local lines

	stock_kernels_only
	fake-imc run 100000000 25000000 &
	trap 'kill $!' EXIT
	lines=$(as_user 1000 ringway mem --interval 1ms --count 3 --json)
	equal "$(jq -s 'map(select(.nanoseconds >= 50000000 and .simulated)) | length' <<<"$lines")" 3
	lines=$(ringway mem --interval 0.5 --count 3 --json)
	jq -es 'map(.read_bytes_per_second == (.read_bytes / .nanoseconds * 1e9 | floor)) | all' <<<"$lines"
	jq -es '(map(.read_bytes) | add) / (map(.write_bytes) | add) | . > 3.9 and . < 4.1' <<<"$lines"
	contains "$(ringway mem -i 0.1 -c 1)" 'READ GB/s +WRITE GB/s +\(simulated\)'
	refused 'not between' ringway mem --interval 0
	refused 'with a point' ringway mem --interval 0,5
}

test_a_suspend_adds_nothing_and_loses_nothing() {
	fake-imc plant
	fake-imc poke32 0x5040 0 0x5044 0 0x5048 0 0x5050 0x80000000 0x5054 0x80000000
	reload
	load_stand_in fake_sleep address=$(($(fake-imc address) + 0x5000))
	prepare_to_suspend
	contains "$(ringway mem --json -- sh -c 'fake-imc add 1000 100 && echo mem >/sys/power/state' 2>&1)" \
		'"read_bytes":null.*"status":0,"error":"the counters were interrupted'
	rmmod fake_sleep
	fake-imc add 10 1
	equal "$(totals)" '64640 6464'
}

suite_buffers() {
	mkfs.ext2 -q "$(disk_of 00:19.0)"
	mount "$(disk_of 00:19.0)" /mnt
	buffers
	umount /mnt
}

# count_words FILE RANKS
count_words() {
	ringway nvme write 00:18.0 <"$1"
	equal "$(ringway run -n "$2" -- wordcount 00:18.0 "$(stat -c %s "$1")" | head -n 1)" \
		"$(LC_ALL=C wc <"$1" | xargs)"
}

test_wordcount_agrees_with_wc() {
	local text=$scratch/text

	stock_kernels_only
	ringway nvme claim 00:18.0 --write
	: >"$text"
	count_words "$text" 4
	printf 'no final newline' >"$text"
	count_words "$text" 4
	# One word across every share, and a share of nothing but control characters.
	{ printf '%01000d' 0 && head -c 3000 /dev/zero && printf 'x\r\n\v\f\ty \033 \177z'; } >"$text"
	count_words "$text" 4
	for _ in {1..40}; do cat /usr/share/common-licenses/GPL-3; done >"$text"
	count_words "$text" 4
	count_words "$text" 3
}
