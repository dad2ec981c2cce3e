#!/bin/bash
# The NVMe benchmark. docs/performance.md has the method.
set -euo pipefail
shopt -s inherit_errexit

pci=00:18.0
user=1000

# row CASE OURS PEER PEER_NAME UNIT METHOD
row() {
	local IFS=$'\t'

	echo "$*"
}

# The peer gets polled queues, and neither multipath nor statistics.
start_kernel_driver() {
	rmmod nvme nvme_core
	modprobe nvme_core multipath=N
	modprobe nvme poll_queues=1
	until [ -e /dev/ng0n1 ] && [ -e /dev/nvme0n1 ]; do
		sleep 0.1
	done
	echo 0 >/sys/block/nvme0n1/queue/iostats
	echo 2 >/sys/block/nvme0n1/queue/nomerges
	sleep 2
}

# Guarded queues are measured as an ordinary user, so that the grant is checked.
claim_and_grant() {
	ringway nvme claim $pci --write
	ringway nvme grant $pci --user $user
	chmod 666 /dev/ringway
}

as_user() {
	setpriv --reuid $user --regid $user --clear-groups "$@"
}

counted() {
	local peer=/tmp/nvme_uring ours=/tmp/nvme_ringway peer_32 peer_1 peer_128k peer_start figure

	cp build/tests/bench/nvme_{uring,ringway,shared} /tmp
	start_kernel_driver
	peer_32=$($peer /dev/ng0n1 32 4)
	peer_1=$($peer /dev/ng0n1 1 4)
	peer_128k=$($peer /dev/ng0n1 32 128)
	peer_start=$($peer /dev/ng0n1 first-io)
	claim_and_grant

	figure=$(DIRECT=1 $ours $pci 32 4)
	row direct-32 "$figure" "$peer_32" io_uring instructions counted
	figure=$(DIRECT=1 $ours $pci 1 4)
	row direct-1 "$figure" "$peer_1" io_uring instructions counted
	figure=$(as_user $ours $pci 32 4)
	row guarded-32 "$figure" "$peer_32" io_uring instructions counted
	figure=$(as_user $ours $pci 1 4)
	row guarded-1 "$figure" "$peer_1" io_uring instructions counted
	figure=$(as_user $ours $pci 32 128)
	row guarded-128k "$figure" "$peer_128k" io_uring instructions counted
	figure=$(DIRECT=1 $ours $pci 32 128)
	row direct-128k "$figure" "$peer_128k" io_uring instructions counted
	figure=$(/tmp/nvme_shared $pci 1 4)
	row shared-1 "$figure" "$peer_1" io_uring instructions counted
	figure=$(/tmp/nvme_shared $pci doorbells)
	row shared-doorbells "$figure" - none writes/read counted
	figure=$(as_user $ours $pci first-io)
	row first-io "$figure" "$peer_start" io_uring ms counted
	ringway nvme revoke $pci --user $user
	figure=$(GRANTEE=$user $ours $pci 32 4)
	row guarded-grants "$figure" "$peer_32" io_uring instructions counted
}

# cost INPUT COMMAND...: millions of instructions, once the command's files are cached.
cost() {
	"${@:2}" <"$1" >/dev/null
	{ /tmp/nvme_calls run "${@:2}" <"$1" >/dev/null; } 2>&1
}

# dd_cost INPUT OPERAND...: with the best of several block sizes.
dd_cost() {
	local size

	for size in 1M 2M 4M 8M; do
		cost "$1" dd bs=$size status=none "${@:2}"
	done | sort -n | sed -n 1p
}

sleeping() {
	local disk=/dev/nvme0n1 data=/dev/shm/data case figure
	local -A peer

	cp build/tests/bench/nvme_calls build/ringway /bin/dd /tmp
	PATH=/tmp:$PATH
	start_kernel_driver
	for case in buffer-huge buffer-small first-pread; do
		peer[$case]=$(nvme_calls $disk $case)
	done
	head -c 64M $disk >$data
	peer[read]=$(dd_cost /dev/null if=$disk iflag=direct,count_bytes count=64M)
	peer[write]=$(dd_cost $data of=$disk oflag=direct,seek_bytes seek=64M conv=fsync)
	ringway nvme claim $pci --write

	for case in buffer-huge buffer-small; do
		figure=$(nvme_calls $pci $case)
		row $case "$figure" "${peer[$case]}" io_uring instructions counted
	done
	figure=$(nvme_calls $pci first-pread)
	row first-pread "$figure" "${peer[first-pread]}" O_DIRECT instructions counted
	figure=$(cost $data ringway nvme write $pci --offset 128M)
	row command-write "$figure" "${peer[write]}" dd million counted
	figure=$(cost /dev/null ringway nvme read $pci --offset 128M --length 64M)
	row command-read "$figure" "${peer[read]}" dd million counted
	ringway nvme read $pci --offset 128M --length 64M | cmp - $data >&2
}

# iops FIO_OPTION...: of random 4 KiB reads, each of which fio checks against its offset.
iops() {
	fio --name=job --rw=randread --bs=4k --size=256m --iodepth=32 --iodepth_batch_submit=32 \
		--iodepth_batch_complete_min=1 --iodepth_batch_complete_max=32 --norandommap \
		--verify=pattern --verify_pattern=%o --verify_state_save=0 \
		--gtod_reduce=1 --time_based --ramp_time=1 --runtime=3 --output-format=json "$@" |
		jq '.jobs[0] | if .error == 0 then .read.iops | round else error("fio failed") end'
}

middle() {
	sort -n | sed -n 2p
}

# The sides take turns, three times, so that a change in the host's speed hits both.
emulated() {
	local uring=(--fixedbufs --registerfiles) ours=(--ioengine=build/ringway-fio.so --filename=00.18.0)
	local passthrough=(--ioengine=io_uring_cmd --filename=/dev/ng0n1 "${uring[@]}")
	local block=(--ioengine=io_uring --filename=/dev/nvme0n1 --direct=1 "${uring[@]}")
	local best setting

	mkdir /tmp/iops
	for _ in 1 2 3; do
		start_kernel_driver
		iops "${passthrough[@]}" --hipri >>/tmp/iops/io_uring_cmd,hipri
		iops "${passthrough[@]}" >>/tmp/iops/io_uring_cmd
		iops "${passthrough[@]}" --hipri --sqthread_poll >>/tmp/iops/io_uring_cmd,hipri,sqpoll
		iops "${block[@]}" --hipri >>/tmp/iops/io_uring,hipri
		ringway nvme claim $pci --write
		iops "${ours[@]}" --hipri >>/tmp/guarded
		iops "${ours[@]}" --hipri --ringway_direct=1 >>/tmp/direct
		build/tests/bench/nvme_ceiling $pci >>/tmp/ceiling
		ringway nvme release $pci
	done
	best=$(for setting in /tmp/iops/*; do echo "$(middle <"$setting") ${setting##*/}"; done | sort -n | tail -n 1)
	row fio-4k "$(middle </tmp/guarded)" "${best% *}" "${best#* }" IOPS emulated
	row fio-4k-direct "$(middle </tmp/direct)" "${best% *}" "${best#* }" IOPS emulated
	row emulator-4k "$(middle </tmp/ceiling)" "${best% *}" "${best#* }" IOPS emulated
}

if [ $# -gt 0 ]; then
	"$1"
	exit
fi

image=$(mktemp)
trap 'rm -f "$image"' EXIT
perl -e 'print pack("Q", $_ << 12) x 512 for 0 .. 65535' >"$image"
drive="-drive file=$image,format=raw,if=none,id=d -device nvme,drive=d,serial=bench,addr=0x18"
tools/vm --count-instructions --qemu "$drive" -- "$0" counted
tools/vm --qemu "$drive" -- "$0" emulated
# Last, because it overwrites a part of the drive.
tools/vm --count-instructions --qemu "$drive" -- "$0" sleeping
