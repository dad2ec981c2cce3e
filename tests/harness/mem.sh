# shellcheck shell=bash
# For the scenarios that test DRAM meters, in the guest.

# reload [PARAMETER...]
# shellcheck disable=SC2120
reload() {
	[ ! -d /sys/module/ringway ] || rmmod ringway
	insmod "$RINGWAY_MODULE" "$@"
	chmod 666 /dev/ringway
}

# load_stand_in NAME [PARAMETER...]: a module of tests/modules/.
load_stand_in() {
	insmod "${RINGWAY_MODULE%/*}/tests/modules/$1.ko" "${@:2}"
}

# totals [WRAPPER...]: prints the bytes read and written.
totals() {
	# An ordinary user's figures may be this old.
	[ $# = 0 ] || sleep 0.05
	"$@" ringway mem --totals --csv | sed -nE '2s/^([0-9]+),([0-9]+),.*/\1 \2/p'
}

# totals_by PART: prints a word for each, such as SOCKET,CONTROLLER,READ,WRITTEN.
totals_by() {
	ringway mem --totals --by "$1" --csv | sed -E '1d; s/,(true|false).*//' | xargs
}

status_of() {
	"$@" && echo 0 || echo $?
}

# A suspend then stops short of the devices, since the guest's file system would not survive.
prepare_to_suspend() {
	echo freezer >/sys/power/pm_test
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
}
