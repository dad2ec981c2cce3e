# shellcheck shell=bash
# Random system calls from tests/fuzz/calls/, for some rounds or for FUZZ_SECONDS, and what must hold afterwards.
declare scratch
# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

guarded=00:18.0 spare=00:19.0

kernels() { echo 6.1 debug; }

options() { echo --no-load; }

machine() {
	drive 18 256K
	drive 19 256K
	memory_controller
	scattered_memory
}

# Of the drive's blocks, 64 to 159 may be written, and those up to 191 read.
set_up() {
	keep_udp_patched
	fake-imc plant
	insmod "$RINGWAY_MODULE"
	load_scattered
	chmod 666 /dev/ringway
	# Or it would probe the spare drive after each release.
	rmmod nvme
	ringway nvme claim $guarded --write
	ringway nvme claim $spare --write
	printf 'not yours, ever\n%.0s' {1..2048} >/tmp/secret
	printf 'yours to read  \n%.0s' {1..4096} >/tmp/granted
	cat /tmp/secret /tmp/granted /tmp/secret{,,,,} | tee /tmp/before | ringway nvme write $guarded
	ringway nvme grant $guarded --user 1000 --blocks 64:96 --write
	ringway nvme grant $guarded --user 1000 --blocks 160:32
	ringway fpga emulate --listen 127.0.0.1 >/dev/null &
	ringway fpga add 127.0.0.1
}

# The debug kernel takes ten times as long over a step, so its short run may leave something out.
is_thorough() {
	[ ! -e /sys/kernel/debug/kmemleak ] || [ -n "${FUZZ_SECONDS-}" ]
}

suite_random_calls() {
	local seed=${FUZZ_SEED:-1} length=("${ROUNDS:-2}" 0)

	! is_thorough || length=("${ROUNDS:-8}" "${FUZZ_SECONDS:-0}" all)
	fuzz_calls "$seed" "${length[@]}" 2>&1 | sed 's/^/# /'
	echo "ok - random calls with seed $seed"
}

test_only_the_writable_blocks_have_changed() {
	ringway nvme read $guarded >"$scratch/after"
	cmp -n $((64 * 512)) /tmp/before "$scratch/after"
	cmp -i $((160 * 512)) /tmp/before "$scratch/after"
	! is_thorough || ! cmp -s /tmp/before "$scratch/after" || fail 'nothing was written'
}

test_ordinary_programs_still_work() {
	local id

	head -c 16K /dev/urandom >"$scratch/data"
	as_user 1000 ringway nvme write $guarded --offset 32K <"$scratch/data"
	as_user 1000 ringway nvme read $guarded --offset 32K --length 16K | cmp - "$scratch/data"

	for id in $(ringway fpga list --json | jq '.[].id'); do
		ringway fpga remove "$id"
	done
	ringway fpga add 127.0.0.1
	as_user 1000 ringway fpga run dummy <"$scratch/data" >"$scratch/replies"
	cmp "$scratch/replies" "$scratch/data"

	as_user 1000 ringway run -n 2 build/examples/ping
	as_user 1000 ringway mem --totals
}
