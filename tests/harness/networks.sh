# shellcheck shell=bash
# Test networks inside a guest. Host N is the namespace hostN, with an interface eth0.

add_hosts() {
	local name

	for name; do
		ip netns add "$name"
		ip -n "$name" link set lo up
	done
}

# cable NAMESPACE INTERFACE NUMBER NAMESPACE INTERFACE SUBNET MTU: the first end is 10.0.SUBNET.NUMBER
# and fd00:SUBNET::NUMBER, and the second has the next number.
cable() {
	ip link add "$2" netns "$1" mtu "$7" type veth peer name "$5" netns "$4" mtu "$7"
	printf 'address add 10.0.%s/24 dev %s\naddress add fd00:%s/64 dev %s nodad\nlink set %s up\n' \
		"$6.$3" "$2" "$6::$3" "$2" "$2" | ip -n "$1" -batch -
	printf 'address add 10.0.%s/24 dev %s\naddress add fd00:%s/64 dev %s nodad\nlink set %s up\n' \
		"$6.$(($3 + 1))" "$5" "$6::$(($3 + 1))" "$5" "$5" | ip -n "$4" -batch -
}

is_running() {
	[[ $(ip -n "$1" -brief link show "$2") == *' UP '* ]]
}

await_hosts() {
	until is_running host0 eth0 && is_running host1 eth0; do
		sleep 0.05
	done
}

# two_hosts MTU: host0 is 10.0.1.1 and host1 is 10.0.1.2.
two_hosts() {
	add_hosts host0 host1
	cable host0 eth0 1 host1 eth0 1 "$1"
	await_hosts
}

# routed_hosts MTU: host0 is 10.0.1.1 and host1 is 10.0.2.1. The namespace router reaches them by to0 and to1.
routed_hosts() {
	local host

	add_hosts host0 host1 router
	ip netns exec router sh -c 'cd /proc/sys/net && echo 1 >ipv4/ip_forward && echo 1 >ipv6/conf/all/forwarding &&
		echo 0 >ipv6/conf/default/accept_dad'
	for host in 0 1; do
		cable host$host eth0 1 router to$host $((host + 1)) "$1"
		printf 'route add default via 10.0.%s.2\nroute add ::/0 via fd00:%s::2\n' $((host + 1)) $((host + 1)) |
			ip -n host$host -batch -
	done
	await_hosts
}

# Linux patches its code when the first port opens and when the last closes, which QEMU can get
# wrong (see tools/vm). This keeps one such socket open, where ports are many or a crash would be a hang.
keep_udp_patched() {
	# AF_INET6, SOCK_DGRAM; SOL_UDP, UDP_ENCAP, UDP_ENCAP_L2TPINUDP
	perl -e 'socket(S, 10, 2, 0) && setsockopt(S, 17, 100, 3) or die $!; fork or sleep'
}

# total NAME: one of the module's counters of datagrams.
total() {
	ringway cc show --json | jq ".totals[] | select(.name == \"$1\").value"
}

# mpirun_on HOSTS ARGUMENT...: each host's daemon runs in its namespace, under its name.
mpirun_on() {
	local agent=$PWD/tests/harness/on_host

	"$agent" host0 mpirun --allow-run-as-root --bind-to none --mca plm_rsh_agent "$agent" \
		--mca oob_tcp_if_include eth0 --host "$@"
}

# mpi_hosts: two hosts that know each other's names.
mpi_hosts() {
	two_hosts 9000
	printf '10.0.1.1 host0\n10.0.1.2 host1\n' >>/etc/hosts
	# libfabric's verbs provider reads all of this in each process, which takes seconds in a guest.
	mount --bind /dev/null /proc/kallsyms
}
