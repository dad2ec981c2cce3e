#!/bin/bash
# The DRAM meter benchmark. docs/performance.md has the method.
set -euo pipefail

if [ $# = 0 ]; then
	exec tools/vm --count-instructions --no-load \
		--qemu "$(sed 's/^-cpu max/&,-erms/' tools/guest/fake-imc.qemu)" -- "$0" counted
fi

fake-imc plant
insmod "$RINGWAY_MODULE"
insmod "${RINGWAY_MODULE%/*}/tests/modules/fake_uncore.ko" units=1
# Let the work of booting settle.
sleep 1

snapshot=$(build/tests/bench/mem snapshot)
sample=$(build/tests/bench/mem sample)
perf=$(build/tests/bench/mem perf)
group=$(build/tests/bench/mem perf-group)
printf '%s\t%s\t%s\t%s\tinstructions\tcounted\n' \
	snapshot-read "$snapshot" "$perf" perf-read \
	fresh-sample "$sample" "$perf" perf-read \
	fresh-sample-group "$sample" "$group" perf-group-read
