/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's generic netlink family: administration and statistics. Failures
 * carry their reason as extended-ack text. Commands marked "admin" need
 * CAP_SYS_ADMIN in the initial user namespace. Attributes in brackets are optional.
 */
#ifndef _UAPI_LINUX_RINGWAY_NETLINK_H
#define _UAPI_LINUX_RINGWAY_NETLINK_H

#define RINGWAY_GENL_NAME    "ringway"
#define RINGWAY_GENL_VERSION 1

enum ringway_netlink_command {
	RINGWAY_CMD_UNSPEC,

	/*
	 * Admin: PCI [WRITE] [UNUSED]. A controller that the kernel's nvme driver
	 * has is taken only with UNUSED, by which the caller vouches that it holds
	 * each of the namespaces open with O_EXCL: that driver cannot refuse.
	 */
	RINGWAY_CMD_NVME_CLAIM,
	/* Admin: PCI. Open queues stop with ENODEV. */
	RINGWAY_CMD_NVME_RELEASE,
	/* Admin: PCI, UID or GID, [NSID] [FIRST_BLOCK and BLOCKS] [WRITE] [QUEUES]. */
	RINGWAY_CMD_NVME_GRANT,
	/* Admin: PCI, UID or GID, [NSID] [FIRST_BLOCK and BLOCKS]. Removes all that match. */
	RINGWAY_CMD_NVME_REVOKE,
	/* Admin: PCI [QUEUE_ID]. Without an id, for the controller and all its queues. */
	RINGWAY_CMD_NVME_RESET_COUNTERS,
	/* Admin, or with a grant: PCI. Replies with HEALTH_LOG. */
	RINGWAY_CMD_NVME_GET_HEALTH,

	/*
	 * Dump: PCI STATE MODEL SERIAL FIRMWARE [WRITE] [MULTI_CONTROLLER] QUEUES
	 * FREE_QUEUES RESETS COOKIE, and the counters.
	 */
	RINGWAY_CMD_NVME_GET_CONTROLLERS,
	/* Dump: PCI NSID, and either BLOCK_SIZE and BLOCKS or REFUSAL. */
	RINGWAY_CMD_NVME_GET_NAMESPACES,
	/* Dump, of the caller's own unless admin: as for GRANT, with every default filled in. */
	RINGWAY_CMD_NVME_GET_GRANTS,
	/* Dump, likewise: PCI QUEUE_ID COOKIE NSID UID PID DEPTH [DIRECT], and the counters. */
	RINGWAY_CMD_NVME_GET_QUEUES,

	/* Dump, of the caller's own unless admin: NAME UID PID RANK SIZE BYTES. */
	RINGWAY_CMD_AM_GET_RANKS,

	/*
	 * Admin: ALGORITHM [NAME and VALUE]. Sets that parameter, or else has all
	 * flows use that algorithm, those that are running too.
	 */
	RINGWAY_CMD_CC_SET,
	/* Dump: ALGORITHM DESCRIPTION [CHOSEN]. */
	RINGWAY_CMD_CC_GET_ALGORITHMS,
	/* Dump: ALGORITHM NAME DESCRIPTION VALUE MIN MAX. */
	RINGWAY_CMD_CC_GET_PARAMETERS,
	/* Dump: ALGORITHM NAME DESCRIPTION, in the order of a flow's CC_COUNTERS. */
	RINGWAY_CMD_CC_GET_COUNTERS,
	/*
	 * Dump, of the caller's own unless admin: UID PID RANK PEER LOCAL_ADDRESS
	 * ADDRESS STATE ALGORITHM RATE RTT [WINDOW] BYTES RECEIVED_BYTES DATAGRAMS
	 * RESENDS CC_COUNTERS COOKIE.
	 */
	RINGWAY_CMD_NET_GET_FLOWS,
	/* Dump, of the machine's counters since the module was loaded: NAME DESCRIPTION VALUE. */
	RINGWAY_CMD_NET_GET_TOTALS,

	/* Admin: MEM_EVENTS. Counts DRAM traffic with these perf events. */
	RINGWAY_CMD_MEM_ATTACH,
	/* Admin. Gives them up. */
	RINGWAY_CMD_MEM_DETACH,

	/*
	 * Admin: ADDRESS [LOCAL_ADDRESS] [NAME] [FPGA_RATE] [FPGA_RUNS] [FPGA_MODULES]. The
	 * board is reached from the caller's network namespace. Replies with FPGA_BOARD.
	 */
	RINGWAY_CMD_FPGA_ADD,
	/* Admin: FPGA_BOARD. Its jobs go to other boards, or fail with ENODEV. */
	RINGWAY_CMD_FPGA_REMOVE,
	/*
	 * Dump: as for ADD, with every default filled in, and FPGA_BOARD [FPGA_UP]
	 * FPGA_ROUND_TRIP FPGA_WAITING FPGA_RUNNING FPGA_COUNTERS.
	 */
	RINGWAY_CMD_FPGA_GET_BOARDS,

	__RINGWAY_CMD_COUNT
};

enum ringway_netlink_attribute {
	RINGWAY_A_UNSPEC,
	RINGWAY_A_PAD,
	RINGWAY_A_PCI, /* u64: RINGWAY_PCI_ADDRESS() */
	RINGWAY_A_WRITE, /* flag */
	RINGWAY_A_UNUSED, /* flag */
	RINGWAY_A_NSID, /* u32; by default the lowest */
	RINGWAY_A_UID, /* u32 */
	RINGWAY_A_GID, /* u32 */
	RINGWAY_A_FIRST_BLOCK, /* u64 */
	RINGWAY_A_BLOCKS, /* u64 */
	RINGWAY_A_QUEUES, /* u32: of a controller; or a grant's cap for each user, by default half */
	RINGWAY_A_QUEUE_ID, /* u32 */
	RINGWAY_A_HEALTH_LOG, /* binary: NVMe's SMART / Health Information log page */
	RINGWAY_A_STATE, /* u32: enum ringway_controller_state, or ringway_link_state */
	RINGWAY_A_MODEL, /* string of printable ASCII */
	RINGWAY_A_SERIAL, /* the same */
	RINGWAY_A_FIRMWARE, /* the same */
	RINGWAY_A_MULTI_CONTROLLER, /* flag: other controllers may share the namespaces */
	RINGWAY_A_FREE_QUEUES, /* u32 */
	RINGWAY_A_RESETS, /* u32 */
	RINGWAY_A_BLOCK_SIZE, /* u32 */
	RINGWAY_A_REFUSAL, /* string: what makes the format unusable */
	RINGWAY_A_PID, /* u32: of the creator; 0 if it is in another PID namespace */
	RINGWAY_A_DEPTH, /* u32 */
	RINGWAY_A_DIRECT, /* flag */

	/* The counters, each a u64. */
	RINGWAY_A_READS,
	RINGWAY_A_READ_BYTES,
	RINGWAY_A_WRITES,
	RINGWAY_A_WRITTEN_BYTES,
	RINGWAY_A_OTHERS,
	RINGWAY_A_ERRORS,
	RINGWAY_A_DOORBELLS,

	RINGWAY_A_ALGORITHM, /* string */
	RINGWAY_A_DESCRIPTION, /* string */
	RINGWAY_A_CHOSEN, /* flag */
	RINGWAY_A_VALUE, /* u64 */
	RINGWAY_A_MIN, /* u64 */
	RINGWAY_A_MAX, /* u64 */
	RINGWAY_A_RANK, /* u32 */
	RINGWAY_A_PEER, /* u32: a rank */
	RINGWAY_A_SIZE, /* u32: of a group */
	RINGWAY_A_RATE, /* u64: bytes a second */
	RINGWAY_A_RTT, /* u64: ns */
	RINGWAY_A_WINDOW, /* u64: bytes */
	RINGWAY_A_BYTES, /* u64: of a flow, acknowledged; of a group, in its rings' pages */
	RINGWAY_A_RECEIVED_BYTES, /* u64 */
	RINGWAY_A_DATAGRAMS, /* u64: sent */
	RINGWAY_A_RESENDS, /* u64 */
	RINGWAY_A_CC_COUNTERS, /* binary: RINGWAY_CC_MAX_COUNTERS of u64 */

	RINGWAY_A_MEM_EVENTS, /* binary: as in <linux/ringway_mem.h> */
	RINGWAY_A_ADDRESS, /* binary: a struct ringway_address */
	RINGWAY_A_LOCAL_ADDRESS, /* the same */
	RINGWAY_A_NAME, /* string */

	/* The types are in <linux/ringway_fpga.h>. */
	RINGWAY_A_FPGA_BOARD, /* u32: an id, which is not used again */
	RINGWAY_A_FPGA_RATE, /* u64: bits a second on the board's Ethernet */
	RINGWAY_A_FPGA_RUNS, /* u32: enum ringway_fpga_runs */
	RINGWAY_A_FPGA_MODULES, /* binary: of struct ringway_fpga_module; by default the known */
	RINGWAY_A_FPGA_UP, /* flag */
	RINGWAY_A_FPGA_ROUND_TRIP, /* u64: smoothed, in nanoseconds; 0 before the first */
	RINGWAY_A_FPGA_WAITING, /* u32: jobs that this board, or maybe another, will take */
	RINGWAY_A_FPGA_RUNNING, /* u32: jobs that it has been sent */
	RINGWAY_A_FPGA_COUNTERS, /* binary: struct ringway_fpga_counters */

	/* u64: names a set of counters from its start or its last reset, and is not used again */
	RINGWAY_A_COOKIE,

	__RINGWAY_A_COUNT
};

enum ringway_controller_state {
	RINGWAY_CONTROLLER_LIVE,
	RINGWAY_CONTROLLER_RESETTING,
	RINGWAY_CONTROLLER_SUSPENDED,
	RINGWAY_CONTROLLER_FAILED,
};

#endif
