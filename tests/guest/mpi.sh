# shellcheck shell=bash
# The libfabric provider: by itself, under Debian's own tools, and under Open MPI.
declare scratch

# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

export FI_PROVIDER_PATH=$PWD/build

kernels() { echo 6.12; }

# Ranks that wait would burn a second CPU, and QEMU copies a byte at a time with ERMS.
machine() { echo -smp 1 -cpu max,-erms; }

set_up() {
	mpi_hosts
	# The emulator's delays are no sign of congestion.
	ringway cc set delay target_delay=100000000
}

suite_objects() { fabric_objects; }
suite_messages() { fabric_messages; }
suite_departure() { fabric_departure; }
suite_messages_across_hosts() { ACROSS=1 fabric_messages; }
suite_departure_across_hosts() { ACROSS=1 fabric_departure; }

test_fi_info_lists_the_provider_alone() {
	local info

	info=$(fi_info -p ringway)
	equal "$(awk '$1 == "provider:" || $1 == "type:" { print $2 }' <<<"$info" | xargs)" 'ringway FI_EP_RDM'
}

test_a_user_who_cannot_open_the_device_is_told_why() {
	FI_LOG_LEVEL=warn refused 'ringway.*/dev/ringway' as_user 1000 fi_info -p ringway
}

is_listening() {
	[ -n "$(ss -N host0 -Hltn "sport = $1")" ]
}

# pingpong PORT CLIENT_HOST OPTION...
pingpong() {
	local command=(fi_pingpong -p ringway -e rdm -c -S all -I 1 "${@:3}")

	ip netns exec host0 "${command[@]}" -B "$1" >/dev/null &
	eventually is_listening "$1"
	ip netns exec "$2" "${command[@]}" -P "$1" 10.0.1.1 >"$scratch/table"
	wait $!
	equal "$(awk 'NR == 2 { print $1 } END { print $1, NR - 1 }' "$scratch/table" | xargs)" '0 6m 46'
}

test_fi_pingpong_checks_untagged_data_of_all_sizes() {
	pingpong 7001 host0 -m msg
}

test_fi_pingpong_checks_tagged_data_of_all_sizes_across_hosts() {
	pingpong 7002 host1 -m tagged
}

# on_ringway HOSTS ARGUMENT...
on_ringway() {
	mpirun_on "$1" --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include ringway --mca osc sm,pt2pt \
		--mca mpi_yield_when_idle 1 -x FI_PROVIDER_PATH "${@:2}"
}

suite_matching_rules() {
	on_ringway host0:2,host1 -n 3 "$(type -p mpi_rules)"
}

# hpcc_on HOSTS
hpcc_on() {
	sed -E 's/^1000( +Ns)/100\1/; s/^80( +NBs)/20\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >"$scratch/hpccinf.txt"
	on_ringway "$1" -n 4 --wdir "$scratch" -x "LD_PRELOAD=$PWD/build/tests/guest/mpi/last_metrics.so" hpcc
	equal "$(grep -E '^(Success|CommWorldProcs|MPIRandomAccess(_LCG)?_Errors)=' "$scratch/hpccoutf.txt" | sort | xargs)" \
		'CommWorldProcs=4 MPIRandomAccess_Errors=0 MPIRandomAccess_LCG_Errors=0 Success=1'
}

test_hpcc_succeeds_on_one_machine() {
	local sent rings

	sent=$(total sent_bytes)
	hpcc_on host0:4
	# Rings take memory only as they are written, so one of 512 KiB has been filled.
	rings=$(awk '/^ringway_group_ring_bytes/ { print $2 }' "$scratch/metrics")
	((rings > 500000)) || fail "the rings hold '$rings' bytes"
	equal "$(total sent_bytes)" "$sent"
}

test_hpcc_succeeds_across_hosts() {
	local sent

	sent=$(total sent_bytes)
	hpcc_on host0:2,host1:2
	(($(total sent_bytes) > sent + 10000000))
}
