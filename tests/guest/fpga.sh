# shellcheck shell=bash
# FPGA jobs. The boards at 192.0.2.2 to 4 are across a veth pair, and 198.51.100.1 behind a router.
declare scratch

host_mac=02:00:00:00:00:01 board_mac=02:00:00:00:00:02
tracefs=/sys/kernel/tracing

# docs.sh and fuzz.sh run jobs on 6.1.
kernels() { echo 6.12 debug; }

far() {
	nsenter --net=/run/netns/far "$@"
}

machine() {
	scattered_memory
}

set_up() {
	local host

	chmod 666 /dev/ringway
	load_scattered
	# An emulated processor filters more slowly than a request arrives.
	echo 4194304 >/proc/sys/net/core/rmem_max
	modprobe -qa veth sch_netem || true
	ip netns add far
	ip -batch - <<-END
		link add host address $host_mac type veth peer name board address $board_mac netns far
		link set host addrgenmode none
		address add 192.0.2.1/24 dev host
		link set host up
		route add 198.51.100.1 via 192.0.2.2
	END
	{
		for host in 192.0.2.{2,3,4}/24 198.51.100.1; do
			echo "address add $host dev board"
		done
		printf 'link set %s up\n' board lo
	} | far ip -batch -
	head -c 409600 /dev/urandom >/tmp/jobs
}

# emulate HOST [OPTION...]: until the test ends, and then all boards are removed.
emulate() {
	nsenter --net=/run/netns/far ringway fpga emulate --listen "$@" >"$scratch/$1.out" &
	echo $! >"$scratch/$1.pid"
	trap clean_up EXIT
	eventually test -s "$scratch/$1.out"
}

clean_up() {
	local id

	for id in $(boards '.[].id'); do
		ringway fpga remove "$id"
	done
	cat "$scratch"/*.pid | xargs kill 2>/dev/null || true
	wait
}

boards() {
	ringway fpga list --json | jq -r "$1"
}

boards_are() {
	[ "$(boards "$1")" = true ]
}

# shows PATTERN COMMAND...
shows() {
	[[ $("${@:2}") =~ $1 ]]
}

echoes() {
	as_user 1000 ringway fpga run "$@" </tmp/jobs >"$scratch/replies"
	cmp "$scratch/replies" /tmp/jobs
}

suite_jobs() { fpga_jobs; }
suite_boards() { fpga_boards; }
suite_abi() { fpga_abi; }

test_boards_are_added_listed_and_removed() {
	stock_kernels_only
	emulate 192.0.2.2
	contains "$(ringway fpga)" 'no boards'
	echo '192.0.2.2 Bench' >>/etc/hosts
	ringway fpga add bench --rate 50Mbit/s --local 192.0.2.1:4000 --module fir=ab12:16:8
	ringway fpga add 192.0.2.3:99 --module Dummy
	equal "$(boards '.[] | "\(.name) \(.address) \(.rate) \([.modules[].name] | join(","))"')" \
		"$(printf '%s\n' 'bench 192.0.2.2:1234 50000000 fir,dummy,dummyBig,conv2D_5x5,conv2D_2x11' \
			'192.0.2.3:99 192.0.2.3:99 100000000 dummy')"
	# A board is down whenever its emulator stalls for half a second.
	eventually boards_are 'map(.state) == ["up", "down"]'
	eventually shows 'bench +192.0.2.2:1234 +up +50M' as_user 1000 ringway fpga list
	eventually shows 'fpga +2 added, 1 up' ringway

	refused 'added already' ringway fpga add 192.0.2.2
	refused "another board's" ringway fpga add 192.0.2.4 --module ab12:16:9
	refused 'built-in one' ringway fpga add 192.0.2.4 --module 0xF218E0A2:4:5
	refused 'no route' ringway fpga add 203.0.113.1
	refused 'broadcast' ringway fpga add 192.0.2.255
	refused 'only IPv4' ringway fpga add ::1
	refused "not this machine's" ringway fpga add 192.0.2.4 --local 192.0.2.9
	refused 'port is in use' ringway fpga add 192.0.2.4 --local 192.0.2.1:4000
	refused 'needs root' as_user 1000 ringway fpga add 192.0.2.4
	refused 'needs root' as_user 1000 ringway fpga remove bench
	ringway fpga remove 192.0.2.2:1234
	refused 'no board is' ringway fpga remove bench
}

test_run_writes_replies_in_order_within_the_input_buffer() {
	stock_kernels_only
	emulate 192.0.2.2 --queue 0
	emulate 192.0.2.3 --queue 0 --rate 20M
	# An emulator that moved to another CPU could overtake its own datagrams.
	cat "$scratch"/*.pid | xargs -n 1 taskset -p 1
	ringway fpga add 192.0.2.2
	ringway fpga add 192.0.2.3 --rate 20M
	echoes dummy
	echoes dummyBig
	echoes dummyBig --board 192.0.2.3 --timeout 100
	# The emulators number their datagrams as the driver expects.
	boards_are 'all(.jobs > 0 and .gaps == 0 and .early_datagrams == 0 and .agreeing_runs == 1)'
	clean_up
	equal "$(cat "$scratch"/*.out | grep -c ' 0 words dropped')" 2
}

test_run_explains_bad_input_and_heeds_an_interrupt() {
	local status=0

	stock_kernels_only
	emulate 192.0.2.2
	refused 'job 1 failed: there is no board' ringway fpga run dummy </tmp/jobs
	ringway fpga add 192.0.2.2
	equal "$(ringway fpga run dummy </dev/null)" ''
	refused 'ends 5 bytes into job 2' ringway fpga run dummy < <(head -c 21 /tmp/jobs)
	equal "$(head -c 21 /tmp/jobs | ringway fpga run f218e0a2 2>/dev/null | wc -c)" 16
	refused 'No space' sh -c 'ringway fpga run dummy </tmp/jobs >/dev/full'
	ringway fpga add 192.0.2.3
	refused 'deadline passed' ringway fpga run dummy --board 192.0.2.3 --timeout 50ms </tmp/jobs
	timeout --preserve-status -s INT 1 ringway fpga run dummy --board 192.0.2.3 --timeout 600 \
		</tmp/jobs || status=$?
	equal $status 130
	eventually boards_are 'all(.waiting + .running == 0)'
}

test_the_example_convolves_an_image_over_two_boards() {
	local report

	stock_kernels_only
	emulate 192.0.2.2
	emulate 192.0.2.3
	ringway fpga add 192.0.2.2
	ringway fpga add 192.0.2.3
	eventually boards_are 'all(.state == "up")'
	# A board whose first answer was late seems slow, until its keepalives have shown otherwise.
	for _ in {1..20}; do
		report=$(as_user 1000 convolve 600 400)
		contains "$report" "^600 x 400 pixels in 6 tiles on [12] boards?: the same as the CPU's$"
		[[ $report != *'2 boards'* ]] || break
	done
	contains "$report" '2 boards'
}

test_a_board_behind_a_router_gets_two_runs_and_survives_losing_its_route() {
	local run retry=$tracefs/events/ringway/ringway_fpga_retry

	mount -t tracefs tracefs $tracefs
	echo 1 >$retry/enable
	emulate 198.51.100.1 --rate 10M
	ringway fpga add 198.51.100.1 --rate 10M
	refused 'need two runs' ringway fpga run dummyBig --no-retry </tmp/jobs
	ringway fpga run dummyBig --timeout 500 </tmp/jobs >"$scratch/replies" &
	run=$!
	eventually test -s "$scratch/replies"
	ip route delete 198.51.100.1
	eventually boards_are '.[0].send_errors > 0 and .[0].state == "down"'
	ip route add 198.51.100.1 via 192.0.2.2
	wait $run
	cmp "$scratch/replies" /tmp/jobs
	boards_are '.[0] | .agreeing_runs == 2 and .jobs == 100 and .runs >= 200'
	echo 0 >$retry/enable
	equal "$(grep -cE "fpga_retry: tag=[0-9]+ board=$(boards '.[0].id') runs=1 error=-[0-9]+$" $tracefs/trace)" 100

	ip route replace 198.51.100.1 dev host
	eventually boards_are '.[0].agreeing_runs == 1'
}

test_no_request_waits_for_arp() {
	stock_kernels_only
	emulate 192.0.2.2
	far ip link set board arp off
	ip neighbour flush dev host
	ringway fpga add 192.0.2.2
	eventually boards_are '.[0].send_errors > 0'
	boards_are '.[0].sent_datagrams == 0'
	far ip link set board arp on
	eventually boards_are '.[0].state == "up"'
}

suite_soak() {
	local host jobs=3000 convolutions=0

	[[ $(uname -r) != 6.12.*amd64 ]] || jobs=100000 convolutions=1
	# Whoever sends through a queueing discipline may pass on a request from another CPU, where the
	# next can overtake it. So the host sends nothing else: no ARP, and it has no IPv6 address.
	printf "neighbour replace %s lladdr $board_mac dev host\n" 192.0.2.{2..5} | ip -batch -
	far ip neighbour replace 192.0.2.1 lladdr $host_mac dev board
	tc qdisc add dev host root netem loss 1%
	far tc qdisc add dev board root netem loss 1% duplicate 2% delay 500us reorder 98%
	for host in 192.0.2.{2,3,4}; do
		emulate "$host"
		ringway fpga add "$host"
	done
	ringway fpga add 192.0.2.5 --module dummy --module absent=1:4:4
	eventually boards_are '.[:3] | all(.state == "up")'
	JOBS=$jobs CONVOLUTIONS=$convolutions MORTAL=$(boards '.[2].id') \
	DIE="kill -9 $(<"$scratch/192.0.2.4.pid")" \
	RETURN="nsenter --net=/run/netns/far ringway fpga emulate --listen 192.0.2.4 >/dev/null & echo \$! >$scratch/again.pid" \
		fpga_soak
	boards_are '.[:3] | (map(.gaps) | add > 0) and (map(.early_datagrams) | add > 0) and
		(map(.stale_datagrams) | add > 0) and .[2].outages > 0'
	# By now the fourth board has been down for about as long as a job will wait.
	((jobs < 100000)) || refused 'do not answer' ringway fpga run absent </tmp/jobs
	clean_up
	sed -n 's/.* jobs, .*/# &/p' "$scratch"/*.out
}

test_the_module_unloads_with_boards() {
	ringway fpga add 192.0.2.2
	rmmod ringway
}
