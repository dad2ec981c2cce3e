# shellcheck shell=bash
# Each layout of DRAM counters needs a guest with its own CPU. The tests are in tests/guest/cpus/.

# boot NAME CPU [OPTION...]: runs the tests with NAME in their name. CPU is added to QEMU's -cpu.
boot() {
	tools/vm --no-load --qemu "$(memory_controller | sed "s/model=94/$2/")" "${@:3}" -- \
		tests/harness/scenario run tests/guest/cpus/layouts.sh "$1"
}

# The guest's clock leaps over idle time, so that 275 s take a few.
suite_skylake() { boot skylake model=0x5e --count-instructions --qemu '-icount sleep=off'; }
suite_tiger_lake() { boot tiger_lake model=0x8c,-hypervisor; }
suite_alder_lake() { boot alder_lake model=0x97; }
suite_meteor_lake() { boot meteor_lake model=0xaa; }
suite_ice_lake() { boot ice_lake model=0x6a --qemu '-smp 2,sockets=2 -device pci-testdev,addr=0x18'; }
suite_snow_ridge() { boot snow_ridge model=0x86; }
