# shellcheck shell=bash
# ringway doctor, on each fault that it knows.
declare scratch

kernels() { echo 6.12; }
options() { echo --no-load; }

# The library stands in for a module of version 0.0.0.
machine() {
	cc -shared -o build/tests/old_module.so -x c - <<<'int ioctl(void) { return 0; }'
	drive 18 16M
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
	finds 1 'only signed modules.* remedy: .*mokutil'
}
