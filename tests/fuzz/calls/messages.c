// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The ioctls of <linux/ringway_am_peers.h> and the headers that it includes. An
 * endpoint's first link is to the other slot's, and its second to the reflector.
 */
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

#define JOB_RANKS  64
#define RING_BYTES (2 * RINGWAY_AM_MIN_RING_BYTES)
#define CAPACITY   (RING_BYTES - sizeof(struct ringway_am_channel))

static const char *const arrivals[] = { "a record from another rank", "a record from the reflector",
					"a record after a hello" };

void set_up_messages(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(arrivals); i++)
		expect(arrivals[i], ANYONE);
	expect("a local peer", ANYONE);
}

static bool is_loner(const struct object *endpoint)
{
	return endpoint >= objects[LONER];
}

static struct object *other_than(const struct object *endpoint)
{
	return &objects[0][0] + ((endpoint - objects[0]) ^ 1);
}

static void prepare_open(struct object *context, void *data)
{
	struct ringway_ioc_am_open *args = data;

	args->size = one_in(2) ? 1 : 2 + below(3);
	args->name[0] = one_in(2) ? '0' + args->size : 0;
}

static void finish_open(struct object *context, const void *data, int fd)
{
	const struct ringway_ioc_am_open *args = data;

	follow_with(RINGWAY_AM_JOIN, adopt(GROUP, (struct object){ fd, .size = args->size }));
}

static void prepare_join(struct object *group, void *data)
{
	struct ringway_ioc_am_join *args = data;

	args->rank = below(group->size);
	args->ring_bytes = RING_BYTES;
}

static void finish_join(struct object *group, const void *data, int fd)
{
	const struct ringway_ioc_am_join *args = data;
	struct object made = { fd, group, .size = group->size,
			       .regions = { args->control, args->channels } };
	struct object *endpoint = adopt(made.size == 1 ? LONER : ENDPOINT, made);

	follow_with(RINGWAY_AM_LISTEN, endpoint);
	if (made.size == 1)
		follow_with(RINGWAY_AM_INVITE, endpoint);
}

static void prepare_dismiss(struct object *group, void *data)
{
	((struct ringway_ioc_am_dismiss *)data)->rank = below(group->size);
}

static void prepare_wake(struct object *endpoint, void *data)
{
	((struct ringway_ioc_am_wake *)data)->rank = below(endpoint->size + 2);
}

static void prepare_listen(struct object *endpoint, void *data)
{
	struct ringway_ioc_am_listen *args = data;

	args->address = loopback(one_in(8) ? 20000 : 0);
	args->last_port = args->address.port ? args->address.port + below(8) : 0;
	args->rank = is_loner(endpoint) ? 0 : below(JOB_RANKS);
	args->size = is_loner(endpoint) ? RINGWAY_AM_MAX_RANKS : JOB_RANKS;
	args->ring_bytes = RING_BYTES;
	args->timeout_ms = RINGWAY_NET_MIN_TIMEOUT_MS << below(10);
	args->line_megabits = 1 << below(20);
}

static void finish_listen(struct object *endpoint, const void *data, int result)
{
	const struct ringway_ioc_am_listen *args = data;

	endpoint->rank = args->rank;
	endpoint->address = args->address;
	if (is_loner(endpoint))
		return;
	other_than(endpoint)->regions[FIRST_LINK].length = 0;
	follow_with(RINGWAY_AM_CONNECT, other_than(endpoint));
	for (int i = 0; i < LINKS; i++)
		follow_with(RINGWAY_AM_CONNECT, endpoint);
}

static void prepare_connect(struct object *endpoint, void *data)
{
	const struct object *other = other_than(endpoint);
	struct ringway_ioc_am_connect *args = data;
	bool reflected = endpoint->regions[FIRST_LINK].length || !other->address.port;

	memcpy(args->key, link_key, sizeof(args->key));
	args->address = reflected ? reflector_address() : other->address;
	/* Few ranks, so that the links of a port with huge rings still fit in the guest. */
	args->rank = reflected ? (endpoint->rank + 1 + below(2)) % JOB_RANKS : other->rank;
}

static void add_link(struct object *endpoint, unsigned int index, uint32_t rank,
		     struct ringway_region region)
{
	endpoint->links[index] = (struct link){ rank };
	endpoint->regions[FIRST_LINK + index] = region;
	map_region(endpoint, FIRST_LINK + index);
	for (int turns = 3; turns; turns--) {
		follow_with(RINGWAY_AM_PUSH, endpoint);
		usleep(1000);
		reflect();
	}
}

static void finish_connect(struct object *endpoint, const void *data, int result)
{
	const struct ringway_ioc_am_connect *args = data;

	add_link(endpoint, args->address.port == reflector_address().port, args->rank, args->link);
}

static void finish_invite(struct object *loner, const void *data, int result)
{
	memcpy(&loner->ticket, ((const struct ringway_ioc_am_invite *)data)->ticket,
	       sizeof(loner->ticket));
	for (int i = 0; i < LINKS; i++)
		follow_with(RINGWAY_AM_MEET, loner);
}

static void prepare_meet(struct object *loner, void *data)
{
	struct ticket ticket = one_in(2) ? reflector_ticket() : other_than(loner)->ticket;

	memcpy(((struct ringway_ioc_am_meet *)data)->ticket, &ticket, sizeof(ticket));
}

static void finish_meet(struct object *loner, const void *data, int result)
{
	loner->size = ((const struct ringway_ioc_am_meet *)data)->rank;
	follow_with(RINGWAY_AM_GET_PEER, loner);
}

static void prepare_get_peer(struct object *loner, void *data)
{
	((struct ringway_ioc_am_get_peer *)data)->rank = one_in(4) ? below(4) : loner->size;
}

static void finish_get_peer(struct object *loner, const void *data, int result)
{
	const struct ringway_ioc_am_get_peer *args = data;
	bool local = args->control.length;

	tally("a local peer", local);
	if (args->channels.length && args->rank != loner->links[!local].rank)
		add_link(loner, !local, args->rank,
			 local && one_in(2) ? args->control : args->channels);
}

/* It does not wait for room, which is one more way to break a link. */
static void write_record(struct ringway_am_channel *out, struct link *link)
{
	enum ringway_am_kind kind = one_in(4) ? RINGWAY_AM_PART : RINGWAY_AM_SHORT;
	uint32_t length = 8 + below(kind == RINGWAY_AM_PART ? CAPACITY / 4 : 232);
	uint32_t tail = link->tail % CAPACITY, bytes = RINGWAY_AM_RECORD_BYTES(length);

	if (tail + bytes >= CAPACITY) {
		out->ring[0] = 0;
		out->ring[tail / 8] = RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, RINGWAY_AM_WRAP, 0,
							0);
		tail = 0;
	}
	link->tail = tail + bytes;
	out->ring[tail / 8 + 1] = length - sizeof(struct ringway_am_part);
	out->ring[(tail + bytes) / 8] = 0;
	out->ring[tail / 8] = RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, kind, 0, length);
}

static bool read_record(struct ringway_am_channel *in, struct link *link)
{
	uint64_t header = in->ring[link->head / 8];

	if (!header)
		return false;
	link->head = RINGWAY_AM_KIND(header) == RINGWAY_AM_WRAP ?
			     0 :
			     (link->head + RINGWAY_AM_RECORD_BYTES(RINGWAY_AM_LENGTH(header))) %
				     CAPACITY;
	in->released = link->head;
	return true;
}

static void prepare_push(struct object *endpoint, void *data)
{
	unsigned int index = is_loner(endpoint) ? 1 : below(LINKS);
	struct ringway_am_link *shared = window(endpoint, FIRST_LINK + index);
	void *out = (char *)shared + RINGWAY_AM_LINK_BYTES, *in = (char *)out + RING_BYTES;
	struct link *link = &endpoint->links[index];

	*(unsigned long *)data = link->rank;
	if (!endpoint->regions[FIRST_LINK + index].length)
		return;
	for (int count = 8; count && read_record(in, link); count--)
		tally(arrivals[is_loner(endpoint) ? LINKS : index],
		      shared->state == RINGWAY_LINK_UP);
	for (int count = below(4); count; count--)
		write_record(out, link);
}

const struct call message_calls[] = {
	CALL(RINGWAY_AM_OPEN, CONTEXT, 6, sizeof(struct ringway_ioc_am_open), prepare_open,
	     finish_open),
	CALL(RINGWAY_AM_JOIN, GROUP, 8, sizeof(struct ringway_ioc_am_join), prepare_join,
	     finish_join),
	CALL(RINGWAY_AM_DISMISS, GROUP, 2, sizeof(struct ringway_ioc_am_dismiss), prepare_dismiss),
	CALL(RINGWAY_AM_WAKE, ENDPOINT, 3, sizeof(struct ringway_ioc_am_wake), prepare_wake),
	CALL(RINGWAY_AM_LISTEN, ENDPOINT, 4, sizeof(struct ringway_ioc_am_listen), prepare_listen,
	     finish_listen),
	CALL(RINGWAY_AM_CONNECT, ENDPOINT, 6, sizeof(struct ringway_ioc_am_connect),
	     prepare_connect, finish_connect),
	CALL(RINGWAY_AM_PUSH, ENDPOINT, 30, 0, prepare_push),
	CALL(RINGWAY_AM_HANG_UP, ENDPOINT, 1, sizeof(struct ringway_ioc_header)),

	CALL(RINGWAY_AM_INVITE, LONER, 3, sizeof(struct ringway_ioc_am_invite), NULL,
	     finish_invite),
	CALL(RINGWAY_AM_MEET, LONER, 6, sizeof(struct ringway_ioc_am_meet), prepare_meet,
	     finish_meet),
	CALL(RINGWAY_AM_GET_PEER, LONER, 4, sizeof(struct ringway_ioc_am_get_peer),
	     prepare_get_peer, finish_get_peer),
	CALL(RINGWAY_AM_WAKE, LONER, 3, sizeof(struct ringway_ioc_am_wake), prepare_wake),
	CALL(RINGWAY_AM_LISTEN, LONER, 2, sizeof(struct ringway_ioc_am_listen), prepare_listen,
	     finish_listen),
	CALL(RINGWAY_AM_CONNECT, LONER, 1, sizeof(struct ringway_ioc_am_connect), prepare_connect),
	CALL(RINGWAY_AM_PUSH, LONER, 20, 0, prepare_push),
	CALL(RINGWAY_AM_HANG_UP, LONER, 1, sizeof(struct ringway_ioc_header)),
	{}
};
