# shellcheck shell=bash disable=SC2154
# The model of the channel's protocol holds, and needs each of its barriers.

model=$PWD/tests/check/am_model.pml

# verify [-DOMIT=BARRIER]: prints the verifier's report.
verify() (
	cd "$scratch" || exit
	spin "$@" -a "$model"
	cc -w -DSAFETY -DCOLLAPSE -o pan pan.c
	./pan -n
)

test_the_protocol_holds_under_weak_ordering() {
	local report

	report=$(verify)
	contains "$report" 'errors: 0'
	[[ $report != *'depth too small'* && $report != *'not completed'* ]]
}

test_the_protocol_fails_without_any_one_barrier() {
	local barrier barriers

	barriers=$(grep -oP '^#define \K\w+_(RELEASE|ACQUIRE|FENCE)\b' "$model")
	contains "$barriers" SENDER_FENCE
	for barrier in $barriers; do
		contains "$barrier: $(verify "-DOMIT=$barrier")" 'assertion violated [(v]|invalid end state \(at'
	done
}
