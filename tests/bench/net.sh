#!/bin/bash
# Messages across machines beside TCP. docs/performance.md has the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

mtu=${MTU:-9000}

# figures CASE...: prints "NAME CASE FIGURE" for Ringway and for each of TCP's algorithms.
figures() {
	local case algorithm

	for case; do
		build/tests/bench/net_ringway "$case" | sed 's/^/ringway /'
		for algorithm in ${PEERS-cubic dctcp bbr}; do
			CONGESTION=$algorithm build/tests/bench/net_tcp "$case" | sed "s/^/tcp-$algorithm /"
		done
	done
}

counted() {
	two_hosts "$mtu"
	# Socket buffers as large as Ringway's rings.
	for host in host0 host1; do
		ip netns exec $host sh -c 'echo 4096 8388608 8388608 | tee /proc/sys/net/ipv4/tcp_[rw]mem' >/dev/null
	done
	sleep 1
	figures latency-240 stream-240 stream-1m
}

incast() {
	routed_hosts "$mtu"
	tc -n router qdisc add dev to1 root tbf rate 100mbit burst $((2 * mtu + 100)) limit 2mb
	figures incast
}

if [ $# -gt 0 ]; then
	modprobe -a tcp_dctcp tcp_bbr
	"$@"
	exit
fi

# Without sleep=off, the guest's idle time would follow the host's load.
for part in ${PARTS:-counted incast}; do
	tools/vm --count-instructions --qemu '-icount sleep=off' -- env MTU="$mtu" "$0" "$part"
done | tee build/bench/net.figures | awk -v OFS='\t' '
	$1 == "ringway" { ours[$2] = $3; next }
	!($2 in best) || ($2 ~ /goodput|fairness/ ? $3 > best[$2] : $3 < best[$2]) { best[$2] = $3; name[$2] = $1 }
	END {
		for (c in ours)
			print c, ours[c], best[c], name[c], c ~ /goodput/ ? "Mbit/s" : c ~ /p99/ ? "ms" : \
				c ~ /fairness/ ? "index" : "instructions", c ~ /incast/ ? "emulated" : "counted"
	}' | sort
