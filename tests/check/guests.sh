# shellcheck shell=bash
# What can be seen only from outside a guest: the runner, the demo, and what a controller is told.
declare scratch

test_the_runner_passes_streams_and_status() {
	local status=0

	head -c 300000 /dev/urandom >"$scratch/in"
	# shellcheck disable=SC2016
	tools/vm -- sh -c 'cat; echo "$1" >&2; exit 7' sh 'two  words' \
		<"$scratch/in" >"$scratch/out" 2>"$scratch/err" || status=$?
	equal $status 7
	cmp "$scratch/in" "$scratch/out"
	equal "$(<"$scratch/err")" 'two  words'
}

test_a_kernel_warning_fails_the_run() {
	refused 'Call Trace' tools/vm -- sh -c 'dmesg -n 8; echo l >/proc/sysrq-trigger'
}

demo_agrees_with_wc() {
	local output

	output=$(FILE=$1 tools/demo)
	equal "$(head -n 1 <<<"$output")" "$(LC_ALL=C wc <"$1" | xargs)"
	contains "$output" '^DRAM traffic \(simulated\): [0-9.]+ MB read'
}

test_the_demo_counts_a_file_with_an_odd_name() {
	head -c -1 /usr/share/common-licenses/GPL-3 >"$scratch/it's, a text"
	demo_agrees_with_wc "$scratch/it's, a text"
}

# What the controller saw of its queues and its shutdown, after its last I/O command.
ending_of() {
	local trace=(-D "$scratch/trace" -trace 'pci_nvme_del_*' -trace pci_nvme_io_cmd
		-trace pci_nvme_mmio_shutdown_set -trace pci_nvme_mmio_stopped)

	tools/vm --qemu "$(drive 18 8M) ${trace[*]}" -- sh -c "
		ringway nvme claim 00:18.0
		ringway nvme read 00:18.0 | { head -c 1 >/dev/null; $1; }" >"$scratch/log" 2>&1 || true
	grep -oE 'pci_nvme_[a-z_]+' "$scratch/trace" | sed 's/pci_nvme_//; s/mmio_//' | xargs |
		sed 's/.*\(io_cmd del_sq\)/\1/' | cut -d ' ' -f 2-4
}

test_release_shuts_down_in_order() {
	equal "$(ending_of 'ringway nvme release 00:18.0; /run/guest/busybox sleep 0.1; echo b >/proc/sysrq-trigger')" \
		'del_sq del_cq shutdown_set'
}

test_reboot_shuts_down_in_order() {
	equal "$(ending_of '/run/guest/busybox reboot -f')" 'del_sq del_cq shutdown_set'
	# A reset after the shutdown would make the loss of power an unsafe one.
	contains "$(tail -n 1 "$scratch/trace")" shutdown_set
}

test_a_batch_is_one_doorbell_write() {
	local tracing="-D $scratch/trace -trace pci_nvme_mmio_doorbell_sq -trace pci_nvme_io_cmd"

	# Linux's driver would get the drive back at the end, and read its partition table.
	tools/vm --qemu "$(drive 18 8M) $tracing" -- sh -c '
		rmmod nvme
		ringway nvme claim 00:18.0 --write
		echo marker | ringway nvme write 00:18.0
		ONLY_TEST=a_batch_rings_once build/tests/guest/nvme_queue >/dev/null'
	# Ten batches of 32 on each kind of queue follow the flush.
	tac "$scratch/trace" | sed '/NVME_NVM_CMD_FLUSH/,$d' >"$scratch/batches"
	equal "$(grep -c 'sqid 1 .*NVME_NVM_CMD_READ' "$scratch/batches")" 640
	equal "$(grep -c 'doorbell_sq sqid 1 ' "$scratch/batches")" 20
}

# The guest's file system does not survive a suspend, so one program does it all and ends the guest.
test_queues_survive_a_suspend() {
	local tracing="-D $scratch/trace -trace pci_nvme_mmio_shutdown_set"
	local slow='-blockdev null-co,node-name=slow,size=8388608,read-zeroes=on,latency-ns=1000000000'
	local waker

	# An alarm could go off before a slow guest is asleep. QEMU ignores this until then.
	mkfifo "$scratch/monitor.in"
	ln -s /dev/null "$scratch/monitor.out"
	while sleep 0.5; do echo system_wakeup; done 1<>"$scratch/monitor.in" &
	waker=$!
	timeout 180 tools/vm --qemu "$(drive 18 8M) $slow -device nvme,drive=slow,serial=slow,addr=0x19" \
		--qemu "$tracing -monitor pipe:$scratch/monitor" -- sh -c '
		rmmod nvme
		ringway nvme claim 00:18.0 --write
		ringway nvme claim 00:19.0 --write
		exec build/tests/guest/nvme_suspend' >"$scratch/log" 2>&1 || true
	kill $waker
	contains "$(<"$scratch/log")" 'suspend test passed'
	if grep -E 'WARNING:|BUG:|No irq handler' "$scratch/log"; then
		fail 'the kernel warned'
	fi
	# Each of the two controllers: once by the kernel's driver, and once for the suspend.
	equal "$(grep -c shutdown_set "$scratch/trace")" 4
}

# The guest's clock goes on, and passes the peers' time-out.
pause_once_joined() {
	until grep -qs joined "$scratch/out"; do
		[ ! -e "$scratch/ended" ] || return 1
		sleep 0.1
	done
	kill -STOP "$(<"$scratch/pid")"
	sleep 6
	kill -CONT "$(<"$scratch/pid")"
}

test_peers_outlast_a_standstill() {
	pause_once_joined | {
		trap 'touch "$scratch/ended"' EXIT
		tools/vm --qemu "-pidfile $scratch/pid" -- bash -c '. tests/harness/networks.sh
			two_hosts 1500 && build/tests/guest/net_standstill' >"$scratch/out"
	}
}
