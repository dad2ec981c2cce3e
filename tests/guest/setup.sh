# shellcheck shell=bash
# Setting a machine up: ringway restore, and ringway doctor on each fault that it knows.
declare scratch said

kernels() { echo 6.12; }
options() { echo --no-load; }

# The library stands in for a module of version 0.0.0.
machine() {
	local half

	cc -shared -o build/tests/old_module.so -x c - <<<'int ioctl(void) { return 0; }'
	drive 18 16M
	drive 19 16M "serial=\"  it's #1\""
	drive 1a 16M
	PATH=$PATH:/sbin mkfs.ext2 -q "$scratch/d1a.img"
	# Linux takes a second drive with one serial number only if their subsystems' names differ.
	echo '-device nvme-subsys,id=other -device nvme,subsys=other,serial=twin,addr=0x1b'
	drive 1c 16M serial=twin
	drive 1d 16M serial=clone
	drive 1e 16M serial=clone
	echo '-device nvme,id=halves,serial=halves,addr=0x17'
	for half in 1 2; do
		image "half$half" 1M
		echo "-device nvme-ns,bus=halves,drive=half$half"
	done
}

# finds STATUS PATTERN [PREFIX...]: the pattern spans a finding's lines.
finds() {
	local status=0 text

	text=$("${@:3}" ringway doctor) || status=$?
	contains "${text//$'\n'/ }" "$2"
	equal "$status" "$1"
}

test_no_module() {
	finds 1 'fault +module: not loaded +remedy: .sudo modprobe ringway'
	insmod "$RINGWAY_MODULE"
}

# restores STATUS LINE...: leaves what it said in $said.
restores() {
	local status=0

	said=$(printf '%s\n' "${@:2}" | ringway restore - 2>&1) || status=$?
	[ "$status" = "$1" ] || fail "status $status, expected $1: $said"
}

test_restore_takes_the_file_as_it_is_saved_and_again() {
	local state

	eventually disk_of 00:1a.0
	printf '%s\r\n' $'\xef\xbb\xbf# Grants may come first.' '' \
		$'\tNVME grant --serial "IT\'S #1" --user 54321 --blocks 8:16 --queues 2 --write # hers' \
		'ringway nvme claim --serial="it'\''s #1" 0:19.0 --write' \
		'nvme claim --serial d18' 'nvme grant --serial d18 --group root' 'fpga add localhost' \
		'fpga add 127.0.0.2:99 --local 127.0.0.1:7000 --rate 1G --runs 2 --module dummy --module own=AB:1:2:3' \
		>/etc/ringway.conf
	ringway restore
	state=$(ringway restore --print)
	equal "$(grep ^nvme <<<"$state")" "nvme claim --serial d18 # QEMU NVMe Ctrl
nvme grant --serial d18 --group root --ns 1 --blocks 0:32768 --queues 32
nvme claim --serial 'it'\"'\"'s #1' --write # QEMU NVMe Ctrl
nvme grant --serial 'it'\"'\"'s #1' --user 54321 --ns 1 --blocks 8:16 --queues 2 --write"
	contains "$state" '^fpga add 127.0.0.1:1234 # localhost$'
	contains "$state" '^fpga add 127.0.0.2:99 --local 127.0.0.1:7000 --rate 1000000000 --runs 2 .* own=000000AB:1:2:3 '
	ringway restore
	equal "$(ringway restore --print)" "$state"
	restores 1 'fpga add 127.0.0.1 --rate 10M' 'nvme grant --serial d18 --group 0 --queues 1' \
		"nvme grant --serial \"it's #1\" --user 54321 --blocks 8:16"
	equal "$(grep -c 'granted with other settings' <<<"$said")" 2
	contains "$said" ":1: .*other settings; 'ringway fpga remove 1'"

	# At once, while the nvme driver may still be starting the drives.
	rmmod ringway
	restores 1 "$state"
	contains "$said" 'module is not loaded'
	insmod "$RINGWAY_MODULE"
	restores 0 "$state"
	equal "$(ringway restore --print | grep -v '^fpga')" "$(grep -v '^fpga' <<<"$state")"
	equal "$(ringway restore --print | grep -o '^fpga[^#]*')" "$(grep -o '^fpga[^#]*' <<<"$state")"
	ringway nvme release --serial d18
	ringway nvme release --serial "it's #1"
}

test_restore_does_nothing_if_a_line_is_badly_written() {
	restores 2 'nvme claim --serial d18' 'nvme grant --serial d18'
	equal "$(driver_of 00:18.0)" nvme
}

test_restore_touches_no_other_drive_and_goes_on() {
	restores 1 'nvme claim --serial d18 00:19.0' 'nvme claim --serial gone 00:18.0' \
		'nvme claim --serial twin 00:1c.0' "nvme claim --serial \"it's #1\"" \
		'nvme grant --serial d18 00:19.0 --user 0' 'nvme grant --serial d18 --user 0' \
		"nvme grant --serial \"it's #1\" --user nemo" "nvme grant --serial \"it's #1\" --user 54321"
	equal "${said//00:1[de].0/00:1x.0}" "ringway: -:1: the drive with the serial number 'd18' is at 0000:00:18.0, not at 0000:00:19.0
ringway: -:2: no drive is known to have the serial number 'gone'; that of 0000:00:1x.0 cannot be read until the nvme driver has started it
ringway: -:3: both 0000:00:1b.0 and 0000:00:1c.0 have the serial number 'twin'
ringway: -:5: the drive with the serial number 'd18' is at 0000:00:18.0, not at 0000:00:19.0
ringway: -:6: cannot add the grant on 0000:00:18.0: it is not claimed
ringway: -:7: there is no user 'nemo'"
	equal "$(echo /sys/bus/pci/drivers/ringway/*:*)" /sys/bus/pci/drivers/ringway/0000:00:19.0
	equal "$(ringway nvme grants | awk 'NR > 1 { print $1, $2 }')" '0000:00:19.0 54321'
	ringway nvme release 00:19.0
}

test_restore_refuses_what_the_kernel_does_not_show() {
	# As if the kernel had not yet scanned the second namespace.
	eventually compgen -G '/sys/block/nvme*n2'
	mount -t tmpfs none /sys/block/nvme*n2/
	restores 1 'nvme claim --serial clone' 'nvme claim --serial halves'
	contains "$said" ":1: both 0000:00:1[de].0 and 0000:00:1[de].0 have the serial number 'clone'"
	contains "$said" ':2: cannot see what 0000:00:17.0 holds'
	equal "$(driver_of 00:17.0)" nvme
	[ -z "$(compgen -G '/sys/bus/pci/drivers/ringway/*:*')" ]
}

test_restore_leaves_a_drive_that_is_or_may_be_mounted() {
	restores 1 'nvme claim --serial d1a'
	contains "$said" 'holds ext2.*--any-contents'
	modprobe ext4
	mount -t ext4 "$(disk_of 00:1a.0)" /mnt
	restores 1 'nvme claim --serial d1a --any-contents'
	contains "$said" 'is in use'
	umount /mnt
	restores 0 'nvme claim --serial d1a --any-contents'
	equal "$(driver_of 00:1a.0)" ringway
	ringway nvme release 00:1a.0

	echo ,, | sfdisk -q "$(eventually disk_of 00:19.0)"
	restores 1 "nvme claim --serial \"it's #1\""
	contains "$said" 'holds a partition table'
}

test_no_permission() {
	finds 1 'no permission .* remedy: .*groupadd' as_user 1000
	echo 'ringway:x:777:' >>/etc/group
	chgrp ringway /dev/ringway
	finds 1 'not in the group .* remedy: .*usermod' as_user 1000
	finds 0 'ok +device' as_user 777
}

test_a_container_without_the_device() {
	finds 1 'this container .*--device' unshare -m sh -c 'mount -t tmpfs none /dev && "$@"' sh
}

test_low_memlock_in_a_login_and_in_a_service() {
	finds 0 'may have only 64 KiB +remedy: .*limits.d' prlimit --memlock=65536
	finds 0 'ok +memlock: 1 GiB' prlimit --memlock=$((1 << 30))
	mkdir /sys/fs/cgroup/store.service
	# shellcheck disable=SC2016
	finds 0 'LimitMEMLOCK' sh -c 'echo $$ >/sys/fs/cgroup/store.service/cgroup.procs && "$@"' sh
}

test_a_library_newer_than_the_module() {
	LD_PRELOAD=build/tests/old_module.so ringway doctor >"$scratch/out" && fail 'it passed'
	contains "$(<"$scratch/out")" 'fault +module: version 0.0.0, which is older than the library'
}

test_who_has_a_drive() {
	local driver device=/sys/bus/pci/devices/0000:00:18.0

	finds 0 "nvme driver has this drive +remedy: .*ringway nvme claim 0000:00:18.0"
	modprobe uio_pci_generic
	for driver in uio_pci_generic ''; do
		echo 0000:00:18.0 >$device/driver/unbind
		echo "$driver" >$device/driver_override
		[ -z "$driver" ] || echo 0000:00:18.0 >/sys/bus/pci/drivers_probe
		finds 0 "${driver:-no driver} has this drive +remedy: .*${driver:+$driver/unbind.*driver_override}"
	done
	restores 1 'nvme claim --serial d18'
	contains "$said" 'that of .* cannot be read'
	ringway nvme claim 00:18.0
	finds 0 'ok +0000:00:18.0: claimed, and live'
	finds 0 'no grant +remedy: .*nvme grant 0000:00:18.0' as_user 777
}

test_an_unsupported_cpu() {
	equal "$(ringway doctor --json | jq -r '.[] | select(.topic == "mem").verdict')" note
	finds 0 'family 0x.* remedy: .*ringway mem attach'
}

# Last, because it cannot be undone.
test_a_kernel_that_refuses_unsigned_modules() {
	rmmod ringway
	echo 1 >/sys/module/module/parameters/sig_enforce
	refused 'rejected' insmod "$RINGWAY_MODULE"
	finds 1 'only signed modules.* remedy: .*mokutil --import /var/lib/dkms/mok.pub'
}
