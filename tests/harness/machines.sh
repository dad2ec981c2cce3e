# shellcheck shell=bash
# Parts for a scenario's machine(). Each prints arguments for QEMU.
declare scratch

# image NAME SIZE: a drive's contents, in a sparse file.
image() {
	truncate -s "$2" "$scratch/$1.img"
	echo "-drive file=$scratch/$1.img,format=raw,if=none,id=$1,discard=unmap,cache=unsafe"
}

# drive SLOT SIZE [OPTIONS]: a controller at 00:SLOT.0, with serial number dSLOT and one namespace.
drive() {
	image "d$1" "$2"
	echo "-device nvme,drive=d$1,serial=d$1,addr=0x$1${3:+,$3}"
}

memory_controller() {
	cat tools/guest/fake-imc.qemu
}

# In the guest: the kernel's disk for namespace 1 of the controller at PCI, once it can be opened.
disk_of() {
	local disk

	for disk in /sys/block/nvme*n1; do
		if [ -e "$disk/dev" ] && grep -qsx "0000:$1" "$disk"/device/{,nvme*/}address &&
			true 2>/dev/null <"/dev/${disk##*/}"; then
			echo "/dev/${disk##*/}"
			return
		fi
	done
	return 1
}

# In the guest: the driver that has the device at PCI, or nothing.
driver_of() {
	basename "$(readlink "/sys/bus/pci/devices/0000:$1/driver")"
}

# The memory that tests/modules/scattered.c exports, and in the guest that module.
scattered_memory() {
	echo '-object memory-backend-ram,id=card,size=64M -device ivshmem-plain,memdev=card,addr=0x1e'
}

load_scattered() {
	insmod "${RINGWAY_MODULE%/*}/tests/modules/scattered.ko"
}
