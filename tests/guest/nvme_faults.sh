# shellcheck shell=bash
# A controller in a hot-plug slot, with a sound, a slow, a stuck and a flawed namespace.
declare scratch

# The debug kernel is a 6.12 too.
kernels() { echo 6.1 debug; }

machine() {
	local null="driver=null-co,size=$((8 << 20)),read-zeroes=on"

	truncate -s 8M "$scratch/flawed.img"
	printf '[inject-error]\nevent = "read_aio"\nerrno = "5"\nsector = "2500"\n' >"$scratch/errors"
	echo '-device intel-iommu -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off'
	echo '-device pcie-root-port,id=bay,chassis=1,addr=0x1a -device nvme,serial=faults,bus=bay'
	image sound 8M
	echo "-blockdev $null,node-name=slow,latency-ns=500000000"
	echo "-drive $null,if=none,id=stuck,latency-ns=1000000,throttling.bps-write=1"
	echo "-drive file=blkdebug:$scratch/errors:$scratch/flawed.img,format=raw,if=none,id=flawed"
	printf -- '-device nvme-ns,drive=%s\n' sound,nsid=1 slow,nsid=2 stuck,nsid=3 flawed,nsid=4
}

set_up() {
	# The kernel's driver would take many seconds over the slow namespaces each time.
	rmmod nvme
	chmod 666 /dev/ringway
}

test_a_copy_stops_at_a_media_error() {
	local read=(ringway nvme read 01:00.0 --ns 4)

	stock_kernels_only
	ringway nvme claim 01:00.0 --write
	refused 'unrecovered read \(NVMe status 0x281\), in blocks 2048 to 2559' "${read[@]}"
	equal "$("${read[@]}" 2>/dev/null | wc -c)" 1048576
	# The flawed block is covered in part, so it has to be read.
	refused 'the first 0 bytes were written, and the next [1-9][0-9]* may have changed' \
		ringway nvme write 01:00.0 --ns 4 --offset $((2500 * 512 + 1)) < <(head -c 4096 /dev/zero)
	refused 'cannot read the input: Is a directory' ringway nvme write 01:00.0 --ns 4 </
}

suite_faults() {
	DRIVE=0000:01:00.0 nvme_faults
}
