# shellcheck shell=bash
# ringway top and ringway metrics, on a machine where something of every kind is at work.
declare scratch
# shellcheck source=tests/harness/mem.sh
. tests/harness/mem.sh
# shellcheck source=tests/harness/networks.sh
. tests/harness/networks.sh

pci=0000:00:18.0
hostile=$'\e[2J"a\\\n\xff'

kernels() { echo 6.12; }

machine() {
	ln -sf "$(tools/promtool)" build/tests/promtool
	memory_controller
	drive 18 16M
}

set_up() {
	chmod 666 /dev/ringway
	add_hosts host2 host3
	cable host2 eth0 1 host3 eth0 1 1500
	two_hosts 1500
}

# start NAME COMMAND...: in the background, until it has printed something.
start() {
	"${@:2}" >"/tmp/$1.out" &
	echo $! >"/tmp/$1.pid"
	eventually test -s "/tmp/$1.out"
}

# The reader stalls on its pipe, and so keeps its queue.
hold_queue() {
	exec setpriv --reuid "$1" --regid "$1" --clear-groups ringway nvme read $pci > >(head -c 1 | wc -c && sleep 1000)
}

# watch [WRAPPER...]: starts top on a terminal of 80x24, until the test ends.
watch() {
	export TMUX_TMPDIR=$scratch
	trap 'tmux kill-server' EXIT
	tmux -u -f /dev/null new -d -x 80 -y 24 "$* $(command -v ringway) top -i 0.5; echo status \$?; sleep 1000"
}

# shows PATTERN...: leaves the terminal's text in $screen.
shows() {
	local pattern

	screen=$(tmux capture-pane -p)
	for pattern; do
		[[ $screen =~ $pattern ]] || return 1
	done
}

await_screen() {
	local deadline=$((SECONDS + 60))

	until shows "$@"; do
		((SECONDS < deadline)) || fail "'$*' is not on this screen:"$'\n'"$screen"
		sleep 0.2
	done
}

test_missing_counters_say_why_and_show_no_zeros() {
	local text

	text=$(ringway metrics | tee /tmp/missing.prom)
	contains "$text" '^ringway_up\{topic="dram"\} 0$'
	contains "$text" '^ringway_error_info\{topic="dram",reason=".*registers are disabled"\} 1$'
	contains "$text" '^ringway_up\{topic="drives"\} 1$'
	[[ $text != *ringway_dram* ]]
	refused 'needs a terminal' ringway top
	refused 'not between 100 ms' ringway top -i 0.01

	watch
	await_screen 'DRAM +cannot.*no DRAM counters.*disabled' 'DRIVES +none claimed' 'BOARDS +none added'
	[[ $screen != *GB/s* ]]
	eventually rmmod ringway
	await_screen 'DRAM.*module loaded\?' 'FLOWS +cannot list the flows: the ringway module is not loaded'
	equal "$(ringway metrics | grep -v '^#' | sed -E 's/\{.*\}//' | uniq -c | xargs)" '7 ringway_up 0 7 ringway_error_info 1'
	tmux resize-window -x 30 -y 12
	await_screen 'FLOWS +cannot list the \+' $'DRAM[^\n]*\n[^\n]*\\+\n'
	tmux resize-window -x 80 -y 24
	fake-imc plant
	reload
	await_screen 'read 0.00 GB/s +write 0.00 GB/s' '\(simulated\)'
	tmux send-keys q
	await_screen 'status 0'
}

test_metrics_are_exact_and_no_two_series_collide() {
	local text line

	fake-imc add 1000 10
	fake-imc poke32 0x5048 3
	ringway nvme claim $pci --write
	head -c 8192 /dev/zero | ringway nvme write $pci
	ringway nvme grant $pci --user 1000
	start root_queue hold_queue 0
	start user_queue hold_queue 1000
	start user_groups as_user 1000 busy_node groups "$hostile" '\x1b[2J"a\x5c\x0a\xff' $'\xfe' $'\xff' twice twice
	start twins busy_node twins
	start job busy_node job
	start board ringway fpga emulate --listen 127.0.0.1:2001
	ringway fpga add 127.0.0.1:2001
	printf 'four words of it' | ringway fpga run dummy >/dev/null

	text=$(ringway metrics | tee /tmp/busy.prom)
	while read -r line; do
		[[ $text == *$'\n'"$line"$'\n'* ]] || fail "no '$line' in $text"
	done <<-'END'
		ringway_dram_info{simulated="true",approximate="false"} 1
		ringway_dram_read_bytes_total{socket="0",controller="0"} 64000
		ringway_dram_written_bytes_total{socket="0",controller="0"} 640
		ringway_dram_request_bytes_total{source="io"} 192
		ringway_drive_written_bytes_total{pci="0000:00:18.0"} 8192
		ringway_drive_open_queues{pci="0000:00:18.0"} 2
		ringway_group_ranks{group="twice",uid="1000",size="1"} 2
		ringway_group_ranks{group="\\xfe",uid="1000",size="1"} 1
		ringway_group_ranks{group="\\xff",uid="1000",size="1"} 1
		ringway_group_ranks{group="\\x1b[2J\"a\\x5c\\x0a\\xff",uid="1000",size="1"} 1
		ringway_group_ranks{group="\\x5cx1b[2J\"a\\x5cx5c\\x5cx0a\\x5cxff",uid="1000",size="1"} 1
	END
	contains "$text" '^ringway_board_jobs_total\{board="[0-9]+"\} 1$'
	contains "$text" '^ringway_board_info\{.*address="127.0.0.1:2001"\} 1$'
	contains "$text" "^ringway_queue_read_bytes_total\\{.*,uid=\"0\",pid=\"$(</tmp/root_queue.pid)\",cookie=\"[0-9]+\"\\} [1-9]"
	contains "$text" '^ringway_flow_round_trip_seconds\{.*\} [0-9]\.[0-9]{9}$'
	contains "$text" '^ringway_network_bytes_total\{kind="sent"\} [1-9]'
	equal "$(grep -c '^ringway_flow_info' <<<"$text")" 6
	equal "$(grep -v '^#' <<<"$text" | sed 's/ [^ ]*$//' | sort | uniq -d)" ''
}

# series PATTERN: prints their names and labels.
series() {
	ringway metrics | sed -nE "s/^(ringway_$1.*) [^ ]*\$/\1/p"
}

twins_are() {
	[ "$(series "flow_info.*pid=\"$(</tmp/twins.pid)\".*state=\"up\"" | tee "$scratch/twins" | wc -l)" = "$1" ]
}

test_a_flow_keeps_its_series_when_its_twin_ends() {
	local before

	twins_are 4
	before=$(<"$scratch/twins")
	kill -USR1 "$(</tmp/twins.pid)"
	eventually twins_are 2
	equal "$(<"$scratch/twins")" "$(tail -n 2 <<<"$before")"
	kill "$(</tmp/twins.pid)"
}

test_counters_that_start_again_get_a_new_series() {
	local first second

	start reopener busy_node queue
	first=$(series "queue_reads_total.*pid=\"$(</tmp/reopener.pid)\"")
	kill -USR1 "$(</tmp/reopener.pid)"
	eventually grep -q again /tmp/reopener.out
	second=$(series "queue_reads_total.*pid=\"$(</tmp/reopener.pid)\"")
	equal "${second%cookie=*}" "${first%cookie=*}"
	[ "$second" != "$first" ]
	ringway nvme counters $pci --reset
	[[ $(series queue_reads_total) != *"$second"* ]]
	kill "$(</tmp/reopener.pid)"
	wait "$(</tmp/reopener.pid)" || true
}

test_a_user_sees_only_their_own_processes() {
	local text

	text=$(as_user 1000 ringway metrics)
	equal "$(grep -o '[{,]uid="[0-9]*"' <<<"$text" | cut -c 2- | sort -u)" 'uid="1000"'
	equal "$(grep -o '[{,]pid="[0-9]*"' <<<"$text" | sort -u)" ",pid=\"$(</tmp/user_queue.pid)\""
	contains "$text" '^ringway_drive_open_queues.* 2$'
	contains "$text" '^ringway_dram_read_bytes_total.* 64000$'
	[[ $(as_user 1001 ringway metrics) != *['{,']uid=* ]]

	watch setpriv --reuid 1000 --regid 1000 --clear-groups
	await_screen " $(</tmp/user_queue.pid) +0 +0 +0 +0 ringway" 'FLOWS +none visible' twice
	[[ $screen != *root* && $screen != *job-* ]]
}

test_top_shows_everything_at_any_size() {
	local some='[1-9][0-9.]*k?'

	fake-imc run 100000000 25000000 &
	watch
	await_screen 'read [4-8]\.[0-9]+ GB/s +write 1\.[0-9]+ GB/s' '█' "$pci +live +2 .*QEMU NVMe" \
		"$pci root +$(</tmp/root_queue.pid) " "10.0.1.2:[0-9]+ +up +$(</tmp/job.pid) +0 +1 +$some " \
		'127.0.0.1:2001 +up ' 'rows 1 to [0-9] of [0-9]'
	tmux resize-window -x 132 -y 50
	await_screen twice '\\x1b\[2J"a\\x5c\\x0a\\xff +[^ ]+ +1 +1 [^\\]*\\x1b\[2J"a\\x5c\\x0a\\xff' 'q quit'
	[[ $screen != *'rows 1 to'* ]]
	tmux resize-window -x 1 -y 1 \; run 'sleep 0.2' \; resize-window -x 40 -y 6 \; send-keys 3
	# tmux holds a resize back, but not a key, and a table that fits does not scroll.
	await_screen 'GROUPS +USER' 'rows 1 to 3 of'
	tmux send-keys Down
	await_screen 'GROUPS +USER' 'rows 2 to 4 of'
	tmux send-keys q
	await_screen 'status 0'
	kill $! "$(</tmp/job.pid)"
}

tracefs=/sys/kernel/tracing

# traced PATTERN...: each matches an event.
traced() {
	local pattern trace

	trace=$(<$tracefs/trace)
	for pattern; do
		[[ $trace =~ ringway_$pattern ]] || return 1
	done
}

test_each_tracepoint_fires_and_is_described() {
	local event patterns

	mount -t tracefs tracefs $tracefs
	contains "$(bash -e build/docs/tracing/tracing.sh)" 'ringway_ioctl: .* result=-19 .*claimed'
	for event in "$tracefs"/events/ringway/ringway_*; do
		[[ $(<docs/tracing.md) == *"\`${event##*/ringway_}\`"* ]] || fail "docs/tracing.md lacks $event"
	done

	echo 1 >$tracefs/events/ringway/enable
	trap 'echo 0 >$tracefs/events/ringway/enable' EXIT
	ringway nvme read $pci --length 512 >/dev/null
	echo 1 >/sys/bus/pci/devices/$pci/reset
	start late_board ringway fpga emulate --listen 127.0.0.1:2002
	ringway fpga add 127.0.0.1:2002
	printf 'four words of it' | ringway fpga run dummy --board 127.0.0.1:2002 >/dev/null
	ringway mem --count 1 --interval 0.1 >/dev/null
	start traced_job busy_node job
	eventually traced 'net_report: rank=0 peer=1 delivered=[1-9]'
	kill "$(</tmp/traced_job.pid)"
	mapfile -t patterns <<-END
		nvme_submit: pci=$pci queue=[1-9][0-9]* count=1 error=0
		nvme_stop: pci=$pci state=2 error=-?104
		nvme_restart: pci=$pci error=0
		am_join: rank=0 size=1
		am_wake: rank=0 size=1
		am_depart: rank=0 size=1
		net_state: rank=0 peer=1 state=1
		net_send: rank=0 peer=1 offset=0 bytes=[1-9][0-9]* resend=0
		net_receive: rank=1 peer=0 bytes=[1-9]
		fpga_board: board=2 up=1
		fpga_complete: tag=0 board=2 runs=[1-9][0-9]* error=0
		mem_snapshot: read_bytes=[1-9][0-9]* write_bytes=[1-9]
	END
	eventually traced "${patterns[@]}"
}

# promtool is slow to start, so it gets every kind of series at once.
test_promtool_accepts_the_metrics() {
	grep ringway_error_info /tmp/missing.prom >>/tmp/busy.prom
	build/tests/promtool check metrics </tmp/busy.prom
}
