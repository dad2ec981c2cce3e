# shellcheck shell=bash
# The manual's examples, on a machine like the one that they assume. tests/check/docs.sh finds any that are left out.
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh

pci=01:00.0
checkout=/tmp/checkout

kernels() { echo 6.1; }

machine() {
	memory_controller
	image d 1M
	echo '-device pcie-root-port,id=bay,chassis=1,addr=0x18 -device nvme,drive=d,serial=d,bus=bay'
}

set_up() {
	fake-imc plant
	reload
	# An emulated processor filters more slowly than a request arrives.
	echo 4194304 >/proc/sys/net/core/rmem_max
	echo 'reader:x:1000:1000::/tmp:/bin/sh' >>/etc/passwd
	echo 'reader:x:1000:' >>/etc/group
	install -m 4755 /usr/bin/setpriv /tmp/setuid-setpriv

	mkdir -p $checkout/build/examples
	ln -s "$PWD"/build/ringway* $checkout/build
	ln -s "$PWD"/build/examples/{bfs_pack,convolve,first_block,pipeline} $checkout/build/examples
	ln -s "$PWD/build/examples/bfs" $checkout/build/examples/bfs_gpu
	chmod 777 $checkout
}

# example BLOCK: runs it as an ordinary user.
example() {
	local root=$PWD

	(cd $checkout && USER=reader BASH_ENV=$root/tests/docs/stand_ins.sh as_user 1000 bash -e "$root/build/docs/$1")
}

test_the_first_steps_read_a_block() {
	printf ringway | dd of="$(eventually disk_of $pci)" conv=fsync status=none
	contains "$(example README/on-your-own-machine.sh)" '^0000000 +r +i +n +g +w +a +y '
}

test_fio_reads_the_drive() {
	ringway nvme claim $pci
	ringway nvme grant $pci --user reader
	contains "$(example storage/fio.sh)" 'READ: .* io=1024KiB'
	ringway nvme release $pci
	# Linux 6.1 starts the drive in the background, and the next test takes it again.
	eventually disk_of $pci
}

test_the_search_runs_with_cpu_threads_for_the_gpu() {
	printf '0 1\n0 2\n2 3\n' >$checkout/edges.txt
	contains "$(example gpu/the-example.sh | xargs)" '0 1 1 2 2 1$'
}

# The emulators go on, for the tests after this one.
test_two_emulated_boards_run_jobs() {
	example fpga/fpga-jobs.sh >/tmp/boards.out
	# A slow emulator's greeting can come between the two.
	contains "$(</tmp/boards.out)" 'four words of it'
	contains "$(</tmp/boards.out)" " on [12] boards: the same as the CPU's"
}

test_metrics_reach_the_collector() {
	mount -t tmpfs none /var/lib
	install -d -o reader /var/lib/prometheus/node-exporter
	example monitoring/ringway-metrics.sh
	contains "$(</var/lib/prometheus/node-exporter/ringway.prom)" '^ringway_up\{topic="dram"\} 1$'
}

need_drive_and_board() {
	ringway nvme claim $pci --write >/dev/null
	if [ "$(ringway fpga list --json)" = '[]' ]; then
		ringway fpga emulate --listen 127.0.0.1:2001 >/tmp/boards.out 2>&1 &
		eventually test -s /tmp/boards.out
		ringway fpga add 127.0.0.1:2001 >/dev/null
	fi
}

suite_code() {
	need_drive_and_board
	DRIVE=$pci docs_code
}

test_mpi_gathers_for_the_join() {
	equal "$(mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
		-n 2 build/tests/docs/launcher | xargs)" '1 1'
}

# sum_of_words PAGES: of the drive's first.
sum_of_words() {
	ringway nvme read $pci --length $(($1 * 4096)) | od -An -v -tu4 -w4096 |
		awk '{ for (i = 1; i <= NF; i++) sum += $i } END { printf "%.0f", sum }'
}

test_the_pipeline_passes_every_word_on() {
	local output

	need_drive_and_board
	head -c $((60 * 4096)) /bin/bash | ringway nvme write $pci
	ringway nvme grant $pci --user reader
	output=$(example library/one-loop-for-everything.sh)
	contains "$output" "^60 pages, whose words add up to $(sum_of_words 60)\$"

	output=$(pipeline $pci 1)
	equal "$output" "1 pages, whose words add up to $(sum_of_words 1)"$'\nDRAM (simulated): 0 bytes read, 0 written'
	refused usage pipeline $pci -1
}
