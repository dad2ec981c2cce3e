# shellcheck shell=bash
# The packages, from a clone to their purge. Each test builds on those before it.
declare scratch work packages

root=$work/root
PATH=$PATH:/usr/sbin:/sbin

# DKMS compiles here, since a guest would take 20 minutes. The root has no /sys or /run of
# this machine's, so that its scripts find no udev or systemd to talk to.
in_root() {
	# shellcheck disable=SC2016
	tests/deb/confine sh -ec 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$root" \
		env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

test_a_clone_builds_and_stays_clean() {
	[ ! -d "$packages" ] || skip 'the packages were given'
	git clone -q . "$work/clone"
	env -u MAKEFLAGS -u MAKELEVEL make -C "$work/clone" deb
	equal "$(git -C "$work/clone" status --porcelain)" ''
}

test_lintian_has_no_error_or_warning() {
	lintian --allow-root --fail-on error,warning "$packages"/*.changes
}

test_they_install_and_dkms_builds_for_the_kernel_that_is_not_running() {
	local fresh release

	fresh=$(tests/deb/root)
	cp -a "$fresh" "$root"
	cp /etc/{hosts,resolv.conf} "$root/etc"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	install -Dm 644 -t "$root/srv" "$packages"/*.deb
	in_root sh -ec 'apt-get -qq update; apt-get -qq install --no-install-recommends libfabric-bin /srv/*.deb'
	rm "$root/usr/sbin/policy-rc.d"

	release=$(ls "$root/lib/modules")
	contains "$(in_root modinfo -k "$release" -F vermagic ringway)" "^$release "
}

prepare_guest() {
	cp --parents -t "$root/srv" examples/wordcount.c tests/harness/{scenario,machines.sh} tests/deb/booted.sh
	in_root useradd --create-home --groups ringway alice
	in_root useradd bob
	echo 'LABEL=data /mnt ext4 nofail' >"$root/etc/fstab"
	cat >>"$root/etc/ringway.conf" <<'CONF'
nvme claim --serial "WORDS 1"
nvme grant --serial "WORDS 1" --user alice
nvme claim --serial d19 00:18.0 --write
nvme claim --serial d1a --write
fpga add localhost
CONF
	cat >"$root/etc/systemd/system/tests.service" <<'UNIT'
[Unit]
After=multi-user.target
Wants=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
WorkingDirectory=/srv
ExecStart=/srv/tests/harness/scenario run tests/deb/booted.sh
StandardOutput=file:/dev/ttyS1
UNIT
	mke2fs -q -t ext4 -d "$root" "$scratch/root.img" 3G
	cp /usr/share/common-licenses/GPL-3 "$scratch/d18.img"
	mke2fs -q -t ext4 -L data "$scratch/d1a.img" 16M
}

suite_booted() {
	prepare_guest >/dev/null
	{ drive 18 16M 'serial="WORDS 1"' && drive 19 16M && drive 1a 16M; } |
		xargs timeout 1200 qemu-system-x86_64 -machine q35 -accel tcg,thread=multi -smp 2 -cpu max -m 2G \
			-nodefaults -display none -nic none -no-reboot \
			-kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
			-append 'root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off no_timer_check systemd.unit=tests.service' \
			-drive "file=$scratch/root.img,format=raw,if=virtio,cache=unsafe" \
			-serial "file:$scratch/console" -serial "file:$scratch/tests"
	tr -d '\r' <"$scratch/tests"
	if grep -qE 'WARNING:|BUG:|Call Trace:' "$scratch/console" ||
		[ "$(grep -cE '^(not )?ok ' "$scratch/tests")" != "$(grep -c ^test_ tests/deb/booted.sh)" ]; then
		fail "$(sed 's/^/# /' "$scratch/console")"
	fi
}

test_a_purge_leaves_nothing() {
	local name names=()

	for name in "$packages"/*.deb; do
		names+=("$(dpkg-deb -f "$name" Package)")
	done
	in_root dpkg --purge "${names[@]}"
	equal "$(cd "$root" && find . -path ./srv -prune -o -iname '*ringway*' -print)" ''
}
