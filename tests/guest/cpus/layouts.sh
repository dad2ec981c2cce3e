# shellcheck shell=bash
# The layouts of free-running counters, as the module discovers them. Each test is named for the
# CPU that tests/check/mem_cpus.sh boots for it. The offsets are Linux's, and not the module's own.
declare scratch
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh

ones=0xffffffffffffffff
socket0=0000:00:17.0
socket1=0000:00:18.0

# 100 GB/s is 1,562,500,000 lines a second, and 275 s of it 100.04 times 2^32.
test_skylake_is_exact_after_100_wraps_at_100_gb_per_second_with_no_reader() {
	local start=$SECONDS

	fake-imc plant
	fake-imc set 0xfffffff0 7
	reload
	fake-imc run 1562500000 1562500001 275
	equal "$(totals)" '27500000000000 27500000017600'
	((SECONDS - start >= 275))
}

suite_skylake_snapshots_are_no_older_than_promised() {
	meter_age
}

test_skylake_splits_requests_by_source() {
	fake-imc poke32 0x5040 0xfffffff0 0x5044 0 0x5048 0
	reload
	fake-imc poke32 0x5040 0 0x5044 200 0x5048 3000
	equal "$(ringway mem --totals --by Source --csv | xargs)" \
		'source,request_bytes,simulated graphics,1024,true cores,12800,true io,192000,true'
	refused 'not socket, controller or source' ringway mem --by bank
}

test_skylake_measures_a_command_and_keeps_its_status() {
	local report=$scratch/report

	equal "$(status_of ringway mem --json -o "$report" -- sh -c 'fake-imc add 1000 10; echo out; exit 7')" $'out\n7'
	contains "$(<"$report")" '^\{"read_bytes":64000,"write_bytes":640,.*"command_nanoseconds":[1-9][0-9]+,"status":7,"error":null\}$'
	contains "$(as_user 1000 ringway mem --csv -- sleep 2 2>&1)" '^0,0,true,[0-9]{10,},0,0,[0-9]{10,},0,$'
	contains "$(ringway mem -- fake-imc add 100000000 0 2>&1 >/dev/null | tr -d '\n')" \
		'took [0-9.]+ s.* READ GB +WRITE GB +\(simulated\).* 6.400 +0.000$'
	# shellcheck disable=SC2016
	equal "$(status_of ringway mem -o "$report" -- sh -c 'kill -INT $PPID; kill $$')" 143
	contains "$(<"$report")" took
	equal "$(status_of ringway mem -- no-such-program)" 127
	equal "$(status_of ringway mem -- /etc/passwd)" 126
	refused 'does not go with' ringway mem --count 1 -- true
	refused 'does not go with' ringway mem --count 2 --totals
	contains "$(timeout 90000 unshare --time --fork --monotonic 100000 ringway mem -- true 2>&1)" 'READ GB'
}

# report_on_true [OPTION...]: an ordinary user's. This guest's clock leaps during any wait for the
# host's files, so the command is a static one in the guest's memory, and ringway is read in first.
report_on_true() {
	cat "$(command -v ringway)" >/dev/null
	as_user 1000 ringway mem "$@" -- /run/guest/busybox true 2>&1
}

test_skylake_calls_a_short_command_too_short() {
	contains "$(report_on_true)" 'took 0.0[0-4].*too short'
	contains "$(report_on_true --csv)" '^,,true,,,,[0-9]+,0,too short'
	contains "$(as_user 1000 ringway mem -i 1ms -c 1 2>&1)" 'too short without CAP_PERFMON'
}

# two_controllers READS WRITES: counters of 64 bits, one of which passes 2^32 and one 2^64.
two_controllers() {
	fake-imc plant
	fake-imc poke64 "$1" 0xffffff00 "$2" $ones $(($1 + 0x10000)) 5 $(($2 + 0x10000)) 0
	reload
	fake-imc poke64 "$1" $((0xffffff00 + (1 << 33))) "$2" 9 $(($1 + 0x10000)) 105 $(($2 + 0x10000)) 1
	equal "$(totals_by controller)" "0,0,$((64 << 33)),640 0,1,6400,64"
	equal "$(totals as_user 1000)" "$(((64 << 33) + 6400)) 704"
}

test_tiger_lake_on_bare_metal_refuses_counters_that_stay_at_zero() {
	fake-imc plant
	reload
	refused 'this CPU \(GenuineIntel family 0x6 model 0x8c\).*stay at zero' ringway mem --totals
}

test_tiger_lake_has_two_controllers() {
	two_controllers 0x5058 0x50a0
	contains "$(ringway mem --totals --json)" '"simulated":false}'
	refused 'do not tell graphics' ringway mem --by source
}

test_alder_lake_has_two_controllers() {
	two_controllers 0xd858 0xd8a0
}

test_alder_lake_may_have_one_controller() {
	fake-imc poke64 0xd858 5000 0xd8a0 5000 0x1d858 $ones 0x1d8a0 $ones
	reload
	fake-imc poke64 0xd858 6000 0xd8a0 5010
	equal "$(totals_by controller)" 0,0,64000,640
}

test_alder_lake_counter_that_goes_backwards_adds_nothing() {
	contains "$(ringway mem -- fake-imc poke64 0xd858 5999 2>&1)" interrupted
	equal "$(totals)" '64000 640'
	fake-imc poke64 0xd858 0 0xd8a0 0
	equal "$(totals)" '64000 640'
	fake-imc poke64 0xd858 1 0xd8a0 1
	equal "$(totals)" '64064 704'
}

# It stops and starts with one store each, since the module's timer could come between two.
test_alder_lake_controller_that_stops_answering_is_an_error() {
	fake-imc poke64 0xd8a0 $ones
	equal "$(totals)" '64064 704'
	fake-imc poke64 0xd858 $ones
	refused 'counter has stopped' ringway mem --totals
	fake-imc poke64 0xd858 700
	equal "$(totals)" '64064 704'
}

test_alder_lake_bad_bases_are_refused() {
	fake-imc config 0000:00:00.0 0x48 "$(fake-imc address)"
	reload
	refused disabled ringway mem --totals
	fake-imc config 0000:00:00.0 0x48 0x10000001
	reload
	refused 'points into RAM' ringway mem --totals
	fake-imc config 0000:00:00.0 0x4c 0x7fffffff
	reload
	refused impossible ringway mem --totals
}

test_meteor_lake_is_approximate() {
	two_controllers 0xd858 0xd8a0
	contains "$(ringway mem --totals --json)" '"approximate":true'
	contains "$(ringway mem -i 0.01 -c 1)" 'simulated, approximate'
	contains "$(ringway status)" 'simulated, approximate'
}

# describe_socket PCI OFFSET...: the controllers are at those offsets in the stand-in.
# Bits outside the fields are set.
describe_socket() {
	local base offset where=0xd8 words=()

	base=$(fake-imc address)
	for offset in "${@:2}"; do
		words+=("$where" $(((base + offset) >> 12 & 0x7ff | 0x800)))
		where=$((where + 4))
	done
	fake-imc config "$1" 0xd0 $((base >> 23 | 1 << 29)) "${words[@]}"
}

test_ice_lake_refuses_to_count_part_of_the_machine() {
	reload
	refused 'model 0x6a.*8086:3451 is missing' ringway mem --totals
	describe_socket $socket0 0 0x4000 0x8000 0xc000
	reload imc_devices=$socket0
	refused 'is missing' ringway mem --totals
	reload imc_devices=$socket0,$socket1
	refused disabled ringway mem --totals
	reload imc_devices=$socket0,00:19.0
	refused 'does not exist' ringway mem --totals
	equal "$(stat -c %a /sys/module/ringway/parameters/imc_devices)" 400
}

# The second socket's second controller is absent, and its last entry repeats the first.
test_ice_lake_counts_every_controller_of_every_socket_once() {
	local i pokes=()

	describe_socket $socket1 0x10000 0x14000 0x18000 0x10000
	fake-imc poke64 0x16290 $ones 0x16298 $ones 0x2290 0xfffffffffff6
	reload imc_devices=$socket0,00:18.0
	for i in 1 2 3 4 6; do
		pokes+=($((i * 0x4000 + 0x2290)) $((i * 100)) $((i * 0x4000 + 0x2298)) "$i")
	done
	# The first wraps at 48 bits, and the bits above are not its own.
	fake-imc poke64 0x2290 0xabcd000000000000 "${pokes[@]}"
	equal "$(totals_by controller)" '0,0,640,0 0,1,6400,64 0,2,12800,128 0,3,19200,192 1,0,25600,256 1,1,38400,384'
	equal "$(totals_by socket)" '0,39040,384 1,64000,640'
	equal "$(totals)" '103040 1024'
}

test_snow_ridge_has_one_controller() {
	describe_socket $socket0 0x4000 0x8000
	reload imc_devices=$socket0
	fake-imc poke64 0x6290 1000 0x6298 10 0xa290 5 0xa298 5
	equal "$(totals_by controller)" 0,0,64000,640
	load_stand_in fake_uncore
	refused 'free-running counters are in use' ringway mem attach
	refused 'free-running counters are in use' ringway mem detach
}
