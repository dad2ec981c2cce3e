// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <stdlib.h>

#include "net/sender.h"

#include "simulation.h"

#define LAP	     (1U << 30)
#define TRACE_POINTS 400
#define TRACED	     4
#define START_NS     NSEC_PER_SEC

enum event_kind {
	TIMER,
	DATAGRAM,
	REPORT
};

struct event {
	u64 time;
	u64 order;
	enum event_kind kind;
	struct flow *flow;
	u64 number;
	u64 offset;
	u32 length;
	bool asks;
	bool marked;
	struct ringway_report report;
};

struct flow {
	struct ringway_sender sender;
	struct ringway_receiver receiver;
	u64 timer;
	u64 last_report;
	u64 half_way;
	u64 traced;
};

struct world {
	const struct network *network;
	struct flow *flows;
	struct event **heap;
	size_t events;
	size_t room;
	u64 order;
	u64 now;
	double link_free;
	unsigned short random[3];
	double queue_sum, max_queue, datagrams;
};

static void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static bool is_before(const struct event *a, const struct event *b)
{
	return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static struct event *schedule(struct world *world, struct flow *flow, enum event_kind kind,
			      u64 time)
{
	struct event *event = allocated(malloc(sizeof(*event)));
	size_t at = world->events++;

	if (at == world->room) {
		world->room = 2 * at + 64;
		world->heap = allocated(reallocarray(world->heap, world->room, sizeof(event)));
	}
	*event = (struct event){ time, world->order++, kind, flow };
	for (; at && is_before(event, world->heap[(at - 1) / 2]); at = (at - 1) / 2)
		world->heap[at] = world->heap[(at - 1) / 2];
	world->heap[at] = event;
	return event;
}

static struct event *take_first(struct world *world)
{
	struct event **heap = world->heap, *first = heap[0], *last = heap[--world->events];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < world->events; at = child) {
		child += child + 1 < world->events && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

static double queue_ns(const struct world *world)
{
	return MAX(world->link_free - world->now, 0);
}

static void transmit(struct world *world, struct flow *flow, u64 number, u64 offset, u32 length,
		     bool asks)
{
	const struct network *network = world->network;
	double ns_per_byte = 8e9 / network->bits_per_second, queue = queue_ns(world);
	double duration = (length + RINGWAY_WIRE_OVERHEAD) * ns_per_byte;
	struct event *event;

	world->datagrams++;
	world->queue_sum += queue;
	world->max_queue = MAX(world->max_queue, queue);
	if ((network->buffer && queue > network->buffer * ns_per_byte) ||
	    (network->black_hole && length > network->black_hole) ||
	    erand48(world->random) < network->loss)
		return;

	world->link_free = world->now + queue + duration;
	/* A hop that stores and forwards holds a small datagram behind a large one. */
	if (queue)
		duration = network->mtu * ns_per_byte;
	event = schedule(world, flow, DATAGRAM,
			 world->link_free + network->slow_hops * duration + network->rtt * 1e9 / 2);
	event->number = number;
	event->offset = offset;
	event->length = length;
	event->asks = asks;
	event->marked = network->mark_above && queue > network->mark_above * ns_per_byte;
}

static void send_report(struct world *world, struct flow *flow)
{
	const struct network *network = world->network;
	double delay = network->rtt / 2 + network->jitter * erand48(world->random);
	struct ringway_report report;

	ringway_receiver_report(&flow->receiver, world->now, 0, &report);
	if (erand48(world->random) < network->loss)
		return;
	flow->last_report = MAX(flow->last_report, world->now + (u64)(delay * 1e9));
	schedule(world, flow, REPORT, flow->last_report)->report = report;
}

/* What the module's link does, for both ends. */
static void run_flow(struct world *world, struct flow *flow)
{
	struct ringway_sender *sender = &flow->sender;
	struct ringway_burst burst;
	u64 now = world->now, deadline;

	if (flow->receiver.report_at <= now || ringway_receiver_is_brimming(&flow->receiver))
		send_report(world, flow);
	if (sender->loss_at <= now)
		ringway_sender_find_losses(sender, now);
	sender->tail = sender->largest ? U64_MAX : 0;
	while (ringway_sender_next(sender, now, &burst))
		for (u32 done = 0; done < burst.length; done += burst.segment)
			transmit(world, flow, burst.number++, burst.offset + done,
				 MIN(burst.length - done, burst.segment),
				 burst.asks && done + burst.segment >= burst.length);
	if (sender->number == 1 || ringway_sender_ping_at(sender) <= now)
		transmit(world, flow, ringway_sender_ping(sender, now), 0, 0, true);

	deadline = MIN(ringway_sender_deadline(sender), flow->receiver.report_at);
	if (deadline < flow->timer) {
		flow->timer = deadline;
		schedule(world, flow, TIMER, deadline);
	}
}

static void handle(struct world *world, const struct event *event)
{
	struct ringway_moment moment = { event->time };
	struct flow *flow = event->flow;

	world->now = event->time;
	if (event->kind == TIMER) {
		if (flow->timer != event->time)
			return;
		flow->timer = RINGWAY_NEVER;
	} else if (event->kind == REPORT) {
		if (!ringway_sender_believes(&flow->sender, &event->report))
			errx(EXIT_FAILURE, "a sender does not believe its receiver");
		ringway_sender_hear(&flow->sender, &event->report, &moment);
	} else if (ringway_receiver_judge(&flow->receiver, event->number) == RINGWAY_FRESH &&
		   (!event->length || ringway_receiver_add(&flow->receiver, event->offset,
							   event->offset + event->length))) {
		ringway_receiver_owe(&flow->receiver, event->number, world->now, event->asks,
				     event->marked);
	}
	run_flow(world, flow);
}

static void run_until(struct world *world, double seconds)
{
	u64 end = START_NS + seconds * 1e9;

	while (world->events && world->heap[0]->time < end) {
		struct event *event = take_first(world);

		handle(world, event);
		free(event);
	}
	world->now = end;
}

static void add_flow(struct world *world, unsigned int index)
{
	const struct network *network = world->network;
	double share = network->bits_per_second / 8 * (network->rtt + 1e-3) / network->mtu;
	u32 log_size = 1U << fls64(256 + 4 * share / MAX(network->senders / 8, 1));
	struct flow *flow = &world->flows[index];
	struct ringway_sender *sender = &flow->sender;

	ringway_receiver_init(&flow->receiver);
	ringway_sender_init(sender, LAP, allocated(calloc(log_size, sizeof(*sender->log))),
			    log_size);
	ringway_sender_set_path(sender, network->mtu - 60, 0);
	sender->max_burst = 7;
	sender->cc.line_rate = network->bits_per_second / 8;
	ringway_cc_start(&sender->cc, ringway_cc_find(network->algorithm));
	flow->timer = START_NS + (index * network->stagger + 1e-5 * erand48(world->random)) * 1e9;
	schedule(world, flow, TIMER, flow->timer);
}

static void trace(struct world *world, double seconds)
{
	const struct network *network = world->network;

	fprintf(network->trace, "%g\t%g", seconds, queue_ns(world) / 1e3);
	for (struct flow *flow = world->flows; flow < world->flows + MIN(network->senders, TRACED);
	     flow++) {
		u64 bytes = flow->receiver.report.received - flow->traced;

		fprintf(network->trace, "\t%g", bytes * 8e-9 * TRACE_POINTS / network->seconds);
		flow->traced += bytes;
	}
	fputc('\n', network->trace);
}

static void start_measuring(struct world *world)
{
	world->queue_sum = world->max_queue = world->datagrams = 0;
	for (unsigned int i = 0; i < world->network->senders; i++)
		world->flows[i].half_way = world->flows[i].receiver.report.received;
}

static struct outcome sum_up(const struct world *world)
{
	const struct network *network = world->network;
	double sum = 0, squares = 0, segment = world->flows->sender.segment;

	for (struct flow *flow = world->flows; flow < world->flows + network->senders; flow++) {
		double bytes = flow->receiver.report.received - flow->half_way;

		sum += bytes;
		squares += bytes * bytes;
	}
	return (struct outcome){
		.use = sum * 8 / (network->seconds / 2) / network->bits_per_second *
		       (segment + RINGWAY_WIRE_OVERHEAD) / segment,
		.fairness = sum * sum / squares / network->senders,
		.mean_queue = world->queue_sum / world->datagrams / 1e9,
		.max_queue = world->max_queue / 1e9,
	};
}

struct outcome simulate(const struct network *network, unsigned long seed)
{
	struct world world = { network, .random = { seed, seed >> 16, 1 } };
	struct outcome outcome;

	world.flows = allocated(calloc(network->senders, sizeof(*world.flows)));
	for (unsigned int i = 0; i < network->senders; i++)
		add_flow(&world, i);
	for (unsigned int point = 1; point <= TRACE_POINTS; point++) {
		run_until(&world, network->seconds * point / TRACE_POINTS);
		if (network->trace)
			trace(&world, network->seconds * point / TRACE_POINTS);
		if (point == TRACE_POINTS / 2)
			start_measuring(&world);
	}
	outcome = sum_up(&world);

	while (world.events)
		free(take_first(&world));
	for (unsigned int i = 0; i < network->senders; i++)
		free(world.flows[i].sender.log);
	free(world.flows);
	free(world.heap);
	return outcome;
}
