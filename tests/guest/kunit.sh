# shellcheck shell=bash
# The KUnit suites of tests/kunit/.

kernels() { echo debug; }

suite_kunit() {
	insmod build/guest/debug/ringway_kunit.ko
	# The unindented lines sum up the indented ones.
	grep -h '^ ' /sys/kernel/debug/kunit/ringway*/results
	rmmod ringway_kunit
}
