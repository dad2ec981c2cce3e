/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A directed graph on a drive, in compressed sparse rows: this header; then for
 * each vertex, and one more, the 64-bit index of its first edge; then for each
 * edge the 32-bit vertex that it leads to.
 */
#ifndef BFS_GRAPH_H
#define BFS_GRAPH_H

#include <stdint.h>

#define GRAPH_MAGIC 0x3153464259415752ULL /* "RWAYBFS1" */

struct graph_header {
	uint64_t magic;
	uint64_t vertices; /* below UINT32_MAX */
	uint64_t edges;
};

#endif
