# shellcheck shell=bash
# A million reads on one shared queue, dma-bufs without an IOMMU, and the search example.
declare scratch

kernels() {
	echo 6.12
}

machine() {
	drive 18 8M
	drive 19 8M
	scattered_memory
}

set_up() {
	rmmod nvme
	chmod 666 /dev/ringway
	load_scattered
	ringway nvme claim 00:18.0 --write
	ringway nvme claim 00:19.0 --write
}

suite_a_million_reads() {
	# On one CPU, which leaves the emulator a core. nvme_shared.sh runs the same test on two.
	READS=1000000 ONLY_TEST=many_threads taskset 1 nvme_crowd
}

suite_dmabufs() {
	nvme_dmabuf
	EXPORTER=udmabuf ONLY_TEST=both_ways nvme_dmabuf
}

suite_homes() {
	nvme_homes
}

test_the_search_agrees_with_awk() {
	awk 'BEGIN { srand(1); print "# random\r\n"; for (i = 0; i < 9000; i++) print int(rand() * 3000), int(rand() * 3000) }' \
		>"$scratch/edges"
	awk '/^[0-9]/ { out[$1] = out[$1] " " $2 }
		END {
			order[found = 1] = 7; level[7] = 0
			for (at = 1; at <= found; at++) {
				count[level[order[at]]]++
				for (n = split(out[order[at]], targets); n; n--)
					if (!(targets[n] in level)) {
						level[targets[n]] = level[order[at]] + 1
						order[++found] = targets[n]
					}
			}
			for (i = 0; i in count; i++) print i, count[i]
			exit found < 2000
		}' "$scratch/edges" >"$scratch/expected"

	bfs_pack <"$scratch/edges" | ringway nvme write 00:18.0
	bfs 7 00:18.0 | diff - "$scratch/expected"
	refused 'holds no whole graph' bfs 7 00:18.0 00:19.0
	bfs_pack <"$scratch/edges" | ringway nvme write 00:19.0
	bfs 7 00:18.0 00:19.0 | diff - "$scratch/expected"
}

test_the_search_names_bad_input() {
	refused 'line 2 is not two' bfs_pack <<<$'0 1\n1 -2'
	bfs_pack <<<'0 1' | ringway nvme write 00:18.0
	refused 'not a vertex below 2' bfs 2 00:18.0
	printf '\377' | ringway nvme write 00:18.0 --offset 48
	refused 'damaged' bfs 0 00:18.0
}
