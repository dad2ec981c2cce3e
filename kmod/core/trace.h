/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The tracepoints, which docs/tracing.md describes. They take plain numbers, so
 * that the core depends on no subsystem and no event shows a key or a payload.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ringway

#if !defined(RINGWAY_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RINGWAY_CORE_TRACE_H

#include <linux/ringway.h>
#include <linux/tracepoint.h>

/* clang-format off */

TRACE_EVENT(ringway_ioctl,
	TP_PROTO(u32 command, int result, const char *reason),
	TP_ARGS(command, result, reason),
	TP_STRUCT__entry(
		__field(u32, command)
		__field(int, result)
		__array(char, reason, RINGWAY_REASON_SIZE)
	),
	TP_fast_assign(
		__entry->command = command;
		__entry->result = result;
		strscpy_pad(__entry->reason, reason, RINGWAY_REASON_SIZE);
	),
	TP_printk("command=%#x result=%d %s",
		  __entry->command, __entry->result, __entry->reason)
);

TRACE_EVENT(ringway_nvme_submit,
	TP_PROTO(u64 pci, u32 queue, u32 count, int error),
	TP_ARGS(pci, queue, count, error),
	TP_STRUCT__entry(
		__field(u64, pci)
		__field(u32, queue)
		__field(u32, count)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->pci = pci;
		__entry->queue = queue;
		__entry->count = count;
		__entry->error = error;
	),
	TP_printk("pci=%04llx:%02llx:%02llx.%llx queue=%u count=%u error=%d",
		  __entry->pci >> 16, __entry->pci >> 8 & 0xff, __entry->pci >> 3 & 0x1f,
		  __entry->pci & 7, __entry->queue, __entry->count, __entry->error)
);

TRACE_EVENT(ringway_nvme_stop,
	TP_PROTO(u64 pci, u32 state, int error),
	TP_ARGS(pci, state, error),
	TP_STRUCT__entry(
		__field(u64, pci)
		__field(u32, state)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->pci = pci;
		__entry->state = state;
		__entry->error = error;
	),
	TP_printk("pci=%04llx:%02llx:%02llx.%llx state=%u error=%d",
		  __entry->pci >> 16, __entry->pci >> 8 & 0xff, __entry->pci >> 3 & 0x1f,
		  __entry->pci & 7, __entry->state, __entry->error)
);

TRACE_EVENT(ringway_nvme_restart,
	TP_PROTO(u64 pci, int error),
	TP_ARGS(pci, error),
	TP_STRUCT__entry(
		__field(u64, pci)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->pci = pci;
		__entry->error = error;
	),
	TP_printk("pci=%04llx:%02llx:%02llx.%llx error=%d",
		  __entry->pci >> 16, __entry->pci >> 8 & 0xff, __entry->pci >> 3 & 0x1f,
		  __entry->pci & 7, __entry->error)
);

DECLARE_EVENT_CLASS(ringway_am_rank,
	TP_PROTO(u32 rank, u32 size),
	TP_ARGS(rank, size),
	TP_STRUCT__entry(
		__field(u32, rank)
		__field(u32, size)
	),
	TP_fast_assign(
		__entry->rank = rank;
		__entry->size = size;
	),
	TP_printk("rank=%u size=%u",
		  __entry->rank, __entry->size)
);

DEFINE_EVENT(ringway_am_rank, ringway_am_join, TP_PROTO(u32 rank, u32 size), TP_ARGS(rank, size));
DEFINE_EVENT(ringway_am_rank, ringway_am_wake, TP_PROTO(u32 rank, u32 size), TP_ARGS(rank, size));
DEFINE_EVENT(ringway_am_rank, ringway_am_depart, TP_PROTO(u32 rank, u32 size), TP_ARGS(rank, size));

TRACE_EVENT(ringway_net_send,
	TP_PROTO(u32 rank, u32 peer, u64 offset, u32 bytes, bool resend),
	TP_ARGS(rank, peer, offset, bytes, resend),
	TP_STRUCT__entry(
		__field(u32, rank)
		__field(u32, peer)
		__field(u64, offset)
		__field(u32, bytes)
		__field(bool, resend)
	),
	TP_fast_assign(
		__entry->rank = rank;
		__entry->peer = peer;
		__entry->offset = offset;
		__entry->bytes = bytes;
		__entry->resend = resend;
	),
	TP_printk("rank=%u peer=%u offset=%llu bytes=%u resend=%d",
		  __entry->rank, __entry->peer, __entry->offset, __entry->bytes, __entry->resend)
);

TRACE_EVENT(ringway_net_receive,
	TP_PROTO(u32 rank, u32 peer, u32 bytes),
	TP_ARGS(rank, peer, bytes),
	TP_STRUCT__entry(
		__field(u32, rank)
		__field(u32, peer)
		__field(u32, bytes)
	),
	TP_fast_assign(
		__entry->rank = rank;
		__entry->peer = peer;
		__entry->bytes = bytes;
	),
	TP_printk("rank=%u peer=%u bytes=%u",
		  __entry->rank, __entry->peer, __entry->bytes)
);

TRACE_EVENT(ringway_net_report,
	TP_PROTO(u32 rank, u32 peer, u64 delivered, u64 rtt_ns, u64 rate),
	TP_ARGS(rank, peer, delivered, rtt_ns, rate),
	TP_STRUCT__entry(
		__field(u32, rank)
		__field(u32, peer)
		__field(u64, delivered)
		__field(u64, rtt_ns)
		__field(u64, rate)
	),
	TP_fast_assign(
		__entry->rank = rank;
		__entry->peer = peer;
		__entry->delivered = delivered;
		__entry->rtt_ns = rtt_ns;
		__entry->rate = rate;
	),
	TP_printk("rank=%u peer=%u delivered=%llu rtt_ns=%llu rate=%llu",
		  __entry->rank, __entry->peer, __entry->delivered, __entry->rtt_ns, __entry->rate)
);

TRACE_EVENT(ringway_net_state,
	TP_PROTO(u32 rank, u32 peer, u32 state),
	TP_ARGS(rank, peer, state),
	TP_STRUCT__entry(
		__field(u32, rank)
		__field(u32, peer)
		__field(u32, state)
	),
	TP_fast_assign(
		__entry->rank = rank;
		__entry->peer = peer;
		__entry->state = state;
	),
	TP_printk("rank=%u peer=%u state=%u",
		  __entry->rank, __entry->peer, __entry->state)
);

DECLARE_EVENT_CLASS(ringway_fpga_job,
	TP_PROTO(u64 tag, u32 board, u32 runs, int error),
	TP_ARGS(tag, board, runs, error),
	TP_STRUCT__entry(
		__field(u64, tag)
		__field(u32, board)
		__field(u32, runs)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->tag = tag;
		__entry->board = board;
		__entry->runs = runs;
		__entry->error = error;
	),
	TP_printk("tag=%llu board=%u runs=%u error=%d",
		  __entry->tag, __entry->board, __entry->runs, __entry->error)
);

DEFINE_EVENT(ringway_fpga_job, ringway_fpga_retry,
	TP_PROTO(u64 tag, u32 board, u32 runs, int error),
	TP_ARGS(tag, board, runs, error)
);

DEFINE_EVENT(ringway_fpga_job, ringway_fpga_complete,
	TP_PROTO(u64 tag, u32 board, u32 runs, int error),
	TP_ARGS(tag, board, runs, error)
);

TRACE_EVENT(ringway_fpga_board,
	TP_PROTO(u32 board, bool up),
	TP_ARGS(board, up),
	TP_STRUCT__entry(
		__field(u32, board)
		__field(bool, up)
	),
	TP_fast_assign(
		__entry->board = board;
		__entry->up = up;
	),
	TP_printk("board=%u up=%d",
		  __entry->board, __entry->up)
);

TRACE_EVENT(ringway_mem_snapshot,
	TP_PROTO(u64 read_bytes, u64 write_bytes, u32 gaps),
	TP_ARGS(read_bytes, write_bytes, gaps),
	TP_STRUCT__entry(
		__field(u64, read_bytes)
		__field(u64, write_bytes)
		__field(u32, gaps)
	),
	TP_fast_assign(
		__entry->read_bytes = read_bytes;
		__entry->write_bytes = write_bytes;
		__entry->gaps = gaps;
	),
	TP_printk("read_bytes=%llu write_bytes=%llu gaps=%u",
		  __entry->read_bytes, __entry->write_bytes, __entry->gaps)
);

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
