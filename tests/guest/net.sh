# shellcheck shell=bash
# Messages between two hosts on one cable.

# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

# net_paths.sh has 6.1.
kernels() { echo 6.12 debug; }

set_up() {
	chmod 666 /dev/ringway
	two_hosts 1500
}

# quietly COMMAND...: a Check program as one test.
quietly() {
	"$@" | sed 's/^/> /'
}

suite_peers() { net_peers; }
suite_tickets() { TWO_HOSTS=1 am_peers; }

suite_guards() {
	tc -n host0 qdisc replace dev eth0 root netem
	net_guards
}

# impair MTU: a bad path, both ways.
impair() {
	local host

	for host in host0 host1; do
		ip -n $host link set eth0 mtu "$1"
		tc -n $host qdisc replace dev eth0 root netem delay 300us loss 5% duplicate 1% reorder 10%
		# netem would treat a batch of datagrams as one.
		ip -n $host link set eth0 gso_max_segs 1
	done
}

# Debian's newer kernel gets the million.
messages() {
	[[ $(uname -r) == 6.12*-amd64 ]] && echo 500000 || echo 2000
}

test_nothing_is_lost_repeated_or_reordered_over_ipv6_with_mtu_1280() {
	local resent replayed

	stock_kernels_only
	impair 1280
	resent=$(total resent) replayed=$(total dropped_replayed)
	RINGWAY_INTERFACE=fd00:1::/64 MESSAGES=$(messages) quietly net_traffic
	(($(total resent) > resent && $(total dropped_replayed) > replayed))
	RINGWAY_INTERFACE=fd00:1::/64 TWO_HOSTS=1 ONLY_TEST=connect quietly am_peers
}

test_nothing_is_lost_repeated_or_reordered_over_ipv4_with_mtu_9000() {
	impair 9000
	RINGWAY_INTERFACE=eth0 MESSAGES=$(messages) quietly net_traffic
}

test_unloading_ends_a_port_that_still_has_data_to_deliver() {
	tc -n host0 qdisc replace dev eth0 root netem delay 200ms
	MESSAGES=1000000 timeout -s KILL 4 net_traffic >/dev/null &
	eventually test "$(total sent)" -gt 0
	wait || true
	tc -n host0 qdisc replace dev eth0 root netem loss 100%
	pkill -KILL net_traffic || true
	eventually rmmod ringway
	equal "$(ip netns exec host0 grep -c : /proc/net/udp)" 0
	modprobe ringway
}
