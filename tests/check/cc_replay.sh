# shellcheck shell=bash
# ringway cc replay, which needs no module. The table holds the rates that the rule's original code gives.

table=tests/data/rtt-rule.tsv

replay() {
	build/ringway cc replay "$@"
}

test_rtt_reproduces_the_original_rates() {
	diff <(cut -f 1 $table | replay rtt) <(cut -f 2 $table)
}

test_case_blank_lines_and_crlf_make_no_difference() {
	diff <({ printf '\xef\xbb\xbf' && sed 's/.*/ \U&\r\n/' $table; } | replay RTT) <(cut -f 2 $table)
}

test_a_large_update_factor_cuts_to_the_floor() {
	equal "$(printf 'nack\nrtt 200000 busy' | replay rtt update_factor=7000 | xargs)" '1048576 64'
}

test_the_default_grows_on_an_empty_path_and_shrinks_behind_a_queue() {
	local rates

	mapfile -t rates < <(printf 'rtt %s\n' 1000000{,,,} 9000000{,,,,} | replay delay)
	((rates[3] > 4 * rates[0] && rates[8] < rates[4] / 2))
}

test_mistakes_are_named() {
	refused 'rtt-one-way' replay reno </dev/null
	refused "rtt has no parameter 'gain'" replay rtt gain=1 </dev/null
	refused 'min_rate: 0 is not between 1 and 1048576' replay rtt min_rate=0 </dev/null
	refused 'NAME=VALUE' replay rtt ai </dev/null
	refused 'line 2: an event is' replay rtt <<<$'cnp\nack'
	refused 'line 1: rtt needs a number' replay rtt <<<'rtt -5'
	refused 'line 1: only a recorded rate' replay rtt <<<'rtt 5 idle'
	refused 'line 1 is not text' replay rtt </dev/zero
}
