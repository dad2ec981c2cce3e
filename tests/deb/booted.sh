# shellcheck shell=bash
# In the Debian that tests/deb/packages.sh has installed the packages on, after its first boot.

# as_login USER COMMAND: through PAM, which sets the limits.
as_login() {
	su --login "$1" --command "$2"
}

claimed() {
	ringway restore --print | sed -n 's/^nvme claim --serial \(.*\) #.*/\1/p'
}

test_the_service_loaded_the_module_and_restored_by_serial() {
	equal "$(stat -c '%U:%G %a' /dev/ringway)" 'root:ringway 660'
	equal "$(claimed)" "'WORDS 1'"
	contains "$(ringway nvme grants)" '00:18.0 +alice'
	contains "$(ringway fpga list)" 'localhost +127.0.0.1:1234'
}

test_it_refused_a_mismatch_and_a_drive_of_fstab() {
	local log

	equal "$(systemctl is-failed ringway)" failed
	journalctl --sync
	log=$(journalctl --identifier ringway)
	contains "$log" "ringway.conf:[0-9]+: .*'d19' is at 0000:00:19.0, not at 0000:00:18.0"
	contains "$log" 'ringway.conf:[0-9]+: /dev/nvme.* holds ext4'
	eventually mountpoint -q /mnt
}

test_a_member_compiles_and_runs_the_word_count() {
	local lines words bytes

	read -r lines words bytes < <(LC_ALL=C wc </usr/share/common-licenses/GPL-3)
	# shellcheck disable=SC2016
	as_login alice 'cc -o wordcount /srv/examples/wordcount.c $(pkg-config --cflags --libs ringway)'
	contains "$(as_login alice "ringway run -n 4 -- ./wordcount 00:18.0 $bytes")" "\<$lines\>.*\<$words\>.*\<$bytes\>"
	contains "$(as_login alice 'ringway doctor')" 'ok +memlock: 1 GiB'
}

test_libfabric_finds_the_provider() {
	contains "$(as_login alice 'fi_info --list')" '^ringway'
}

test_another_user_is_kept_out() {
	contains "$(as_login bob 'ringway doctor' || true)" 'usermod -aG ringway'
}

test_the_service_succeeds_on_a_mended_file_after_a_modprobe() {
	sed -i '/d1a/d; s/ 00:18.0//' /etc/ringway.conf
	modprobe -r ringway
	modprobe ringway
	systemctl restart ringway
	equal "$(claimed)" $'\'WORDS 1\'\nd19 --write'
}

test_an_upgrade_claims_nothing_again() {
	ringway nvme release --serial d19
	dpkg --install /srv/ringway_*.deb
	equal "$(claimed)" "'WORDS 1'"
}

test_installing_on_a_running_system_gives_the_device_its_group() {
	dpkg --purge ringway
	groupdel ringway
	chgrp root /dev/ringway
	dpkg --unpack /srv/ringway_*.deb
	udevadm control --reload
	udevadm trigger --settle /dev/ringway
	dpkg --configure ringway
	udevadm settle
	equal "$(stat -c %G /dev/ringway)" ringway
	equal "$(systemctl is-active ringway)" inactive
	systemctl start ringway
}
