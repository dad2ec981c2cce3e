/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_FPGA_BOARD_H
#define RINGWAY_FPGA_BOARD_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "fpga/link.h"
#include "fpga/modules.h"
#include "net/path.h"

/**
 * struct ringway_board - an FPGA board
 * @id: its name for processes
 * @slot: its index in ringway_boards
 * @name: as the administrator gave it
 * @rate: in bits a second
 * @runs: as the administrator chose
 * @modules: what it can do
 * @udp: its socket
 * @path: the way to it; only @timer uses it
 * @skb: for the next datagram, or NULL; the same
 * @timer: does all the sending
 * @arm: starts @timer on @cpu, for another CPU
 * @in_service: whether it is in ringway_boards. This and the rest are under the FPGA lock.
 * @cpu: where @timer runs
 * @twice: whether a job of several datagrams needs two runs that agree
 * @blocked_since: when sending became impossible, or 0
 * @wake: when @timer will run; 0 while it does
 * @orphan: the request of a cancelled job, which the link may still be sending
 * @datagram: for one that did not arrive in one piece
 * @link: the stream
 */
struct ringway_board {
	u32 id;
	u32 slot;
	char name[RINGWAY_FPGA_NAME_SIZE];
	u64 rate;
	enum ringway_fpga_runs runs;
	struct ringway_modules modules;

	struct ringway_udp udp;
	struct ringway_path path;
	struct sk_buff *skb;
	struct hrtimer timer;
	struct work_struct arm;

	bool in_service;
	int cpu;
	bool twice;
	u64 blocked_since;
	u64 wake;
	const void *orphan;
	u8 datagram[RINGWAY_REPLY_DATAGRAM_BYTES];
	struct ringway_link link;
};

/* By slot. It changes only under both the FPGA lock and the administration's. */
extern struct ringway_board *ringway_boards[RINGWAY_FPGA_MAX_BOARDS];

int ringway_board_open(struct ringway_board *board, const struct ringway_address *local,
		       struct netlink_ext_ack *extack);
void ringway_board_start(struct ringway_board *board);
void ringway_board_stop(struct ringway_board *board);
void ringway_board_free(struct ringway_board *board);
void ringway_board_kick(struct ringway_board *board);

#endif
