#!/bin/bash
# One MPI program on Ringway's provider, and on what Open MPI has without it.
# docs/performance.md has the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

program=build/tests/bench/mpi_messages
ofi=(--mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include)
ringway=("${ofi[@]}" ringway -x FI_PROVIDER=ringway -x "FI_PROVIDER_PATH=$PWD/build")
shm=("${ofi[@]}" shm -x FI_PROVIDER=shm)
vader=(--mca pml ob1 --mca btl 'self,vader')

# figures NAME HOSTS CASES OPTION...: prints "NAME CASE FIGURE" for each case.
figures() {
	[[ $1 =~ ${RUNS-} ]] || return 0
	mpirun_on "$2" -n 2 "${@:4}" $program "$3" | sed "s/^/$1 /"
}

# Each peer runs with its defaults, and with two copies in place of the kernel's one.
counted() {
	mpi_hosts
	figures ringway host0:2 '8 64k' "${ringway[@]}"
	figures shm host0:2 '8 64k' "${shm[@]}"
	figures shm-tuned host0:2 64k "${shm[@]}" -x FI_SHM_DISABLE_CMA=1
	figures vader host0:2 '8 64k' "${vader[@]}"
	figures vader-tuned host0:2 64k "${vader[@]}" --mca btl_vader_single_copy_mechanism none \
		--mca btl_vader_eager_limit 131072 --mca btl_vader_max_send_size 131072
	figures ringway-remote host0,host1 '240 stream-240' "${ringway[@]}"
	figures tcp host0,host1 '240 stream-240' --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include 10.0.1.0/24
}

if [ $# -gt 0 ]; then
	"$@"
	exit
fi

# Without sleep=off, the guest's idle time would follow the host's load.
tools/vm --count-instructions --qemu '-icount sleep=off' -- env RUNS="${RUNS-}" "$0" counted |
	tee build/bench/mpi.figures | awk -v OFS='\t' '
	function row(name, peer, size) {
		if (size in ours && (peer, size) in best)
			print name, ours[size], best[peer, size], winner[peer, size], "instructions", "counted"
	}
	{ split($1, words, "-") }
	words[1] == "ringway" { ours[$2] = $3; next }
	!((words[1], $2) in best) || $3 < best[words[1], $2] { best[words[1], $2] = $3; winner[words[1], $2] = $1 }
	END {
		row("local-8", "shm", "8")
		row("local-64k", "shm", "64k")
		row("vader-8", "vader", "8")
		row("vader-64k", "vader", "64k")
		row("remote-240", "tcp", "240")
		row("remote-stream-240", "tcp", "stream-240")
	}'
