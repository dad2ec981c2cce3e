#!/bin/bash
# The FPGA benchmark. docs/performance.md has the method.
set -euo pipefail
shopt -s inherit_errexit

first=192.0.2.2
second=192.0.2.3
# dummyBig jobs a second on 100 Mbit/s: frames of 4,112 bytes, and 1,090 on the wire for each 1,024.
ceiling=$(awk 'BEGIN { print 100e6 / 8 * 1024 / 1090 / 4112 }')

# row CASE OURS PEER PEER_NAME UNIT METHOD
row() {
	local IFS=$'\t'

	echo "$*"
}

far() {
	nsenter --net=/run/netns/far "$@"
}

threads_named() {
	grep -ls "^$1" /proc/[0-9]*/comm | cut -d / -f 3 | xargs || true
}

# Each end receives in a thread of its own, so that neither side runs the other's network stack.
lay_cable() {
	local thread

	ip netns add far
	ip link add host type veth peer name board netns far
	ip address add 192.0.2.1/24 dev host
	far ip address add $first/24 dev board
	far ip address add $second/24 dev board
	ip link set host up
	far ip link set board up
	far ip link set lo up
	ethtool -K host gro on tso off
	far ethtool -K board gro on tso off
	echo 1 >/sys/class/net/host/threaded
	ip netns exec far sh -c 'echo 1 >/sys/class/net/board/threaded'
	# They stand for interrupts and hardware, which wait for no process.
	for thread in $(threads_named napi/); do
		chrt --fifo --pid 1 "$thread"
	done
}

# New boards for each run, since the peer may leave one in the middle of a frame.
with_boards() {
	local count=$1 address pids=()

	for address in $(printf '%s\n' $first $second | head -n "$count"); do
		nsenter --net=/run/netns/far chrt --fifo 1 ringway fpga emulate --listen "$address" >/dev/null &
		pids+=($!)
	done
	sleep 0.1
	BOARD_PIDS="${pids[*]} $(threads_named napi/board)" "${@:2}"
	kill "${pids[@]}"
	wait
}

# ours ARGUMENTS BOARD...
ours() {
	local board

	for board in "${@:4}"; do
		ringway fpga add "$board"
	done
	/tmp/fpga_ringway "${@:1:3}"
	for board in "${@:4}"; do
		ringway fpga remove "$board"
	done
}

# peer rate|cost WORDS JOBS BOARD...: the best over its time-outs and timer slacks.
peer() {
	local timeout slack order=-rn

	[ "$1" = rate ] || order=-n
	for timeout in 1 5; do
		for slack in 0 25 50; do
			with_boards $(($# - 3)) /tmp/fpga_client "${@:1:3}" $timeout $slack "${@:4}"
		done
	done | sort $order | sed -n 1p
}

share_of_two() {
	awk "BEGIN { printf \"%.3f\", $1 / 2 / $ceiling }"
}

counted() {
	local figure best

	cp build/tests/bench/fpga_{ringway,client} /tmp
	lay_cable

	figure=$(with_boards 2 ours rate 1024 6000 $first $second)
	best=$(peer rate 1024 1000 $first $second)
	row link-use "$(share_of_two "$figure")" "$(share_of_two "$best")" sockets 'of ceiling' emulated

	figure=$(with_boards 1 ours cost 4 100000 $first)
	best=$(peer cost 4 50000 $first)
	row cpu-dummy "$figure" "$best" sockets instructions counted

	tc qdisc add dev host root netem loss 1%
	far tc qdisc add dev board root netem loss 1%
	figure=$(with_boards 1 ours rate 1024 2000 $first)
	best=$(peer rate 1024 1000 $first)
	row goodput-lossy "$figure" "$best" sockets jobs/s emulated
	best=$(with_boards 1 /tmp/fpga_client rate 1024 1000 1 50 $first)
	row goodput-lossy-untuned "$figure" "$best" sockets jobs/s emulated
}

if [ $# -gt 0 ]; then
	"$@"
else
	tools/vm --count-instructions -- "$0" counted
fi
