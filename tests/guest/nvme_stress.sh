# shellcheck shell=bash
# The long runs: killed clients, a million reads, and fio.
declare scratch

pci=00:18.0

# fuzz.sh and nvme_shared.sh kill clients on the debug kernel.
kernels() { echo 6.12; }

machine() {
	drive 18 64M
}

set_up() {
	chmod 666 /dev/ringway
	ringway nvme claim $pci --write
}

suite_killed_clients() {
	# ROUNDS=1000 is the full run, which takes the debug kernel five minutes.
	ROUNDS=${ROUNDS:-150} nvme_kill
}

suite_no_system_calls() {
	nvme_no_syscalls
}

# verified_job [FIO OPTION...]
verified_job() {
	fio --rw=randwrite --bsrange=512-1m --size=16m --offset_increment=16m --numjobs=4 --iodepth=4 \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --group_reporting \
		--output-format=json --output="$scratch/report" --name=job "$@"
	sed -n '/^{/,$p' "$scratch/report" | jq -e '.jobs[0] | .error == 0 and .read.io_bytes > 60e6'
}

test_fio_verifies_and_so_does_the_kernel() {
	local direct engine=(--ioengine=build/ringway-fio.so --filename=0000.00.18.0)

	stock_kernels_only
	for direct in 0 1; do
		ringway nvme claim $pci --write
		verified_job "${engine[@]}" --ringway_direct=$direct --randseed=1$direct --end_fsync=1
		ringway nvme release $pci
		eventually disk_of $pci
		verified_job --filename="$(disk_of $pci)" --ioengine=psync --direct=1 --randseed=1$direct --verify_only
	done

	# The check can fail.
	ringway nvme claim $pci --write
	head -c 1M /dev/urandom | ringway nvme write $pci --offset 20M
	refused 'verify' verified_job "${engine[@]}" --randseed=11 --verify_only
}

test_fio_names_what_is_wrong() {
	local job=(fio --name=job --ioengine=build/ringway-fio.so --size=1m)

	stock_kernels_only
	refused 'not claimed' "${job[@]}" --filename=07.00.0
	refused 'one drive' "${job[@]}" --filename=00:18.0
	refused "multiples of the drive's block size" "${job[@]}" --filename='00\:18.0' --bs=1000
	"${job[@]}" --filename=00.18.0 --rw=trimwrite --bs=64k --fsync=4 --hipri --thread >/dev/null
}
