#!/bin/bash
# Active messages beside Open MPI and UCX. docs/performance.md describes the cases.
set -euo pipefail
shopt -s inherit_errexit

programs=build/tests/bench
short=(latency-8 latency-240 rate-8 rate-240)
long=(latency-4k latency-64k latency-1m)
mpirun=(mpirun --allow-run-as-root --mca oob_tcp_if_include lo)
vader=(--mca pml ob1 --mca btl 'self,vader')
ucx=(--mca pml ucx --mca btl self --mca pml_ucx_tls any --mca pml_ucx_devices any -x 'UCX_TLS=self,sm')

# figures NAME COMMAND...: prints "NAME CASE FIGURE" for each case.
figures() {
	timeout 600 "${@:2}" | sed "s/^/$1 /"
}

mpi_pair() {
	figures "$1" "${mpirun[@]}" -n 2 --bind-to core "${@:2}"
}

# Each peer runs with its defaults, and with the settings that suit these cases best.
native_round() {
	local all=("${short[@]}" "${long[@]}" allreduce-8 allreduce-1m)

	mpi_pair openmpi "${vader[@]}" $programs/am_mpi "${all[@]}"
	mpi_pair openmpi-tuned "${vader[@]}" --mca btl_vader_single_copy_mechanism none \
		--mca btl_vader_eager_limit 32768 --mca btl_vader_fbox_size 65536 $programs/am_mpi "${all[@]}"
	figures ringway $programs/am_ringway "${all[@]}"
	figures ucx-uct $programs/am_uct latency-8 rate-8 latency-4k
	UCX_MM_FIFO_SIZE=1024 UCX_MM_RX_BUFS_GROW=2048 UCX_MM_FIFO_ELEM_SIZE=320 \
		figures ucx-uct-tuned $programs/am_uct "${short[@]}" latency-4k
	mpi_pair ucx-ucp "${ucx[@]}" $programs/am_mpi "${short[@]}" "${long[@]}"
	mpi_pair ucx-ucp-tuned "${ucx[@]}" -x UCX_RNDV_THRESH=inf $programs/am_mpi "${short[@]}" "${long[@]}"
}

# Reads figures, and prints for each case a row with the best peer.
best_rows() {
	awk -v OFS='\t' -v method="$1" '
		$1 == "ringway" { ours[$2] = $3; next }
		!($2 in best) || ($2 ~ /^rate/ ? $3 > best[$2] : $3 < best[$2]) { best[$2] = $3; name[$2] = $1 }
		END {
			for (c in ours)
				print c, ours[c], best[c], name[c], c ~ /^rate/ ? "M/s" : c ~ /^barrier/ ? "us" : "ns", method
		}'
}

# A virtual machine's CPUs can move between rounds, and the cost of a cache miss with
# them. So figures are compared within a round, and the round with the median ratio counts.
native() {
	local round rounds=7

	for ((round = 0; round < rounds; round++)); do
		native_round | best_rows native
	done | awk '{ print $2 / $3 "\t" $0 }' | LC_ALL=C sort -k2,2 -k1,1g |
		awk -v rounds=$rounds 'NR % rounds == (rounds + 1) / 2' | cut -f 2-
}

oversubscribed() {
	local case=barrier-oversubscribed binding

	figures ringway tools/vm -- ringway run -n 16 $programs/am_ringway $case
	for binding in none core:overload-allowed; do
		figures openmpi-yielding tools/vm -- "${mpirun[@]}" -n 16 --oversubscribe --bind-to $binding \
			"${vader[@]}" --mca mpi_yield_when_idle 1 $programs/am_mpi $case
	done
}

# Eight ranks on one CPU, so the time is the work of all of them.
crowd() {
	local case=allreduce-1m-crowd vm=(tools/vm --count-instructions --)

	{
		figures ringway "${vm[@]}" ringway run -n 8 $programs/am_ringway $case
		figures openmpi-yielding "${vm[@]}" "${mpirun[@]}" -n 8 --oversubscribe --bind-to none \
			"${vader[@]}" --mca mpi_yield_when_idle 1 $programs/am_mpi $case
	} | best_rows counted
}

# The peer is Ringway itself, with two ranks.
scale() {
	local figures

	figures=$(tools/vm --count-instructions -- sh -c \
		"ringway run -n 256 $programs/am_scale && ringway run -n 2 $programs/am_scale" | xargs)
	read -r first_256 poll_256 bytes_256 first_2 poll_2 bytes_2 <<<"$figures"
	printf 'idle-poll-256\t%s\t%s\tringway-2-ranks\tinstructions\tcounted\n' "$poll_256" "$poll_2"
	printf 'first-polls-256\t%s\t%s\tringway-2-ranks\tinstructions\tcounted\n' "$first_256" "$first_2"
	printf 'ring-bytes-256\t%s\t%s\tringway-2-ranks\tbytes\tcounted\n' "$bytes_256" "$bytes_2"
}

death() {
	local figure

	figure=$(tools/vm -- $programs/am_death)
	printf 'death-notice\t%s\t-\t-\tms\temulated\n' "$figure"
}

emulated() {
	oversubscribed | best_rows emulated
}

for part in ${PARTS:-native emulated crowd scale death}; do
	$part
done
