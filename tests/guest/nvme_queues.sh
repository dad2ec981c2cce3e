# shellcheck shell=bash
# Queues and grants on one ordinary drive.
declare scratch

pci=00:18.0

# The debug kernel is a 6.12 too.
kernels() { echo 6.1 debug; }

machine() {
	drive 18 16M
}

set_up() {
	chmod 666 /dev/ringway
	ringway nvme claim $pci --write
}

suite_data() {
	nvme_data
}

suite_queue() {
	nvme_queue
}

suite_guard() {
	nvme_guard
}

test_nobody_gets_in_without_a_grant() {
	refused 'no grant to read namespace 1' as_user 1000 ringway nvme read $pci --length 1
	refused 'needs a grant' as_user 1000 ringway nvme health $pci
	refused 'needs root' as_user 1000 ringway nvme grant $pci --user 1000
	refused 'needs root' as_user 1000 ringway nvme release $pci
}

test_a_user_namespace_confers_no_rights() {
	local fake_root=(as_user 1000 unshare --map-root-user --net)

	ringway nvme grant $pci --user 0 --write
	equal "$("${fake_root[@]}" id -u)" 0
	refused 'no grant' "${fake_root[@]}" ringway nvme read $pci --length 1
	refused 'needs root' "${fake_root[@]}" ringway nvme grant $pci --user 0
	refused 'needs root' "${fake_root[@]}" ringway nvme claim $pci
	ringway nvme grant $pci --user 1000
	"${fake_root[@]}" ringway nvme read $pci --length 1 >/dev/null
	refused 'CAP_SYS_RAWIO' "${fake_root[@]}" ringway nvme read $pci --length 1 --direct
	ringway nvme revoke $pci --user root
	ringway nvme revoke $pci --user 1000
}

test_grants_go_by_group_and_are_listed() {
	local member=(setpriv --reuid 1000 --regid 1000 --groups 6)

	ringway nvme grant $pci --group disk --blocks 8:0x10 --write --queues 3
	ringway nvme grant $pci --user nobody
	printf member | "${member[@]}" ringway nvme write $pci --offset 4k
	equal "$("${member[@]}" ringway nvme read $pci --offset 4KiB --length 6)" member
	refused 'no grant covers' "${member[@]}" ringway nvme read $pci --length 1
	refused 'no grant to read' as_user 1000 ringway nvme read $pci --offset 4k --length 1
	refused 'no grant to write' as_user 65534 ringway nvme write $pci </dev/null

	equal "$("${member[@]}" ringway nvme grants --json | jq -c 'map([.group, .first_block, .blocks, .write, .queues])')" \
		'[["disk",8,16,true,3]]'
	contains "$(ringway nvme grants $pci)" 'nobody +- +1 +0 +32768 +no +32'
	refused 'no grant matches' ringway nvme revoke $pci --group disk --blocks 8:15
	ringway nvme revoke $pci --group disk --blocks 8:16 --write
	refused 'no grant to read' "${member[@]}" ringway nvme read $pci --offset 4k --length 1
}

test_bad_grants_are_named() {
	stock_kernels_only
	refused 'past the end' ringway nvme grant $pci --user 1 --blocks 32760:9
	refused 'past the end' ringway nvme grant $pci --user 1 --blocks 2:0xffffffffffffffff
	refused 'not between 1' ringway nvme grant $pci --user 1 --blocks 2:0
	refused 'not FIRST:COUNT' ringway nvme grant $pci --user 1 --blocks 2-9
	refused 'no such namespace' ringway nvme grant $pci --user 1 --ns 2
	refused "no user 'nemo'" ringway nvme grant $pci --user nemo
	refused 'only once' ringway nvme grant $pci --user 1 --group 1
	refused '--user or --group' ringway nvme grant $pci
}

test_read_and_write_leave_neighbours_intact() {
	local kind

	stock_kernels_only
	for kind in '' --direct; do
		head -c 6000000 /dev/urandom >"$scratch/all"
		head -c 5000001 /dev/urandom >"$scratch/part"
		ringway nvme write $pci $kind <"$scratch/all"
		dd if="$scratch/part" bs=7777 status=none | ringway nvme write $pci $kind --offset 333
		printf x | ringway nvme write $pci $kind --offset 5
		dd if="$scratch/part" of="$scratch/all" bs=1M seek=333 oflag=seek_bytes conv=notrunc status=none
		printf x | dd of="$scratch/all" bs=1 seek=5 conv=notrunc status=none
		ringway nvme read $pci $kind --length 6000000 | cmp - "$scratch/all"
		ringway nvme read $pci $kind --offset 333 --length 5000001 | cmp - "$scratch/part"
	done
	equal "$(ringway nvme read $pci --offset 16777000 | wc -c)" 216
	equal "$(ringway nvme read $pci --length 0 | wc -c)" 0
}

test_overruns_change_nothing() {
	stock_kernels_only
	ringway nvme read $pci --offset 15M >"$scratch/before"
	head -c 1048577 /dev/urandom >"$scratch/long"
	refused 'past the end' ringway nvme write $pci --offset 15M <"$scratch/long"
	refused 'nothing was written' ringway nvme write $pci --offset 15M < <(cat "$scratch/long")
	ringway nvme read $pci --offset 15M | cmp - "$scratch/before"
	refused 'past the end' ringway nvme read $pci --offset 15M --length 1025k
	refused 'past the end' ringway nvme read $pci --offset 17M
	refused 'No space left' sh -c "ringway nvme read $pci --length 10 >/dev/full"
}

test_a_long_pipe_that_overruns_says_how_far_it_got() {
	stock_kernels_only
	head -c 4M /dev/urandom >"$scratch/long"
	refused 'the first 3145728 bytes were written' ringway nvme write $pci --offset 13M < <(cat "$scratch/long")
	ringway nvme read $pci --offset 13M | cmp - <(head -c 3M "$scratch/long")
}

test_a_write_past_the_grant_changes_nothing() {
	local reason='no grant covers block 10000, at byte 5120000'

	stock_kernels_only
	ringway nvme grant $pci --user 1001 --blocks 0:10000 --write
	ringway nvme read $pci --length 5M >"$scratch/before"
	head -c 5120001 /dev/urandom >"$scratch/long"
	refused "$reason" as_user 1001 ringway nvme write $pci <"$scratch/long"
	refused "$reason" as_user 1001 ringway nvme write $pci --offset 4M < <(head -c 1M "$scratch/long")
	ringway nvme read $pci --length 5M | cmp - "$scratch/before"
	refused "$reason" as_user 1001 ringway nvme read $pci
	printf x | as_user 1001 ringway nvme write $pci --offset 5119999
	ringway nvme revoke $pci --user 1001
}

test_write_flushes_and_counters_show_it() {
	stock_kernels_only
	ringway nvme counters $pci --reset >/dev/null
	head -c 4096 /dev/zero | ringway nvme write $pci
	equal "$(ringway nvme counters --json | jq -c 'map([.reads, .writes, .written_bytes, .others])')" \
		'[[0,1,4096,1]]'
}

test_users_see_only_their_own_queues() {
	stock_kernels_only
	mkfifo "$scratch/input"
	ringway nvme write $pci <"$scratch/input" &
	exec 3>"$scratch/input"
	eventually sh -c "ringway nvme counters | grep -qE 'guarded +$! +root'"
	equal "$(as_user 1000 ringway nvme counters --json | jq -c 'map(.kind)')" '["total"]'
	exec 3>&-
	wait $!
}

test_progress_shows_only_on_a_terminal() {
	stock_kernels_only
	contains "$(script -qec "ringway nvme read $pci >/dev/null" /dev/null)" '16 MiB of 16 MiB \(100%\)'
	equal "$(ringway nvme read $pci 2>&1 >/dev/null)" ''
}

test_health_is_reported() {
	ringway nvme health $pci --json |
		jq -e '.temperature_celsius == 50 and .warnings == [] and .written_bytes >= 512000'
	contains "$(ringway nvme health $pci)" '^media_errors +0$'
}

# Last: lockdown cannot be undone.
test_lockdown_forbids_direct_queues() {
	mount -t securityfs security /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	refused lockdown ringway nvme read $pci --length 1 --direct
	equal "$(ringway nvme read $pci --length 1 | wc -c)" 1
}
