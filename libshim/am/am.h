/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the library's message files share. */
#ifndef RINGWAY_LIBSHIM_AM_H
#define RINGWAY_LIBSHIM_AM_H

#include <sys/param.h>

#include <linux/ringway_am_peers.h>
#include <ringway/am.h>

#include "../internal.h"

#pragma GCC visibility push(hidden)

#define HANDLER_NUMBERS	   256
#define COLLECTIVE_HANDLER RINGWAY_AM_HANDLERS

#define poke(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)

/**
 * struct message - a message that is not in a ring
 * @link: in a peer's queue, or among the kept messages of its handler
 * @age: among all kept messages
 * @sibling: among those kept from its sender
 * @envelope: only kept messages need its sender
 * @done: how much of the payload has been sent
 * @sent: all of it has
 * @is_reply: a handler queued it
 * @payload: @storage, or the buffer of a caller who waits for it to be sent
 * @charge: what counts against the endpoint's limit; 0 if it is that caller's
 * @storage: the payload
 */
struct message {
	TAILQ_ENTRY(message) link;
	TAILQ_ENTRY(message) age;
	TAILQ_ENTRY(message) sibling;
	struct ringway_am_envelope envelope;
	size_t done;
	bool sent;
	bool is_reply;
	const char *payload;
	size_t charge;
	char storage[] __attribute__((__aligned__(16)));
};

TAILQ_HEAD(message_list, message);

/**
 * struct inbound - the receiving end of a channel
 * @channel: the channel
 * @head: the next record
 * @release_at: where the head is next reported to the sender
 * @express: the sender's two slots
 * @turn: the channel's turn
 * @opened: the sender has rung. Until then a look would only allocate pages.
 * @watch: its place among the endpoint's watches, or NULL
 * @quiet_spells: how many rounds of chores it has been empty for
 * @streak: how many messages have come in runs since this rank last sent one back
 * @tail_at_streak: its own tail when the streak began
 * @landing: where an unfinished long payload is going, or NULL
 * @assembly: the library's own memory for that payload, or NULL
 * @landed: how much of it has come
 * @kept: its messages without a handler, oldest first
 */
struct inbound {
	struct ringway_am_channel *channel;
	__u64 *head;
	__u64 *release_at;
	struct ringway_am_slot *express;
	unsigned int turn;
	bool opened;
	struct ringway_am_watch *watch;
	unsigned int quiet_spells;
	int streak;
	const __u64 *tail_at_streak;
	char *landing;
	struct message *assembly;
	size_t landed;
	struct message_list kept;
};

/**
 * struct outbound - the sending end of a channel, beside its route
 * @channel: the channel
 * @route: what the fast path uses
 * @limit: records end before this, whether or not the fast path is open
 * @window: where the fast path next hands over to the library
 * @head_at_window: how far this rank had read the opposite ring when the window opened
 * @queue: messages that wait for room
 * @reserved: space that ringway_am_reserve() gave out, or NULL
 * @reserved_length: how much
 * @staged: the memory of that space, if it is not in the ring
 * @before_staged: the last message that was queued before it, or NULL
 * @stalled: a send has found no room, or congestion
 * @stall_shown: the value of the channel's flag
 * @seen_released: the receiver's position at the stall
 * @seen_congested: its congestion at the stall
 */
struct outbound {
	struct ringway_am_channel *channel;
	struct ringway_am_route *route;
	__u64 *limit;
	__u64 *window;
	const __u64 *head_at_window;
	struct message_list queue;
	void *reserved;
	size_t reserved_length;
	struct message *staged;
	struct message *before_staged;
	bool stalled;
	bool stall_shown;
	__u32 seen_released;
	__u8 seen_congested;
};

/**
 * struct place - where a rank is
 * @seat: its number in this machine's group, or its rank if it was gained; or REMOTE
 * @link: if it is remote, the link's region once that is mapped
 * @address: and where it listens
 */
struct place {
	unsigned int seat;
	struct ringway_am_link *link;
	struct ringway_address address;
};

#define REMOTE (~0U)

struct mapping {
	void *start;
	size_t bytes;
};

/**
 * struct peer - a rank, as another sees it
 * @queueing: among the peers with a queue
 * @gathering: among the remote peers whose last messages the module may be holding
 * @rank: its number
 * @alias: its number for this rank
 * @place: where it is
 * @capacity: the bytes of records that each of the two rings holds
 * @is_gathering: it is in that list
 * @departed: it has, and all that it had sent has been delivered
 * @doorbell: its own, or its link's stand-in
 * @in: from it
 * @out: to it
 * @control: if it was gained and is local, its control region
 * @channels: if it was gained, the memory of the two channels
 * @unreachable: if it was gained and never could be reached, why, as an errno
 */
struct peer {
	LIST_ENTRY(peer) queueing;
	SLIST_ENTRY(peer) gathering;
	unsigned int rank;
	unsigned int alias;
	struct place place;
	size_t capacity;
	bool is_gathering;
	bool departed;
	struct ringway_am_doorbell *doorbell;
	struct inbound in;
	struct outbound out;
	struct mapping control;
	struct mapping channels;
	int unreachable;
};

LIST_HEAD(peer_list, peer);
SLIST_HEAD(peer_stack, peer);

/* @deferred was set inside a handler. It becomes @function once it can have the kept messages. */
struct handler {
	ringway_am_handler function;
	ringway_am_handler deferred;
	void *arg;
	ringway_am_placer placer;
	struct message_list kept;
};

/**
 * struct posted - a receive in progress
 * @from: the rank that it wants, or RINGWAY_AM_ANY
 * @handler: the number that it wants, or RINGWAY_AM_ANY
 * @buffer: where the payload goes
 * @capacity: the size of that
 * @lander: the peer whose long payload is landing there, or NULL
 * @matched: @envelope is set, and the payload is in @buffer if it fits
 * @envelope: the result
 */
struct posted {
	unsigned int from;
	unsigned int handler;
	char *buffer;
	size_t capacity;
	struct peer *lander;
	bool matched;
	struct ringway_am_envelope envelope;
};

/**
 * struct membership - what joining gives
 * @fd: the endpoint's file
 * @owner: the process that joined
 * @rank: in the job
 * @size: of the job
 * @seats: how many of its ranks are on this machine
 * @gains_peers: the job is this rank alone, and @seats counts its local peers too
 * @listens: it has a port
 * @places: by rank; or NULL if each rank's seat is its number
 * @ring_bytes: of a local channel
 * @remote_ring_bytes: of a link's
 * @peer_timeout_ms: for links
 * @held_bytes: the limit on heap memory, or 0
 * @control: the control region
 * @control_bytes: its size
 * @channels: the local channels
 * @channels_bytes: their size
 */
struct membership {
	int fd;
	pid_t owner;
	unsigned int rank;
	unsigned int size;
	unsigned int seats;
	bool gains_peers;
	bool listens;
	struct place *places;
	size_t ring_bytes;
	size_t remote_ring_bytes;
	unsigned int peer_timeout_ms;
	size_t held_bytes;
	struct ringway_am_control *control;
	size_t control_bytes;
	char *channels;
	size_t channels_bytes;
};

/**
 * struct endpoint - a rank
 * @fast: what callers hold a pointer to
 * @group: its memory and its file
 * @doorbell: its own
 * @peers: by rank, itself included
 * @watched: whose channel each of @fast.watches is
 * @in_handler: the program's code is running inside a call of the library
 * @moved: something has gone into or out of a ring since this was cleared
 * @leaving: nothing will be received any more
 * @has_deferred: some handler has a deferred function
 * @room_came: a stall has ended since the program last armed
 * @own_messages: how many that this poll has delivered were the library's own
 * @crowded: there are more ranks than CPUs
 * @spin_us: how long to poll before sleeping
 * @sweep: the rank whose channel the chores look at next
 * @posted: the receive in progress, or NULL
 * @kept: messages without a handler, oldest first
 * @spares: dropped messages whose memory is to be used again, newest first
 * @spare_bytes: the sum of their charges
 * @queueing: the peers whose queues are not empty
 * @gathering: see struct peer
 * @held_bytes: heap memory in messages
 * @kept_bytes: the part of that in kept messages
 * @queued_bytes: the part in queues
 * @reply_bytes: and the part of that which handlers queued
 * @roster_seen: how many of the roster's departures have been dealt with
 * @departures: the ranks that have departed, local or remote, in that order
 * @departures_seen: how many those are
 * @departures_told: how many of those a poll has reported
 * @blamed: the rank that the last -EPIPE was about
 * @collective: the number of the collective in progress, from 1, or 0
 * @last_collective: the last one that the departed ranks have all finished
 * @scratch: for reductions, once there has been one
 * @handlers: by number
 */
struct endpoint {
	struct ringway_endpoint fast;
	struct membership group;
	struct ringway_am_doorbell *doorbell;
	struct peer *peers;
	struct peer *watched[RINGWAY_AM_MAX_WATCHES];
	bool in_handler;
	bool moved;
	bool leaving;
	bool has_deferred;
	bool room_came;
	int own_messages;
	bool crowded;
	int spin_us;
	unsigned int sweep;
	struct posted *posted;
	struct message_list kept;
	struct message_list spares;
	size_t spare_bytes;
	struct peer_list queueing;
	struct peer_stack gathering;
	size_t held_bytes;
	size_t kept_bytes;
	size_t queued_bytes;
	size_t reply_bytes;
	unsigned int roster_seen;
	unsigned short *departures;
	unsigned int departures_seen;
	unsigned int departures_told;
	int blamed;
	uint64_t collective;
	uint64_t last_collective;
	void *scratch;
	struct handler handlers[HANDLER_NUMBERS];
};

#define endpoint_of(handle) ((struct endpoint *)(handle))

static inline struct place ringway_am_place(const struct membership *group, unsigned int rank)
{
	return group->places ? group->places[rank] : (struct place){ rank };
}

/* The most ranks that there can ever be. */
static inline unsigned int ringway_am_most_ranks(const struct membership *group)
{
	return group->gains_peers ? RINGWAY_AM_MAX_RANKS : group->size;
}

/* A link that was gained has the smallest rings until its peer has answered. */
static inline void ringway_am_size_link(struct peer *peer)
{
	size_t bytes = ringway_am_peek(&peer->place.link->ring_bytes) ?: RINGWAY_AM_MIN_RING_BYTES;

	peer->capacity = bytes - sizeof(struct ringway_am_channel);
}

/* The most data that one part can carry. */
static inline size_t ringway_am_max_part(const struct peer *peer)
{
	return peer->capacity / 4 - RINGWAY_AM_RECORD_BYTES(sizeof(struct ringway_am_part));
}

/**
 * struct patience - the state of one call's waiting
 * @timeout_ms: the only field that the caller sets
 * @deadline: when that is, once the clock has been read
 * @idle_rounds: rounds since something moved
 * @bedtime: when to sleep if nothing moves, once the clock has been read
 * @tired: the next round sleeps
 * @delivered: how many messages the last round delivered
 */
struct patience {
	int timeout_ms;
	int64_t deadline;
	unsigned int idle_rounds;
	int64_t bedtime;
	bool tired;
	int delivered;
};

/* endpoint.c */
size_t ringway_am_default_ring_bytes(unsigned int size);
struct peer *ringway_am_blank_peer(struct endpoint *self, unsigned int rank);
void ringway_am_use_channels(struct peer *peer, struct ringway_am_channel *out,
			     struct ringway_am_channel *in, size_t ring_bytes, bool is_higher);
void ringway_am_use_link(struct peer *peer, size_t ring_bytes);
void ringway_am_judge_crowding(struct endpoint *self);
int ringway_am_attach(const struct membership *group, struct ringway_endpoint **endpoint);
void ringway_am_detach(struct endpoint *self);
int ringway_am_check_rank(const struct endpoint *self, unsigned int rank);
int ringway_am_check_handler(unsigned int handler);
int ringway_am_check_may_wait(const struct endpoint *self);
int ringway_am_blame(struct endpoint *self, unsigned int rank);
unsigned int ringway_am_rank_in_seat(const struct membership *group, unsigned int seat);

/* peers.c */
int ringway_am_gain_peers(struct endpoint *self, unsigned int last);
void ringway_am_retire_peer(struct endpoint *self, struct peer *peer);
void ringway_am_unmap_peer(const struct peer *peer);
int ringway_am_fail_unreachable(const struct peer *peer);

/* message.c */
int ringway_am_check_room(const struct endpoint *self, size_t used, size_t length);
int ringway_am_hold(struct endpoint *self, size_t length, struct message **message);
void ringway_am_drop(struct endpoint *self, struct message *message);
void ringway_am_free_spares(struct endpoint *self);

/* ring.c */
bool ringway_am_make_room(struct peer *peer, size_t length);
void ringway_am_publish_part(struct peer *peer, unsigned int handler, size_t total, size_t offset,
			     size_t length);
int ringway_am_push(struct endpoint *self, struct peer *peer, struct message *message);
void ringway_am_stall(struct peer *peer, __u32 released, __u8 congested);
int ringway_am_wake(struct endpoint *self, const struct peer *peer);
int ringway_am_notify_remote(struct endpoint *self, struct peer *peer);
int ringway_am_push_gathered(struct endpoint *self);

/* send.c */
int ringway_am_admit(struct endpoint *self, struct peer *peer, bool wait);
int ringway_am_send_to(struct endpoint *self, struct peer *peer, unsigned int handler,
		       const void *payload, size_t length, bool wait);
void ringway_am_enqueue_after(struct endpoint *self, struct peer *peer, struct message *before,
			      struct message *message);
void ringway_am_set_gate(struct peer *peer);
int ringway_am_send_queued(struct endpoint *self);
void ringway_am_drop_queue(struct endpoint *self, struct peer *peer);
int ringway_am_check_send(struct endpoint *self, unsigned int to, size_t length);

/* reserve.c */
int ringway_am_fail_reserved(const struct peer *peer);
void ringway_am_unreserve(struct endpoint *self, struct peer *peer);

/* deliver.c */
int ringway_am_deliver(struct endpoint *self, struct peer *peer);
bool ringway_am_take_word(struct peer *peer, unsigned int number, size_t length, __u64 *word);
void ringway_am_drop_assembly(struct endpoint *self, struct peer *peer);
int ringway_am_wake_stalled(struct endpoint *self, const struct peer *peer);

/* receive.c */
bool ringway_am_claim_posted(struct endpoint *self, struct peer *peer,
			     const struct ringway_am_envelope *envelope);
int ringway_am_keep(struct endpoint *self, struct peer *peer,
		    const struct ringway_am_envelope *envelope, const void *payload);
void ringway_am_install_deferred(struct endpoint *self);
int ringway_am_take(struct endpoint *self, struct posted *posted, int timeout_ms);

/* poll.c */
bool ringway_am_catch_word(struct endpoint *self, struct peer *peer, unsigned int number,
			   size_t length, __u64 *word);
int ringway_am_tell_departure(struct endpoint *self);
void ringway_am_unwatch_all(struct endpoint *self);
bool ringway_am_ring_for_news(struct endpoint *self, struct peer *peer);

/* wait.c */
int64_t ringway_am_deadline(int timeout_ms);
int ringway_am_sleep(int fd, int64_t deadline);
int ringway_am_await(struct endpoint *self, struct patience *patience);
int ringway_am_check_anyone(struct endpoint *self, int timeout_ms);

#pragma GCC visibility pop

#endif
