# shellcheck shell=bash
# Routed paths, congestion control in the module, and jobs under mpirun.

# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

text=/usr/share/common-licenses/GPL-3

kernels() { echo 6.1; }

machine() {
	drive 18 16M
}

set_up() {
	keep_udp_patched
	routed_hosts 9000
	printf '10.0.1.1 host0\n10.0.2.1 host1\n' >>/etc/hosts
}

traffic() {
	MESSAGES=2000 net_traffic | sed 's/^/> /'
}

forget_path_mtus() {
	ip -n host0 route flush cache
	ip -n host1 route flush cache
	ip -n host0 -6 route flush cache
	ip -n host1 -6 route flush cache
}

test_a_smaller_mtu_at_the_far_end_is_agreed() {
	ip -n host1 link set eth0 mtu 1400
	traffic
	ip -n host1 link set eth0 mtu 9000
}

test_a_smaller_mtu_on_the_way_is_learnt_from_the_router() {
	ip -n router route change 10.0.2.0/24 dev to1 mtu lock 1300
	ip -n router route add fd00:2::1 dev to1 mtu lock 1300
	RINGWAY_INTERFACE=10.0.0.0/16 traffic
	contains "$(ip -n host0 route get 10.0.2.1)" 'mtu 1300'
	RINGWAY_INTERFACE=fd00::/16 traffic
	contains "$(ip -n host0 route get fd00:2::1)" 'mtu 1300'
	ip -n router route change 10.0.2.0/24 dev to1
	ip -n router route del fd00:2::1
	forget_path_mtus
}

test_a_path_that_drops_large_datagrams_silently_is_got_through() {
	tc -n router qdisc add dev to1 root tbf rate 1gbit burst 1400 limit 1mb
	traffic
	tc -n router qdisc del dev to1 root
}

test_checksums_are_right_without_offload() {
	local host

	for host in host0 host1; do
		ip netns exec $host ethtool -K eth0 tx off rx off gro on >/dev/null
	done
	ip netns exec router ethtool -K to0 tx off >/dev/null
	ip netns exec router ethtool -K to1 tx off >/dev/null
	RINGWAY_INTERFACE=10.0.0.0/16 traffic
	RINGWAY_INTERFACE=fd00::/16 traffic
	equal "$(ip netns exec host1 nstat -az UdpInCsumErrors Udp6InCsumErrors | awk '/^Udp/ { print $2 }' | xargs)" '0 0'
}

test_every_algorithm_carries_traffic_and_hears_of_marks() {
	local algorithm marked

	tc -n router qdisc add dev to1 root netem loss 10% ecn
	for algorithm in $(ringway cc show --json | jq -r '.algorithms[].algorithm' | sort -r); do
		marked=$(total marked)
		[[ $algorithm != rtt* ]] || ringway cc set "$algorithm" base_rtt=20000000 max_delay=90000000
		ringway cc set "$algorithm"
		traffic
		(($(total marked) > marked))
	done
	tc -n router qdisc del dev to1 root
}

test_settings_are_checked_and_a_mistake_changes_nothing() {
	ringway cc set Delay TARGET_DELAY=0x100
	refused 'queued: 0 is not between 1 and 1024' ringway cc set delay target_delay=5 queued=0
	refused "no algorithm 'rtt' with a parameter 'queued'" ringway cc set rtt queued=1
	refused 'no such algorithm' ringway cc set reno
	refused 'needs root' as_user 1000 ringway cc set rtt
	contains "$(ringway cc show)" 'delay +target_delay +256 '
	contains "$(ringway cc show)" 'delay +yes'
	ringway cc set delay target_delay=100000
}

shows_a_flow() {
	ringway cc show --json | jq -e "[.flows[] | select(.state == \"up\" and .rtt_ns > 0 and
		.bytes_per_second > 0 and .delivered_bytes > 0 and .algorithm == \"$1\")] | length == 8"
}

test_running_flows_are_shown_and_change_their_algorithm() {
	MESSAGES=100000000 setsid net_traffic >/dev/null &
	eventually shows_a_flow delay
	contains "$(ringway cc show)" '10.0.2.1:[0-9]+ +up .*drains'
	ringway cc set rtt
	eventually shows_a_flow rtt
	pkill -KILL net_traffic
	ringway cc set delay
}

test_the_word_count_runs_across_hosts_under_mpirun() {
	local sent

	ringway nvme claim 00:18.0 --write
	ringway nvme write 00:18.0 <$text
	sent=$(total sent_bytes)
	equal "$(mpirun_on host0:2,host1:2 -n 4 "$(type -p wordcount)" 00:18.0 "$(stat -c %s $text)" | head -n 1)" \
		"$(LC_ALL=C wc <$text | xargs)"
	(($(total sent_bytes) > sent))
}

test_a_program_joins_again_and_again() {
	equal "$(mpirun_on host0,host1 -n 2 "$(type -p net_rejoin)" | xargs)" '1 1 1 1 1 1'
}

test_one_rank_without_an_address_of_its_own_fails_all() {
	ip -n host0 address add 172.17.0.1/16 dev eth0
	ip -n host1 address add 172.17.0.1/16 dev eth0
	refused 'rank 1: the machines do not each have' mpirun_on host0,host1 -n 2 \
		-x RINGWAY_INTERFACE=10.0.1.0/24,172.17.0.0/16 "$(type -p ping)"
	ip -n host0 address del 172.17.0.1/16 dev eth0
	ip -n host1 address del 172.17.0.1/16 dev eth0
}

test_mpirun_on_one_host_uses_no_network() {
	local sent

	sent=$(total sent_bytes)
	equal "$(mpirun_on host0:3 -n 3 "$(type -p ping)" | sort | cut -d ' ' -f 2,7 | xargs)" '0 1 1 2 2 0'
	equal "$(total sent_bytes)" "$sent"
}

test_a_launcher_without_pmix_is_never_many_jobs_of_one_rank() {
	SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=4 refused '--mpi=pmix' ping
	PMI_SIZE=2 refused 'PMIx' ping
	PMIX_NAMESPACE=gone PMIX_RANK=0 refused 'cannot reach the PMIx launcher' ping
	# A batch script is one task, whatever the job's size.
	equal "$(SLURM_PROCID=0 SLURM_NTASKS=4 ping)" 'rank 0 heard hello from rank 0'
}
