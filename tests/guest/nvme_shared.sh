# shellcheck shell=bash
# dma-bufs and shared queues, behind an IOMMU.
declare scratch

# The debug kernel is a 6.12, and nvme_million.sh has the stock one.
kernels() {
	echo 6.1 debug
}

machine() {
	truncate -s 8M "$scratch/flawed.img"
	printf '[inject-error]\nevent = "read_aio"\nerrno = "5"\nsector = "2500"\n' >"$scratch/errors"
	echo '-device intel-iommu -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off'
	drive 18 8M
	drive 19 8M
	scattered_memory
	echo '-device pcie-root-port,id=bay,chassis=1,addr=0x1a -device nvme,serial=faults,bus=bay'
	image sound 8M
	echo "-drive file=blkdebug:$scratch/errors:$scratch/flawed.img,format=raw,if=none,id=flawed"
	printf -- '-device nvme-ns,drive=%s\n' sound,nsid=1 flawed,nsid=2
}

set_up() {
	equal "$(</sys/bus/pci/devices/0000:00:18.0/iommu_group/type)" DMA-FQ
	rmmod nvme
	chmod 666 /dev/ringway
	load_scattered
	ringway nvme claim 00:18.0 --write
	ringway nvme claim 00:19.0 --write
}

suite_scattered() {
	nvme_dmabuf
}

suite_udmabuf() {
	if [ -e /dev/udmabuf ]; then
		EXPORTER=udmabuf nvme_dmabuf
	else
		echo 'ok - udmabuf # SKIP this kernel has no udmabuf'
	fi
}

suite_crowd() {
	nvme_crowd
}

suite_faults() {
	DRIVE=0000:01:00.0 nvme_crowd_faults
}
