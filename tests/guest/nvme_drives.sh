# shellcheck shell=bash
# Unusual controllers and namespaces, behind an IOMMU.

namespace() {
	image "ns$1" "$2"
	echo "-device nvme-ns,drive=ns$1,nsid=$1${3:+,$3}"
}

blocks_of() {
	echo "logical_block_size=$1,physical_block_size=$1"
}

kernels() { echo 6.1; }

machine() {
	echo '-device intel-iommu'
	drive 18 16M max_ioqpairs=1024,msix_qsize=2
	drive 19 16M mdts=1,max_ioqpairs=1,msix_qsize=1,use-intel-id=on
	echo '-device nvme,serial=many,mdts=0,addr=0x1a'
	namespace 7 16M "$(blocks_of 4096)"
	namespace 20 8M ms=8
	namespace 21 8M ms=8,mset=1
	namespace 22 8M ms=8,pi=1
	namespace 23 8M zoned=on,zoned.zone_size=1M
	namespace 200 16M "$(blocks_of 65536)"
	namespace 256 3T
}

set_up() {
	equal "$(</sys/bus/pci/devices/0000:00:18.0/iommu_group/type)" DMA-FQ
	ringway nvme claim 00:18.0 --write
	ringway nvme claim 00:19.0 --write
	ringway nvme claim 00:1a.0 --write
}

test_namespaces_are_listed() {
	equal "$(ringway nvme list --json | jq -c 'map(.queues), (.[2].namespaces | map([.nsid, .block_size // .unsupported]))' | xargs)" \
		'[1024,1,64] [[7,4096],[20,separate metadata],[21,interleaved metadata],[22,protection information],[23,the zoned command set],[200,65536],[256,512]]'
}

test_unusable_formats_are_refused_by_name() {
	refused 'namespace 20 has separate metadata' ringway nvme read 00:1a.0 --ns 20
	refused 'namespace 23 has the zoned command set' ringway nvme write 00:1a.0 --ns 23 </dev/null
	refused 'not supported' ringway nvme grant 00:1a.0 --user 1 --ns 22
}

test_namespaces_are_separate_and_the_lowest_is_the_default() {
	printf seven | ringway nvme write 00:1a.0
	printf 'far out' | ringway nvme write 00:1a.0 --ns 256 --offset 2T
	equal "$(ringway nvme read 00:1a.0 --ns 7 --length 5)" seven
	equal "$(ringway nvme read 00:1a.0 --ns 256 --offset 2T --length 7 --direct)" 'far out'
	equal "$(ringway nvme read 00:1a.0 --ns 256 --length 5 | tr '\0' 0)" 00000

	chmod 666 /dev/ringway
	ringway nvme grant 00:1a.0 --user 1000 --ns 7
	refused 'no grant to read namespace 256' as_user 1000 ringway nvme read 00:1a.0 --ns 256
}

suite_no_transfer_limit() {
	DRIVE=00:1a.0 NSID=256 nvme_data
}

suite_small_transfer_limit_and_one_queue() {
	DRIVE=00:19.0 ONLY_TEST=random nvme_data
}

suite_large_blocks() {
	DRIVE=00:1a.0 NSID=7 ONLY_TEST=block nvme_data
	DRIVE=00:1a.0 NSID=200 nvme_data
}

suite_queue_counts() {
	export ONLY_TEST=running_out
	DRIVE=00:19.0 QUEUES=1 nvme_queue
	DRIVE=00:18.0 QUEUES=1024 nvme_queue
}
