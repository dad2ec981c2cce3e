/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The driver's link and the emulator's board, joined by a faulty network in virtual time. */
#ifndef RINGWAY_TESTS_FPGA_WIRE_H
#define RINGWAY_TESTS_FPGA_WIRE_H

#include <stdlib.h>

#include "harness.h"

#include "fpga/link.c"
#include "fpga/modules.c"
#include "fpga/packer.c"
#include "fpga/parser.c"
#include "fpga/replies.c"
#include "fpga/sequence.c"

#include "board_model.h"

#define MS	      ((u64)NSEC_PER_MSEC)
#define MAX_JOBS      20000
#define MAX_DATAGRAMS 2048

#define SMALL (&ringway_known_modules.list[0])
#define BIG   (&ringway_known_modules.list[1])
#define CONV  (&ringway_known_modules.list[2])

struct job {
	struct ringway_work work;
	u32 *request;
	u32 *reply; /* once it has one */
	u32 runs;
	u32 refusals;
};

struct datagram {
	u64 arrival;
	bool is_reply;
	u16 number;
	u32 length;
	u8 data[BOARD_DATAGRAM_BYTES];
};

static struct {
	/* Sees each datagram, and may delay it. Returns how many copies arrive. */
	int (*fault)(struct datagram *datagram);
	u64 (*timer_delay)(void);
	u64 latency;
	uint64_t seed;

	u64 now;
	u64 timer;
	struct ringway_link link;
	u32 stage[52000];
	struct board_model board;
	u16 requests; /* these two number the datagrams */
	u16 replies;
	struct datagram datagrams[MAX_DATAGRAMS];
	u32 datagram_count;

	struct job jobs[MAX_JOBS];
	u32 job_count;
	u32 done;
	struct job *waiting[MAX_JOBS];
	u32 head;
	u32 tail;
} wire;

static u64 random_below(u64 limit)
{
	return next_random(&wire.seed) % limit;
}

static void randomize(void *memory, size_t size)
{
	while (size--)
		((u8 *)memory)[size] = random_below(256);
}

static void settle(struct ringway_link *link, struct ringway_work *work,
		   enum ringway_outcome outcome)
{
	struct job *job = container_of(work, struct job, work);

	if (job->reply)
		ck_abort_msg("a job was settled after its end");
	job->refusals += outcome == RINGWAY_RUN_REFUSED;
	if (outcome != RINGWAY_RUN_VERIFIED) {
		wire.waiting[wire.tail++ % MAX_JOBS] = job;
		return;
	}
	job->reply = memcpy(malloc(4 * work->module->reply_words), wire.stage,
			    4 * work->module->reply_words);
	wire.done++;
}

/* Its request is random, and may be changed until the wire runs. */
static struct job *add_job(const struct ringway_fpga_module *module)
{
	struct job *job = &wire.jobs[wire.job_count++];

	job->work.module = module;
	job->request = malloc(4 * module->request_words);
	randomize(job->request, 4 * module->request_words);
	wire.waiting[wire.tail++ % MAX_JOBS] = job;
	wire.timer = wire.now;
	return job;
}

static void transmit(struct datagram *datagram)
{
	datagram->arrival = wire.now + wire.latency;
	for (int copies = wire.fault ? wire.fault(datagram) : 1; copies; copies--) {
		if (wire.datagram_count == MAX_DATAGRAMS)
			ck_abort_msg("too many datagrams are on their way");
		wire.datagrams[wire.datagram_count++] = *datagram;
	}
}

static bool start_job(struct job *job)
{
	u32 words = job->work.module->request_words;

	if (!job->work.request) {
		__be32 *copy = malloc(4 * words);

		job->work.sum = ringway_request_encode(copy, job->request, words);
		job->work.request = copy;
	}
	if (!ringway_link_add(&wire.link, &job->work))
		return false;
	job->runs++;
	return true;
}

static void run_timer(void)
{
	struct ringway_link *link = &wire.link;
	__be32 words[RINGWAY_REQUEST_DATAGRAM_WORDS];
	struct datagram datagram = {};

	ringway_link_tick(link, wire.now);
	wire.timer = link->next_send;
	if (wire.now < link->next_send)
		return;

	ringway_link_begin(link, words);
	while (ringway_link_is_open(link) && wire.head != wire.tail &&
	       start_job(wire.waiting[wire.head % MAX_JOBS]))
		wire.head++;
	datagram.length = ringway_link_length(link);
	if (!datagram.length) {
		wire.timer = ringway_link_next_event(link);
		if (wire.timer <= wire.now || wire.timer == U64_MAX)
			ck_abort_msg("the link would spin, or never wake");
		return;
	}
	memcpy(datagram.data, words, datagram.length);
	datagram.number = wire.requests++;
	transmit(&datagram);
	ringway_link_sent(link, wire.now);
	wire.timer = link->next_send + (wire.timer_delay ? wire.timer_delay() : 0);
}

static void arrive(struct datagram *datagram)
{
	if (datagram->is_reply) {
		ringway_link_receive(&wire.link, datagram->number, datagram->data, datagram->length,
				     wire.now);
		if (!wire.timer_delay || wire.timer > wire.now + MS)
			wire.timer = min(wire.timer, max(wire.now, wire.link.next_send));
	} else {
		board_model_receive(&wire.board, datagram->data, datagram->length, wire.now);
	}
	memmove(datagram, datagram + 1,
		(&wire.datagrams[--wire.datagram_count] - datagram) * sizeof(*datagram));
}

static void step(void)
{
	u64 board_time = board_model_next_send(&wire.board);
	struct datagram *first = NULL;

	for (u32 i = 0; i < wire.datagram_count; i++)
		if (!first || wire.datagrams[i].arrival < first->arrival)
			first = &wire.datagrams[i];

	if (first && first->arrival <= min(wire.timer, board_time)) {
		wire.now = max(wire.now, first->arrival);
		arrive(first);
	} else if (board_time <= wire.timer) {
		struct datagram datagram = { .is_reply = true, .number = wire.replies++ };

		wire.now = max(wire.now, board_time);
		datagram.length = board_model_send(&wire.board, datagram.data, wire.now);
		transmit(&datagram);
	} else {
		wire.now = max(wire.now, wire.timer);
		run_timer();
	}
}

static void run_for(u64 time)
{
	for (u64 end = wire.now + time; wire.now < end;)
		step();
}

/* Runs all jobs, checks the echoes, and returns how long that took. */
static u64 run_jobs(void)
{
	u64 start = wire.now;

	while (wire.done < wire.job_count) {
		if (wire.now - start > 100000 * MS)
			ck_abort_msg("only %u jobs were done", wire.done);
		step();
	}
	for (u32 i = 0; i < wire.job_count; i++) {
		const struct job *job = &wire.jobs[i];

		if (job->work.module != CONV &&
		    memcmp(job->request, job->reply, 4 * job->work.module->reply_words))
			ck_abort_msg("job %u has a wrong reply", i);
	}
	return wire.now - start;
}

/* A board at 100 Mbit/s with no switch queue, and a link that has found it. */
static void connect_wire(u64 seed)
{
	wire.seed = seed;
	wire.now = 1000 * MS;
	wire.latency = wire.latency ?: MS / 20;
	wire.board.rate = RINGWAY_FPGA_DEFAULT_RATE;
	wire.link.settle = settle;
	wire.link.randomize = randomize;
	wire.link.parser.stage = wire.stage;
	ringway_link_init(&wire.link, wire.board.rate, wire.now);
	while (!wire.link.up)
		step();
	wire.requests = 0;
}

#endif
