# shellcheck shell=bash
# The libFuzzer targets of tests/fuzz/parsers/: a count of inputs each, or FUZZ_SECONDS each.
declare scratch

found=$PWD/build/fuzz/found

# fuzz TARGET INPUTS LENGTH: an input that fails is kept, and build/fuzz/TARGET FILE runs it again.
fuzz() {
	local program=$PWD/build/fuzz/$1 bound=(-runs="$2" -max_len="$3") log=$scratch/log

	[ -z "${FUZZ_SECONDS-}" ] || bound=(-max_total_time="$FUZZ_SECONDS" -max_len=$((4 * $3)))
	mkdir -p "$found"
	if (cd "$scratch" && "$program" "${bound[@]}" -seed="${FUZZ_SEED:-1}" -len_control=0 \
		-timeout=600 -report_slow_units=600 -artifact_prefix="$found/$1-") >"$log" 2>&1 &&
		grep -q 'deep_inputs: [1-9]' "$log"; then
		echo "ok - $1: $(grep -oE '^#[0-9]+\s+DONE +cov: [0-9]+ ft: [0-9]+|deep_inputs.*' "$log" | xargs)"
	else
		echo "not ok - $1"
		grep -v '^#' "$log" | tail -n 60 | cut -c 1-200 | sed 's/^/# /'
	fi
}

suite_net_data() { fuzz net_data 20000 512; }
suite_net_reports() { fuzz net_reports 10000 512; }
suite_board_replies() { fuzz board_replies 10000 256; }
suite_identify() { fuzz identify 50000 256; }
suite_requests() { fuzz requests 100000 64; }
suite_cc_trace() { fuzz cc_trace 5000 256; }
suite_board_model() { fuzz board_model 2000 64; }
suite_text() { fuzz text 50000 12; }
suite_pmu() { fuzz pmu 5000 12; }
suite_configuration() { fuzz configuration 20000 24; }
