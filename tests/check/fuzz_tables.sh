# shellcheck shell=bash
# The guest's fuzzer keeps up with uapi/, and each libFuzzer target is run.

# names PATTERN FILE...: what the pattern's group matches.
names() {
	sed -nE "s/.*$1.*/\1/p" "${@:2}" | sort -u
}

# same_names LIST LIST
same_names() {
	[ -n "$1" ] || fail 'no names were found'
	diff <(echo "$1") <(echo "$2")
}

test_every_ioctl_is_fuzzed() {
	same_names "$(names '#define (\w+)\s+RINGWAY_IOCTL\(' uapi/linux/*.h)" \
		"$(names '\bCALL\((RINGWAY_\w+)' tests/fuzz/calls/*.c)"
}

test_every_netlink_command_is_fuzzed() {
	same_names "$(names '\t(RINGWAY_CMD_\w+),' uapi/linux/ringway_netlink.h | grep -v UNSPEC)" \
		"$(names '\((RINGWAY_CMD_\w+),' tests/fuzz/calls/netlink.c)"
}

test_every_parser_target_is_run() {
	same_names "$(basename -s .c tests/fuzz/parsers/*.c | sort)" \
		"$(names '\{ fuzz (\w+)' tests/check/fuzz_parsers.sh)"
}
