// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A board answers some runs, and says what it likes, over a network that does its worst. */
#include "fpga/link.h"

#include "input.h"

#define JOBS	     8
#define MAX_WORDS    600
#define OUTPUT_WORDS 8192
#define DATAGRAMS    8

static struct ringway_link link;
static u32 stage[MAX_WORDS + RINGWAY_STAGE_SPARE_WORDS];
static __be32 request[MAX_WORDS], output[OUTPUT_WORDS];

static struct state {
	u64 time;
	u64 seed;
	struct ringway_fpga_module modules[2];
	struct job {
		struct ringway_work work;
		bool running;
		u32 id;
	} jobs[JOBS];
	u32 verified;

	/* The board: the next flight to answer, its output, and the datagrams cut from that. */
	u32 position;
	u32 written;
	u32 cut;
	u16 number;
	struct datagram {
		u32 start;
		u32 length;
	} datagrams[DATAGRAMS];
	/* It has sent what could be a false reply with the right sum. */
	bool lied;
} now;

/* No two payloads, nor two parts of one, differ by a constant: that would keep the sum. */
static u32 mix(u64 value)
{
	value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
	return (value ^ value >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

static u32 reply_word(u32 id, u32 index)
{
	return mix((u64)id << 32 | index);
}

static void randomize(void *memory, size_t size)
{
	for (size_t i = 0; i < size / 4; i++)
		((u32 *)memory)[i] = mix(++now.seed);
}

static void settle(struct ringway_link *owner, struct ringway_work *work,
		   enum ringway_outcome outcome)
{
	struct job *job = container_of(work, struct job, work);
	u32 sum = job->id + work->module->id, words = work->module->reply_words;

	require(job->running && !work->flight);
	job->running = false;
	if (outcome != RINGWAY_RUN_VERIFIED)
		return;
	for (u32 i = 0; i < words; i++) {
		require(now.lied || link.parser.stage[i] == reply_word(job->id, i));
		sum += link.parser.stage[i];
	}
	require(sum + link.parser.stage[words] == 0);
	now.verified += ringway_module_is_split(work->module);
}

static void start_jobs(u8 wanted, u8 kinds)
{
	for (int i = 0; i < JOBS && ringway_link_is_open(&link); i++) {
		struct job *job = &now.jobs[i];

		if (job->running || !(wanted >> i & 1))
			continue;
		job->work.module = &now.modules[kinds >> i & 1];
		job->work.request = request;
		job->work.avoid_room = job->work.room;
		job->running = ringway_link_add(&link, &job->work);
		if (!job->running)
			return;
		job->id = job->work.flight->id;
	}
}

static void run_timer(void)
{
	__be32 datagram[RINGWAY_REQUEST_DATAGRAM_WORDS];
	u8 wanted = take_number(1), kinds = take_number(1);

	now.time = max(now.time, link.next_send);
	ringway_link_tick(&link, now.time);
	ringway_link_begin(&link, datagram);
	start_jobs(wanted, kinds);
	if (ringway_link_length(&link)) {
		ringway_link_sent(&link, now.time);
		return;
	}
	/* Or the link would spin, or never wake. */
	require(ringway_link_next_event(&link) > now.time);
	require(ringway_link_next_event(&link) != U64_MAX);
}

static u32 emit(u32 word)
{
	if (now.written < OUTPUT_WORDS)
		output[now.written++] = cpu_to_be32(word);
	return word;
}

static void answer_run(void)
{
	const struct ringway_flight *flight;
	u32 sum;

	now.position = max(now.position, link.head) + !take_below(16);
	if (now.position >= link.tail)
		return;
	flight = ringway_link_flight(&link, now.position++);
	emit(RINGWAY_PREAMBLE);
	sum = emit(flight->id) + emit(flight->module);
	for (u32 i = 0; i < flight->reply_words; i++)
		sum += emit(reply_word(flight->id, i));
	emit(take_near(-sum, 1));
	for (u32 i = 0; i < flight->padding_words + flight->guarded; i++)
		emit(RINGWAY_WORD_IDLE);
}

static void answer_probe(void)
{
	for (int bit = RINGWAY_MARKER_BITS - 1; bit >= 0; bit--)
		emit(link.probe.marker >> bit & 1 ? RINGWAY_WORD_NO_MODULE : RINGWAY_WORD_IDLE);
}

/* Between frames. */
static void babble(void)
{
	u32 word = take_near(take_below(4) ? RINGWAY_WORD_IDLE + take_below(3) : RINGWAY_PREAMBLE,
			     1);

	emit(word);
	now.lied |= !ringway_is_error_word(word);
}

static void arrive(u16 number, u16 claimed)
{
	const struct datagram *datagram = &now.datagrams[number % DATAGRAMS];

	now.lied |= claimed != number;
	ringway_link_receive(&link, claimed, (u8 *)output + datagram->start, datagram->length,
			     now.time);
}

static void send_datagram(void)
{
	u32 length = min(take_below(2) ? RINGWAY_REPLY_DATAGRAM_BYTES : take_below(1500),
			 4 * now.written - now.cut);

	now.datagrams[++now.number % DATAGRAMS] = (struct datagram){ now.cut, length };
	now.cut += length;
	if (take_below(8))
		arrive(now.number, now.number);
}

static void repeat_datagram(void)
{
	u16 number = now.number - take_below(min(now.number + 1, DATAGRAMS));

	arrive(number, take_near(number, 1));
}

static void withdraw(struct job *job)
{
	if (job->running)
		ringway_link_withdraw(&link, &job->work);
	job->running = false;
}

static void check_link(void)
{
	u64 cost = 0;

	for (u32 position = link.head; position != link.tail; position++) {
		const struct ringway_flight *flight = ringway_link_flight(&link, position);

		require(link.by_id[flight->id % RINGWAY_ID_PLACES] == flight - link.flights + 1);
		cost += flight->cost;
	}
	require(cost == link.cost && ringway_link_backlog(&link) <= cost);
	require(!link.parser.wanted || link.head != link.tail);
}

static void set_up(void)
{
	static const struct ringway_fpga_module known[] = RINGWAY_FPGA_KNOWN_MODULES;
	struct ringway_fpga_module *own = &now.modules[1];

	memset(&now, 0, sizeof(now));
	memset(&link, 0, offsetof(struct ringway_link, flights));
	now.time = NSEC_PER_SEC;
	now.modules[0] = known[0];
	own->id = 1;
	own->request_words = take_below(MAX_WORDS + 1);
	own->reply_words = take_below(MAX_WORDS + 1);
	own->padding_words = take_below(RINGWAY_FPGA_MAX_PADDING + 1);

	/* The stage ends where the array does, so that ASan sees one word too many. */
	link.parser.stage = stage + MAX_WORDS - max(own->reply_words, known[0].reply_words);
	link.settle = settle;
	link.randomize = randomize;
	ringway_link_init(&link, RINGWAY_FPGA_MIN_RATE << take_below(14), now.time);
}

bool try_input(void)
{
	set_up();
	while (input_left()) {
		unsigned int step = take_below(64);

		if (step < 16)
			run_timer();
		else if (step < 26)
			answer_run();
		else if (step < 31)
			answer_probe();
		else if (step < 34)
			babble();
		else if (step < 52)
			send_datagram();
		else if (step < 57)
			repeat_datagram();
		else if (step < 63)
			now.time += 1ULL << take_below(32);
		else
			withdraw(&now.jobs[take_below(JOBS)]);
		check_link();
	}

	ringway_link_abandon(&link);
	for (int i = 0; i < JOBS; i++)
		require(!now.jobs[i].running);
	return now.verified;
}
