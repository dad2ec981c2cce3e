# shellcheck shell=bash disable=SC2016,SC2154
# ringway run, and the examples of messages.

# The launcher asks little of the kernel, and am.sh has that on the others.
kernels() { echo 6.12; }

# start_sleepers N [TRAPS]: a job in the background, each rank of which has a child.
start_sleepers() {
	ringway run -n "$1" -- bash -c "${2-}"'
		sleep 1000 &
		echo $$ $! >"$0/$RINGWAY_RANK.new" && mv "$0/$RINGWAY_RANK".{new,pids}
		while :; do wait; done' "$scratch" >"$scratch/out" 2>&1 &
	job=$!
	for rank in $(seq 0 $(($1 - 1))); do
		eventually test -e "$scratch/$rank.pids"
	done
}

# job_ends_with STATUS
job_ends_with() {
	local status=0

	wait "$job" || status=$?
	equal "$status" "$1"
}

# state_is PATTERN PID...: a process that is gone counts as a zombie.
state_is() {
	local pid state

	for pid in "${@:2}"; do
		state=$(cut -d ' ' -f 3 "/proc/$pid/stat" 2>/dev/null) || state=Z
		[[ $state == [$1] ]] || return 1
	done
}

cpus_of_ranks() {
	"$@" sh -c 'echo $RINGWAY_RANK $(grep Cpus_allowed_list /proc/self/status)' | sort | cut -d ' ' -f 3 | xargs
}

test_each_rank_knows_its_place_and_talks_to_the_next() {
	equal "$(ringway run -n 3 -- ping | sort | cut -d ' ' -f 2,7 | xargs)" '0 1 1 2 2 0'
	equal "$(ping)" 'rank 0 heard hello from rank 0'
}

test_the_halo_exchange_gives_one_answer_on_every_torus() {
	local alone

	alone=$(halo)
	contains "$alone" 'heat is 1000.000,'
	equal "$(ringway run --torus 2X2x1 halo)" "$alone"
	equal "$(ringway run -n 15 --torus 1x3x5 -- halo)" "$alone"
	equal "$(RINGWAY_TORUS=9x9 ringway run -n 2 halo)" "$alone"
}

test_ranks_are_pinned_within_the_inherited_mask() {
	equal "$(cpus_of_ranks ringway run -n 3)" '0 1 0'
	equal "$(cpus_of_ranks taskset -c 1 ringway run -n 2)" '1 1'
	equal "$(cpus_of_ranks ringway run -n 2 --no-pin)" '0-1 0-1'
}

test_rank_0_gets_the_input_and_programs_get_their_options() {
	equal "$(echo words | ringway run -n 2 sh -c 'echo "$RINGWAY_RANK:$(cat)$0"' -n | sort | xargs)" '0:words-n 1:-n'
}

test_a_job_needs_no_privilege_but_the_device() {
	chmod 666 /dev/ringway
	equal "$(as_user 1000 ringway run -n 2 ping | wc -l)" 2
	chmod 660 /dev/ringway
	refused 'no permission' as_user 1000 ringway run -n 2 ping
}

test_a_job_can_run_programs_in_turn() {
	equal "$(ringway run -n 2 sh -c 'ping && ping' | wc -l)" 4
}

test_bad_command_lines_are_explained() {
	refused 'how many ranks' ringway run true
	refused 'which program' ringway run -n 2
	refused 'between 1 and 1024' ringway run -n 0 true
	refused 'not a whole number' ringway run -n two true
	refused 'is not a torus' ringway run --torus 2,2 true
	refused 'has 8 ranks, and -n asks for 4' ringway run -n 4 --torus 2x2x2 true
}

test_a_missing_program_is_reported_once() {
	ringway run -n 4 no-such-program 2>"$scratch/out" &
	job=$!
	job_ends_with 127
	equal "$(<"$scratch/out")" 'ringway: cannot run no-such-program: No such file or directory'
}

test_a_rank_that_never_joins_fails_the_others_at_once() {
	refused 'rank 1 ended before the group was complete' \
		ringway run -n 3 sh -c '[ $RINGWAY_RANK = 1 ] || exec ping'
}

test_a_failed_rank_is_named_and_ends_even_a_stubborn_job() {
	start_sleepers 3 'trap "" TERM; trap "exit 7" USR1'
	read -r rank _ <"$scratch/1.pids"
	kill -USR1 "$rank"
	job_ends_with 7
	equal "$(<"$scratch/out")" 'ringway: rank 1 exited with status 7'
	# shellcheck disable=SC2046
	eventually state_is Z $(cat "$scratch"/*.pids)
}

# The launcher is stopped until all have ended, and then Linux gives them to it in the order of their start.
# Each has a file for its errors, since a line of errx() is several writes.
test_the_rank_that_died_first_is_blamed_though_it_is_reaped_last() {
	ringway run -n 3 sh -c 'echo $$ >>$0/pids; exec 2>$0/$RINGWAY_RANK.errors
		[ $RINGWAY_RANK = 2 ] || exec ping
		kill -STOP $PPID; am_crash; kill -USR1 $$' "$scratch" 2>"$scratch/out" &
	job=$!
	eventually awk 'END { exit NR < 3 }' "$scratch/pids"
	# shellcheck disable=SC2046
	eventually state_is Z $(<"$scratch/pids")
	kill -CONT "$job"
	job_ends_with 138
	contains "$(<"$scratch/1.errors")" 'ping: rank 2 has left'
	contains "$(<"$scratch/out")" 'ringway: rank 2 was killed by signal 10'
}

test_a_rank_that_catches_the_launchers_signal_is_not_blamed() {
	ringway run -n 2 sh -c 'trap "exit 143" TERM; ping; [ $RINGWAY_RANK = 0 ] || exit 7
		while :; do sleep 0.1; done' >/dev/null 2>"$scratch/out" &
	job=$!
	job_ends_with 7
}

test_signals_reach_every_rank() {
	start_sleepers 2 'trap "touch $0/$RINGWAY_RANK.got" USR2'
	read -r rank _ <"$scratch/1.pids"
	kill -TSTP "$job"
	eventually state_is T "$job" "$rank"
	kill -CONT "$job"
	kill -USR2 "$job"
	eventually test -e "$scratch/0.got" -a -e "$scratch/1.got"
	kill -TERM "$job"
	job_ends_with 143
	contains "$(<"$scratch/out")" 'rank [01] was killed by signal 15'
}

test_killing_the_launcher_leaves_no_rank_and_no_group() {
	local users

	users=$(</sys/module/ringway/refcnt)
	ringway run -n 3 sh -c 'echo $$ >>$0; [ $RINGWAY_RANK = 0 ] && exec sleep 1000; exec ping' "$scratch/pids" &
	job=$!
	eventually awk 'END { exit NR < 3 }' "$scratch/pids"
	kill -KILL "$job"
	# shellcheck disable=SC2046
	eventually state_is Z $(<"$scratch/pids")
	eventually grep -qx "$users" /sys/module/ringway/refcnt
}
