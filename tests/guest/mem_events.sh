# shellcheck shell=bash
# DRAM meters on perf's events, with the stand-in PMUs of tests/modules/fake_uncore.c.
declare scratch
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh

parameters=/sys/module/fake_uncore/parameters

# Four CPUs make the debug kernel slow. "KERNELS=debug tests/run mem_events" runs it there.
kernels() { echo 6.12; }

# A Skylake-SP with two sockets of two cores.
machine() {
	echo -cpu max,vendor=GenuineIntel,family=6,model=0x55 -smp 4,sockets=2,cores=2
}

set_up() {
	chmod 666 /dev/ringway
}

# attach_to PARAMETER...
attach_to() {
	ringway mem detach 2>/dev/null || true
	[ ! -d $parameters ] || rmmod fake_uncore
	load_stand_in fake_uncore "$@"
	ringway mem attach
}

set_traffic() {
	echo "$1" >$parameters/traffic
}

set_online() {
	echo "$1" >"/sys/devices/system/cpu/cpu$2/online"
}

# has_steps N: the totals are those of N steps of traffic on two units.
has_steps() {
	equal "$(totals)" "$(($1 * 77568)) $(($1 * 19392))"
}

last_line_has_figures() {
	tail -n 1 "$scratch/lines" | grep -q '^[0-9]'
}

test_an_unknown_cpu_is_named() {
	refused 'virtual machine \(GenuineIntel family 0x6 model 0x55\).*ringway mem attach.$' ringway mem
	refused 'no uncore_imc or amd_umc PMU' ringway mem attach
	refused 'no events are attached' ringway mem detach
}

test_every_controller_of_every_socket_counts() {
	equal "$(attach_to traffic=77)" 'counting with the events of 4 memory controllers'
	set_traffic 78
	equal "$(totals_by controller)" '0,0,256,64 0,1,512,128 1,0,25600,6400 1,1,51200,12800'
	equal "$(totals_by socket)" '0,768,192 1,76800,19200'
	equal "$(totals as_user 1000)" '77568 19392'
	refused 'attached already' ringway mem attach
	refused 'needs root' as_user 1000 ringway mem detach
	refused 'in use' rmmod fake_uncore
}

# Each ten seconds all eight events are read, and once more just after the last meter has closed.
test_nothing_is_read_while_nobody_watches() {
	local before start=$SECONDS

	before=$(<$parameters/readings)
	sleep 1
	(($(<$parameters/readings) - before <= 8 * (2 + (SECONDS - start) / 10)))
}

test_events_survive_a_suspend() {
	prepare_to_suspend
	set_traffic 79
	echo mem >/sys/power/state
	set_traffic 80
	has_steps 3
}

test_a_socket_that_is_offline_gives_no_figures_until_it_is_back() {
	ringway mem -i 0.1 --csv >"$scratch/lines" &
	eventually test -s "$scratch/lines"
	set_online 0 2
	has_steps 3
	set_traffic 81
	has_steps 4
	set_online 0 3
	refused 'counter has stopped' ringway mem --totals
	contains "$(ringway status; echo "status $?")" '^status 0$'
	contains "$(ringway status --json)" '"mem_error":"[^"]*counter has stopped'
	equal "$(ringway metrics | grep -c dram)" 2
	eventually grep -q '^,,true,,,$' "$scratch/lines"
	set_online 1 3
	has_steps 4
	set_traffic 82
	has_steps 5
	eventually last_line_has_figures
	kill $!
	set_online 1 2
}

test_detaching_ends_open_meters() {
	ringway mem -i 0.1 >"$scratch/lines" 2>&1 &
	eventually test -s "$scratch/lines"
	ringway mem detach
	rmmod fake_uncore
	wait $! && fail 'the meter went on'
	contains "$(<"$scratch/lines")" 'were detached'
	refused 'no DRAM counters' ringway mem --totals
}

test_a_socket_that_is_offline_is_not_left_out() {
	set_online 0 2
	set_online 0 3
	refused 'a socket has no events' attach_to
	set_online 1 2
	set_online 1 3
	ringway mem attach
	contains "$(ringway status)" 'since the events were attached \(simulated\)'
}

test_a_busy_pmu_fails_it_all() {
	refused 'no free counter' attach_to busy=1
	refused 'needs root' as_user 1000 ringway mem attach
	refused 'no DRAM counters' ringway mem --totals
}

test_amd_needs_no_declared_events() {
	attach_to style=zen units=1
	set_traffic 1
	equal "$(totals_by controller)" '0,0,256,64 1,0,25600,6400'
}

suite_malformed_events() {
	ringway mem detach
	mem_attach
}

# The most that there can be: 128 controllers with four events each.
test_both_schedulers_of_many_controllers_count() {
	attach_to style=granite units=64
	set_traffic 1
	equal "$(totals_by socket)" "0,$((2080 * 512)),$((2080 * 128)) 1,$((208000 * 512)),$((208000 * 128))"
	rmmod ringway fake_uncore
}
