// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Joins a board's link to its socket and its timer.
 *
 * No checksum shows that two requests were swapped, so all leave from one CPU. Linux
 * picks an interface's transmit queue by the sending CPU, and loopback and veth have
 * a queue for each. Boards share the CPU, since whoever sends through a queueing
 * discipline also passes on what others have left in it.
 */
#include <linux/random.h>
#include <linux/udp.h>
#include <net/route.h>

#include "core/netlink.h"
#include "core/trace.h"
#include "fpga/job.h"

#define DATAGRAM_BYTES (RINGWAY_REQUEST_DATAGRAM_WORDS * 4)

/* What a stalled interface holds, it later sends in one burst. This is about 14 datagrams. */
#define MAX_QUEUED_MEMORY 32768

#define SEND_AGAIN	(250 * NSEC_PER_USEC)
#define SEND_AGAIN_DOWN (100 * NSEC_PER_MSEC)
#define MAX_BLOCKED	(500 * NSEC_PER_MSEC)

struct ringway_board *ringway_boards[RINGWAY_FPGA_MAX_BOARDS];

static void start_timer(struct ringway_board *board)
{
	hrtimer_start(&board->timer, ns_to_ktime(board->wake), HRTIMER_MODE_ABS_PINNED_SOFT);
}

static void on_arm(struct work_struct *work)
{
	struct ringway_board *board = container_of(work, struct ringway_board, arm);

	ringway_fpga_lock();
	if (board->in_service && board->wake)
		start_timer(board);
	ringway_fpga_unlock();
}

static void wake_by(struct ringway_board *board, u64 time)
{
	if (time >= board->wake || !board->in_service)
		return;
	board->wake = time;
	if (board->cpu == smp_processor_id())
		start_timer(board);
	else
		queue_work_on(board->cpu, system_highpri_wq, &board->arm);
}

/* Has the board look for work as soon as its wire is free. The FPGA lock is held. */
void ringway_board_kick(struct ringway_board *board)
{
	wake_by(board, board->link.next_send);
}

/* After a successful check of the path. */
static bool needs_two_runs(const struct ringway_board *board)
{
	if (board->runs == RINGWAY_FPGA_RUNS_AUTO)
		return container_of(board->path.route, struct rtable, dst)->rt_uses_gateway;
	return board->runs == RINGWAY_FPGA_RUNS_TWO;
}

/*
 * Starts ARP if need be. Datagrams that waited for its answer would leave in one burst,
 * from the CPU that took the answer, where the next one could overtake them.
 */
static bool next_hop_is_known(const struct ringway_path *path)
{
	struct neighbour *next_hop = dst_neigh_lookup(path->route, &path->peer.ip[3]);
	bool known;

	if (!next_hop)
		return false;
	known = !neigh_event_send(next_hop, NULL);
	neigh_release(next_hop);
	return known;
}

/* All that can fail comes before the stream moves on, so that no error cuts a frame. */
static bool prepare_to_send(struct ringway_board *board)
{
	if (ringway_path_check(&board->path) < DATAGRAM_BYTES ||
	    sk_wmem_alloc_get(board->udp.socket->sk) > MAX_QUEUED_MEMORY ||
	    !next_hop_is_known(&board->path))
		return false;
	if (!board->skb)
		board->skb = ringway_path_alloc(&board->path, DATAGRAM_BYTES);
	return board->skb;
}

/* Returns when to try again. */
static u64 note_blocked(struct ringway_board *board, u64 now)
{
	board->link.counters.send_errors++;
	if (!board->blocked_since)
		board->blocked_since = now;
	if (now - board->blocked_since < MAX_BLOCKED)
		return now + SEND_AGAIN;
	ringway_link_abandon(&board->link);
	return now + SEND_AGAIN_DOWN;
}

/* Drops the lock while it sends. Returns when to go on. */
static u64 send_datagram(struct ringway_board *board) __must_hold(&ringway_fpga_spinlock)
{
	struct ringway_link *link = &board->link;
	struct sk_buff *skb = board->skb;
	u64 look_again;
	u32 length;

	board->blocked_since = 0;
	if (unlikely(board->twice != needs_two_runs(board))) {
		board->twice = !board->twice;
		ringway_lanes_refresh();
	}

	ringway_link_begin(link, (__be32 *)skb->data);
	look_again = ringway_schedule(board);
	length = ringway_link_length(link);
	if (!length)
		return min(look_again, ringway_link_next_event(link));

	ringway_fpga_unlock();
	board->skb = NULL;
	__skb_put(skb, length);
	ringway_path_send(&board->path, skb, length, 0);
	ringway_fpga_lock();

	ringway_link_sent(link, ktime_get_ns());
	return link->next_send;
}

static u64 serve(struct ringway_board *board, bool can_send)
{
	struct ringway_link *link = &board->link;
	u64 next, now = ktime_get_ns();
	bool was_up = link->up;

	ringway_link_tick(link, now);
	/* Its CPU has gone offline, and what that had sent could be overtaken from here. */
	if (unlikely(board->cpu != smp_processor_id())) {
		board->cpu = smp_processor_id();
		ringway_link_abandon(link);
	}
	if (now < link->next_send)
		next = link->next_send;
	else
		next = can_send ? send_datagram(board) : note_blocked(board, now);
	if (was_up && !link->up) {
		trace_ringway_fpga_board(board->id, false);
		ringway_sweep_by(now);
	}
	return next;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct ringway_board *board = container_of(timer, struct ringway_board, timer);
	bool can_send = prepare_to_send(board);

	ringway_fpga_lock();
	if (board->in_service) {
		u64 next;

		board->wake = 0;
		next = serve(board, can_send);
		board->wake = U64_MAX;
		wake_by(board, next);
	}
	ringway_fpga_unlock();
	return HRTIMER_NORESTART;
}

static void take_datagram(struct ringway_board *board, struct sk_buff *skb)
{
	const struct ringway_address *peer = &board->path.peer;
	struct ringway_link *link = &board->link;
	bool was_up = link->up;
	const u8 *data = NULL;

	if (ip_hdr(skb)->saddr == peer->ip[3] && ntohs(udp_hdr(skb)->source) == peer->port &&
	    skb->len <= sizeof(board->datagram))
		data = skb_header_pointer(skb, 0, skb->len, board->datagram);
	if (!data) {
		link->counters.foreign_datagrams++;
		return;
	}

	ringway_link_receive(link, ntohs(ip_hdr(skb)->id), data, skb->len, ktime_get_ns());
	if (unlikely(link->up != was_up))
		trace_ringway_fpga_board(board->id, link->up);
	if (board->wake <= link->next_send)
		return;
	if (ringway_link_is_healthy(link) && ringway_has_work(board))
		ringway_board_kick(board);
	else
		wake_by(board, ringway_link_next_event(link));
}

static void on_datagram(struct ringway_udp *udp, struct sk_buff *skb)
{
	struct ringway_board *board = container_of(udp, struct ringway_board, udp);

	ringway_fpga_lock();
	if (board->in_service)
		take_datagram(board, skb);
	ringway_fpga_unlock();
	consume_skb(skb);
}

static int check_route(struct ringway_board *board, struct netlink_ext_ack *extack)
{
	int room;

	local_bh_disable();
	room = ringway_path_check(&board->path);
	local_bh_enable();
	if (room == -EACCES)
		return ringway_refuse(extack, room,
				      "that is a broadcast, multicast or barred address");
	if (room < 0)
		return ringway_refuse(extack, room, "there is no route to it");
	if (room < DATAGRAM_BYTES)
		return ringway_refuse(extack, -EMSGSIZE, "the route to it has an MTU below 1052");
	board->twice = needs_two_runs(board);
	return 0;
}

/* @board is zero but for the administrator's settings. Sends nothing. */
int ringway_board_open(struct ringway_board *board, const struct ringway_address *local,
		       struct netlink_ext_ack *extack)
{
	u32 words = ringway_modules_longest_reply(&board->modules) + RINGWAY_STAGE_SPARE_WORDS;
	struct ringway_link *link = &board->link;
	int err;

	link->parser.stage = kvmalloc_array(words, sizeof(u32), GFP_KERNEL_ACCOUNT);
	if (!link->parser.stage)
		return -ENOMEM;
	link->settle = ringway_job_settle;
	link->randomize = get_random_bytes;
	ringway_link_init(link, board->rate, ktime_get_ns());
	hrtimer_init(&board->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	board->timer.function = on_timer;
	INIT_WORK(&board->arm, on_arm);
	board->wake = U64_MAX;

	board->udp.receive = on_datagram;
	board->path.udp = &board->udp;
	err = ringway_udp_open(&board->udp, local);
	if (err == -EADDRNOTAVAIL)
		return ringway_refuse(extack, err, "the local address is not this machine's");
	if (err == -EADDRINUSE)
		return ringway_refuse(extack, err, "the local port is in use");
	return err ?: check_route(board, extack);
}

/* That of the other boards, or else the one that the administrator is using. */
static int choose_cpu(void)
{
	size_t slot;

	for (slot = 0; slot < RINGWAY_FPGA_MAX_BOARDS; slot++)
		if (ringway_boards[slot])
			return ringway_boards[slot]->cpu;
	return smp_processor_id();
}

/* @board is open, and has its id and a free slot. */
void ringway_board_start(struct ringway_board *board)
{
	ringway_fpga_lock();
	board->cpu = choose_cpu();
	ringway_boards[board->slot] = board;
	board->in_service = true;
	ringway_lanes_refresh();
	wake_by(board, ktime_get_ns());
	ringway_fpga_unlock();
}

void ringway_board_stop(struct ringway_board *board)
{
	ringway_fpga_lock();
	board->in_service = false;
	ringway_link_abandon(&board->link);
	ringway_boards[board->slot] = NULL;
	ringway_lanes_refresh();
	ringway_fpga_unlock();
	cancel_work_sync(&board->arm);
	hrtimer_cancel(&board->timer);
}

/* @board is stopped, or was never started. Undoes as much as was done. */
void ringway_board_free(struct ringway_board *board)
{
	ringway_path_forget(&board->path);
	if (board->udp.socket)
		ringway_udp_close(&board->udp);
	consume_skb(board->skb);
	kvfree(board->orphan);
	kvfree(board->link.parser.stage);
	kvfree(board);
}
