# shellcheck shell=bash
# Taking drives from the kernel's driver, and handing them back.
declare scratch

pci=00:18.0

kernels() { echo 6.1; }

machine() {
	drive 18 16M
	image shared 8M
	echo '-device nvme-subsys,id=pair,nqn=pair'
	echo '-device nvme,serial=pair,subsys=pair,addr=0x19 -device nvme,serial=pair,subsys=pair,addr=0x1a'
	echo '-device nvme-ns,drive=shared,nsid=1'
	image alone 8M
	echo '-device nvme-subsys,id=single,nqn=single'
	echo "-device 'nvme,serial=a\"\\b"$'\033'"[2J,subsys=single,addr=0x1b' -device nvme-ns,drive=alone,nsid=1"
}

restart_kernel_driver() {
	rmmod nvme nvme_core
	modprobe nvme_core "multipath=$1"
	modprobe nvme
}

# each_use_is_refused PCI
each_use_is_refused() {
	local disk holder

	eventually disk_of "$1"
	disk=$(disk_of "$1")
	echo 'start=2048' | sfdisk -q "$disk"
	mkfs.ext2 -q "${disk}p1"

	mkfifo "$scratch/mounted"
	unshare --mount sh -c "mount ${disk}p1 /mnt && echo >$scratch/mounted && exec sleep 600" &
	holder=$!
	read -r <"$scratch/mounted"
	rm "$scratch/mounted"
	refused "$disk is in use" ringway nvme claim "$1"
	kill $holder
	wait $holder || true

	eventually mkswap -q "${disk}p1"
	swapon "${disk}p1"
	refused "$disk is in use" ringway nvme claim "$1" --write
	swapoff "${disk}p1"

	dmsetup --noudevsync create held --table "0 8 linear $disk 0"
	refused "$disk is in use" ringway nvme claim "$1"
	dmsetup --noudevsync remove held

	equal "$(driver_of "$1")" nvme
	ringway nvme claim "$1"
	equal "$(driver_of "$1")" ringway
	ringway nvme release "$1"
}

set_up() {
	modprobe dm_mod
}

test_nothing_is_bound_without_a_claim() {
	rmmod nvme ringway
	modprobe ringway
	equal "$(driver_of $pci)" ''
	refused 'not claimed' ringway nvme read $pci
	refused 'not claimed' ringway nvme release $pci

	# A controller that had no driver goes back to none.
	ringway nvme claim $pci
	modprobe nvme
	ringway nvme release $pci
	equal "$(driver_of $pci)" ''
}

test_a_drive_in_use_is_refused_with_multipath() {
	restart_kernel_driver Y
	each_use_is_refused 00:1b.0
}

test_a_subsystem_with_another_live_controller_is_refused() {
	refused 'another controller of its subsystem' ringway nvme claim 00:19.0
	echo 0000:00:19.0 >/sys/bus/pci/drivers/nvme/unbind
	refused 'another controller of its subsystem' ringway nvme claim 00:19.0
	equal "$(driver_of 00:19.0)" ''
	echo 0000:00:1a.0 >/sys/bus/pci/drivers/nvme/unbind
	ringway nvme claim 00:19.0
	ringway nvme release 00:19.0
}

test_a_drive_in_use_is_refused_without_multipath() {
	restart_kernel_driver N
	each_use_is_refused $pci
}

test_a_claim_is_read_only_by_default() {
	ringway nvme claim $pci
	ringway nvme claim $pci
	refused 'claimed read-only' ringway nvme write $pci </dev/null
	refused 'claimed read-only' ringway nvme grant $pci --user 1 --write
	refused 'claimed with --write' ringway nvme read $pci --direct
	refused 'release it first' ringway nvme claim $pci --write
	equal "$(ringway nvme read $pci | wc -c)" 16777216
	ringway nvme release $pci
}

# Linux is then still starting the controller, or adding its disk.
test_a_claim_can_follow_a_release_at_once() {
	for _ in {1..8}; do
		ringway nvme claim $pci
		equal "$(ringway nvme read $pci --length 512 | wc -c)" 512
		ringway nvme release $pci
	done
}

test_data_passes_between_the_drivers() {
	eventually disk_of $pci
	printf 'from the kernel' | dd of="$(disk_of $pci)" conv=fsync status=none
	ringway nvme claim $pci --write
	equal "$(ringway nvme read $pci --length 15)" 'from the kernel'
	printf 'ringway!!!' | ringway nvme write $pci --offset 5

	# Unloading the module hands drives back too.
	rmmod ringway
	modprobe ringway
	eventually disk_of $pci
	equal "$(head -c 15 "$(disk_of $pci)")" 'from ringway!!!'
}

test_other_devices_and_drivers_are_left_alone() {
	refused 'not an NVMe controller' ringway nvme claim 00:00.0
	refused 'no such PCI device' ringway nvme claim 0000:07:00.0
	refused 'not a PCI address' ringway nvme claim /dev/nvme0n1
	refused 'needs root' as_user 1000 ringway nvme claim $pci

	modprobe pci-stub
	echo pci-stub >/sys/bus/pci/devices/0000:$pci/driver_override
	echo 0000:$pci >/sys/bus/pci/drivers/nvme/unbind
	refused 'driver_override' ringway nvme claim $pci
	echo 0000:$pci >/sys/bus/pci/drivers_probe
	refused 'a driver other than nvme' ringway nvme claim $pci
	equal "$(driver_of $pci)" pci-stub
}

test_the_list_keeps_device_text_as_text() {
	local state

	for state in unclaimed live; do
		equal "$(ringway nvme list --json | jq -r '.[] | select(.pci == "0000:00:1b.0") | .state + .serial')" \
			"$state"'a"\b?[2J'
		contains "$(ringway nvme)" "1b.0 .* $state .*b\?\[2J"
		ringway nvme claim 00:1B.0
	done
}
