# shellcheck shell=bash
# What the manual's shell examples take for granted, and a guest lacks.

# The guest has what these would install and build. tests/check/library.sh does it for real.
make() { :; }
pkg-config() { :; }
cc() { ln -s "build/examples/$(basename "$2" .c)" a.out; }
modprobe() { [ -d "/sys/module/$1" ]; }

is_listening() {
	[[ $(</proc/net/udp) == *": 0100007F:$(printf %04X "${1#*:}") "* ]]
}

sudo() {
	# A person would not add a board before its emulator has started.
	until [ "${*:2:2}" != 'fpga add' ] || is_listening "$4"; do
		sleep 0.1
	done
	if declare -F "$1" >/dev/null; then
		"$@"
	else
		/tmp/setuid-setpriv --reuid 0 --regid 0 --clear-groups "$@"
	fi
}
