# shellcheck shell=bash
# Plain insmod on a fresh kernel, the raw client, buffers, DRAM counters and the word count.
declare scratch
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh

options() { echo --no-load; }

machine() {
	memory_controller
	drive 18 16M
	drive 19 16M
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
		sleep 2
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

test_requests_are_split_by_source() {
	fake-imc poke32 0x5040 0xfffffff0 0x5044 0 0x5048 0
	reload
	fake-imc poke32 0x5040 0 0x5044 200 0x5048 3000
	equal "$(ringway mem --totals --by Source --csv | xargs)" \
		'source,request_bytes,simulated graphics,1024,true cores,12800,true io,192000,true'
	refused 'not socket, controller or source' ringway mem --by bank
}

test_a_command_is_measured_and_keeps_its_status() {
	local report=$scratch/report

	equal "$(status_of ringway mem --json -o "$report" -- sh -c 'fake-imc add 1000 10; sleep 0.1; echo out; exit 7')" $'out\n7'
	jq -e '.read_bytes == 64000 and .write_bytes == 640 and .status == 7 and .error == null and
		.command_nanoseconds >= 1e8 and .nanoseconds >= .command_nanoseconds' "$report"
	contains "$(ringway mem -- fake-imc add 100000000 0 2>&1 >/dev/null | xargs -0 | tr -d '\n')" \
		'took [0-9.]+ s.* READ GB +WRITE GB +\(simulated\).* 6.400 +0.000$'
	# shellcheck disable=SC2016
	equal "$(status_of ringway mem -o "$report" -- sh -c 'kill -INT $PPID; kill $$')" 143
	contains "$(<"$report")" took
	equal "$(status_of ringway mem -- no-such-program)" 127
	equal "$(status_of ringway mem -- /etc/passwd)" 126
	refused 'does not go with' ringway mem --count 1 -- true

	# How long true takes is up to the host.
	as_user 1000 ringway mem --json -- true 2>&1 | jq -e 'if .command_nanoseconds < 5e7
		then .read_bytes == null and (.error | test("too short")) else .read_bytes == 0 end'
}

test_a_command_is_measured_in_a_time_namespace() {
	[ -e /proc/self/ns/time ] || skip 'this kernel has no time namespaces'
	contains "$(timeout 60 unshare --time --fork --monotonic 100000 ringway mem -- true 2>&1)" 'READ GB'
}

test_a_suspend_adds_nothing_and_loses_nothing() {
	fake-imc poke32 0x5040 0 0x5044 0 0x5048 0 0x5050 0x80000000 0x5054 0x80000000
	reload
	load_stand_in fake_sleep address=$(($(fake-imc address) + 0x5000))
	prepare_to_suspend
	ringway mem --json -- sh -c 'fake-imc add 1000 100 && echo mem >/sys/power/state' 2>&1 |
		jq -e '.status == 0 and .read_bytes == null and (.error | test("interrupted"))'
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
