/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Jobs for FPGA boards on the network. Boards are added and listed through
 * <linux/ringway_netlink.h>, and every context can use them.
 *
 * A job ring has a ring of requests and a ring of completions. Their positions
 * count up for ever, modulo 2^32; an entry's index is its position modulo @entries.
 *
 *	Submit: write requests from position sq_tail on, store-release the new
 *	sq_tail, and call RINGWAY_JOBS_SUBMIT. The module takes a request only
 *	while fewer than @entries lie between cq_head and it, and gives each that
 *	it takes exactly one completion.
 *
 *	Reap: load-acquire cq_tail, read the completions before it, and
 *	store-release the new cq_head. A job's reply is in its buffer by then. The
 *	buffer is written once, and only if the job succeeds.
 *
 *	Wait: poll() says readable while at least cq_wanted completions, and at
 *	least one, are unreaped.
 */
#ifndef _UAPI_LINUX_RINGWAY_FPGA_H
#define _UAPI_LINUX_RINGWAY_FPGA_H

#include <linux/ringway.h>

#define RINGWAY_FPGA_PORT	  1234
#define RINGWAY_FPGA_MAX_BOARDS	  64
#define RINGWAY_FPGA_MAX_MODULES  16 /* on one board */
#define RINGWAY_FPGA_MAX_WORDS	  262144 /* in a request or a reply */
#define RINGWAY_FPGA_MAX_PADDING  100
#define RINGWAY_FPGA_NAME_SIZE	  256
#define RINGWAY_FPGA_MIN_RATE	  1000000ULL
#define RINGWAY_FPGA_DEFAULT_RATE 100000000ULL
#define RINGWAY_FPGA_MAX_RATE	  10000000000ULL

/**
 * struct ringway_fpga_module - a function of a board
 * @id: not 0. It has the same lengths on every board.
 * @request_words: the payload of a request, in 32-bit words
 * @reply_words: that of a reply
 * @padding_words: zeros to send after a request, for a module that reads past it
 * @name: letters, digits and "_.-", ended by a zero byte; may be empty
 */
struct ringway_fpga_module {
	__u32 id;
	__u32 request_words;
	__u32 reply_words;
	__u32 padding_words;
	char name[32];
};

#define RINGWAY_FPGA_DUMMY	 0xF218E0A2U
#define RINGWAY_FPGA_DUMMY_BIG	 0x2CB31E7CU
#define RINGWAY_FPGA_CONV2D_5X5	 0x4CD2E19CU
#define RINGWAY_FPGA_CONV2D_2X11 0x9323EB24U

/* Initialises an array of the modules that are built in. */
#define RINGWAY_FPGA_KNOWN_MODULES                                                     \
	{                                                                              \
		{ RINGWAY_FPGA_DUMMY, 4, 4, 0, "dummy" },                              \
			{ RINGWAY_FPGA_DUMMY_BIG, 1024, 1024, 0, "dummyBig" },         \
			{ RINGWAY_FPGA_CONV2D_5X5, 52009, 51984, 0, "conv2D_5x5" },    \
			{ RINGWAY_FPGA_CONV2D_2X11, 50176, 50176, 80, "conv2D_2x11" }, \
	}

/* How many runs must agree on a job whose request takes several datagrams. */
enum ringway_fpga_runs {
	RINGWAY_FPGA_RUNS_AUTO, /* two while the route to the board has a gateway */
	RINGWAY_FPGA_RUNS_ONE,
	RINGWAY_FPGA_RUNS_TWO,
};

/**
 * struct ringway_fpga_counters - what a board has done since it was added. It grows at the end.
 * @jobs: completed with a reply
 * @runs: requests sent, first or not
 * @failed_runs: those that gave no verified reply
 * @disagreements: verified replies that differed from the run before
 * @timeouts: waits for a reply or a probe that ran out, while the board was up
 * @outages: times that it went down
 * @probes: tests of whether it is there and between jobs
 * @filler_words: sent to restore its framing
 * @error_words: that it sent, other than those that the driver asked for
 * @sent_datagrams: to the board
 * @sent_bytes: their UDP payload
 * @send_errors: attempts put off for lack of a route, ARP or memory, or by a stalled interface
 * @received_datagrams: from the board
 * @received_bytes: their UDP payload
 * @gaps: runs of its datagrams that never came
 * @early_datagrams: that came before an earlier one
 * @stale_datagrams: that came twice, or too late
 * @foreign_datagrams: that came from another address, or were too long
 */
struct ringway_fpga_counters {
	__aligned_u64 jobs;
	__aligned_u64 runs;
	__aligned_u64 failed_runs;
	__aligned_u64 disagreements;
	__aligned_u64 timeouts;
	__aligned_u64 outages;
	__aligned_u64 probes;
	__aligned_u64 filler_words;
	__aligned_u64 error_words;
	__aligned_u64 sent_datagrams;
	__aligned_u64 sent_bytes;
	__aligned_u64 send_errors;
	__aligned_u64 received_datagrams;
	__aligned_u64 received_bytes;
	__aligned_u64 gaps;
	__aligned_u64 early_datagrams;
	__aligned_u64 stale_datagrams;
	__aligned_u64 foreign_datagrams;
};

#define RINGWAY_JOBS_MAX_DEPTH 262144
#define RINGWAY_JOBS_MAX_RINGS 64 /* made by one process */
#define RINGWAY_JOBS_MAX_WORDS (64U << 20) /* in the requests of a ring's unfinished jobs */

/* How long a job without a deadline waits once all of its boards are down. */
#define RINGWAY_JOB_PATIENCE_SECONDS 10

/* Send the request at most once. If the job then fails, it may or may not have run. */
#define RINGWAY_JOB_NO_RETRY (1U << 0)

/**
 * struct ringway_job_request - an entry of the request ring
 * @tag: comes back in the completion
 * @request_offset: where in its buffer the request is, in bytes. Its words are
 *                  in host order, and are read once, during the submit.
 * @reply_offset: the same for the reply, which may overlap the request
 * @request_buffer: a buffer's id
 * @reply_buffer: the same
 * @module: a module's id
 * @request_words: the module's, as a check
 * @reply_words: the same
 * @board: a board's id, or 0 for whichever will finish the job soonest
 * @timeout_ms: the deadline, counted from the submit; 0 for none
 * @flags: RINGWAY_JOB_*
 */
struct ringway_job_request {
	__aligned_u64 tag;
	__aligned_u64 request_offset;
	__aligned_u64 reply_offset;
	__u32 request_buffer;
	__u32 reply_buffer;
	__u32 module;
	__u32 request_words;
	__u32 reply_words;
	__u32 board;
	__u32 timeout_ms;
	__u32 flags;
};

/**
 * struct ringway_job_completion - an entry of the completion ring
 * @tag: the request's
 * @error: 0, or minus one of these.
 *         EINVAL: unknown flags, or lengths that are not the module's.
 *         ENOENT: no such buffer. ERANGE: the words overrun a buffer.
 *         EMEDIUMTYPE: a buffer is a dma-buf.
 *         ENOBUFS: over RINGWAY_JOBS_MAX_WORDS. ENOMEM: no memory for the request.
 *         ENODEV: no such board. ENOEXEC: no board has the module.
 *         EOPNOTSUPP: the job may not be retried, and its boards need two runs.
 *         EHOSTDOWN: its boards are down. EIO: no run gave a verified reply.
 *         ETIMEDOUT: the deadline passed. ECANCELED: it was cancelled.
 * @board: the id of the board that it was last sent to, or 0
 * @runs: how often it was sent
 * @request_words: the request's
 */
struct ringway_job_completion {
	__aligned_u64 tag;
	__s32 error;
	__u32 board;
	__u32 runs;
	__u32 request_words;
};

/**
 * struct ringway_jobs_control - the words that the process writes
 * @sq_tail: the position after the last request
 * @cq_head: that of the first completion not yet reaped
 * @cq_wanted: how many completions make the file readable
 */
struct ringway_jobs_control {
	__u32 sq_tail;
	__u32 cq_head;
	__u32 cq_wanted;
};

/**
 * struct ringway_jobs_status - the words that the module writes
 * @sq_head: the position of the first request not yet taken
 * @cq_tail: that after the last completion
 * @waiting: how many jobs wait for a board
 * @running: how many are on one
 */
struct ringway_jobs_status {
	__u32 sq_head;
	__u32 cq_tail;
	__u32 waiting;
	__u32 running;
};

/* In each region, the ring starts this far after the control or status words. */
#define RINGWAY_JOBS_RING_OFFSET 128

/**
 * struct ringway_ioc_jobs_create - RINGWAY_JOBS_CREATE, on a context; returns a job ring
 * @header: no flags
 * @depth: how many jobs at a time, 1 to RINGWAY_JOBS_MAX_DEPTH
 * @entries: out: the length of each ring, a power of two that is at least @depth
 * @submission: out: struct ringway_jobs_control and the requests; writable
 * @completion: out: struct ringway_jobs_status and the completions; read-only
 *
 * Closing the file cancels its jobs. EMFILE: over RINGWAY_JOBS_MAX_RINGS.
 */
struct ringway_ioc_jobs_create {
	struct ringway_ioc_header header;
	__u32 depth;
	__u32 entries;
	struct ringway_region submission;
	struct ringway_region completion;
};

#define RINGWAY_JOBS_CREATE RINGWAY_IOCTL(0x40)

/* On a job ring, without an argument. Takes the new requests. */
#define RINGWAY_JOBS_SUBMIT RINGWAY_IOCTL(0x41)

#define RINGWAY_JOBS_CANCEL_ALL (1U << 0)

/**
 * struct ringway_ioc_jobs_cancel - RINGWAY_JOBS_CANCEL, on a job ring
 * @header: with RINGWAY_JOBS_CANCEL_ALL, @tag is ignored
 * @tag: each unfinished job with this tag completes with ECANCELED before the call returns
 * @cancelled: out: how many did
 * @reserved: zero
 */
struct ringway_ioc_jobs_cancel {
	struct ringway_ioc_header header;
	__aligned_u64 tag;
	__u32 cancelled;
	__u32 reserved;
};

#define RINGWAY_JOBS_CANCEL RINGWAY_IOCTL(0x42)

#endif
