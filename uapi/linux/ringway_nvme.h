/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Ringway's NVMe ABI. A context opens a drive, which is one namespace of a
 * claimed controller; the drive maps buffers and creates queues.
 *
 * A queue has a submission ring and a completion ring of the same number of
 * entries, of which one always stays unused. The completion ring is the
 * controller's own. On a guarded queue the submission ring holds struct
 * ringway_request, which the module checks and translates; on a direct queue it
 * is the controller's too, and holds struct ringway_sqe.
 *
 * The ordering contract:
 *
 * Submitting. Write entries from control.sq_tail on, each with an id that is
 *	not in flight, and advance sq_tail; it must not reach cq_head. Guarded:
 *	call RINGWAY_QUEUE_SUBMIT. Direct: after a write barrier, write the new
 *	tail to the submission doorbell and to control.sq_rung.
 * Completing. The entry at control.cq_head is new when bit 0 of its status
 *	equals control.cq_phase. Load the status with acquire ordering, before the
 *	rest of the entry and the data. Then advance cq_head with release
 *	ordering; when it wraps, flip cq_phase. Direct: write cq_head to the
 *	completion doorbell before reusing its entries, and before sleeping.
 * Waiting. poll() reports POLLIN if the entry at cq_head is new, or if
 *	status.word differs from control.seen_word.
 * Stopping. When RINGWAY_QUEUE_ERROR(status.word) is not zero, the controller
 *	has let go of the queue and its buffers. The completions in the ring
 *	stand, and every other request that was in flight ended with that error,
 *	its effect unknown. RINGWAY_QUEUE_RESTART makes the queue as new.
 */
#ifndef _UAPI_LINUX_RINGWAY_NVME_H
#define _UAPI_LINUX_RINGWAY_NVME_H

#include <linux/ringway.h>

/* Marks the helpers that a GPU's threads call too. */
#ifdef __CUDACC__
#define RINGWAY_ANYWHERE __attribute__((host, device))
#else
#define RINGWAY_ANYWHERE
#endif

#define RINGWAY_PCI_ADDRESS(domain, bus, device, function) \
	((__u64)(domain) << 16 | (bus) << 8 | (device) << 3 | (function))

#define RINGWAY_NVME_PAGE_SHIFT 12
#define RINGWAY_NVME_PAGE_SIZE	(1U << RINGWAY_NVME_PAGE_SHIFT)

/* Limits for each controller. */
#define RINGWAY_MAX_NAMESPACES	    1024
#define RINGWAY_MAX_QUEUES	    1024
#define RINGWAY_MAX_GRANTS	    1024
#define RINGWAY_MAX_DRIVES_PER_USER 4096

#define RINGWAY_DRIVE_WRITE (1U << 0)

/**
 * struct ringway_ioc_drive_open - RINGWAY_DRIVE_OPEN, on a context
 * @header: may have RINGWAY_DRIVE_WRITE
 * @pci: the controller's RINGWAY_PCI_ADDRESS()
 * @nsid: the namespace, or 0 for the one with the lowest number
 * @reserved: zero
 *
 * Returns a drive, which reaches the blocks that the caller's grants cover now,
 * or all of them with CAP_SYS_ADMIN or CAP_SYS_RAWIO.
 *
 * ENODEV: not claimed. ENOENT: no such namespace. EMEDIUMTYPE: its format is not
 * supported. EROFS: claimed read-only. EACCES: no grant. EMFILE: too many.
 */
struct ringway_ioc_drive_open {
	struct ringway_ioc_header header;
	__aligned_u64 pci;
	__u32 nsid;
	__u32 reserved;
};

#define RINGWAY_DRIVE_OPEN RINGWAY_IOCTL(0x10)

/**
 * struct ringway_drive_info - what a drive is like
 * @blocks: its capacity
 * @nsid: its namespace
 * @block_size: in bytes; a power of two
 * @max_transfer_blocks: the most that one command reads or writes
 * @max_zeroes_blocks: the most that one command zeroes; 0 if it cannot
 * @max_deallocate_blocks: the most that one command deallocates; 0 if it cannot
 * @atomic_blocks: a write of up to this many is all or nothing on power failure,
 * @atomic_boundary_blocks: unless it crosses a multiple of this, if not 0
 * @volatile_cache: 1 if writes need a flush or FUA to survive a power failure
 * @max_depth: the most requests that a queue can have in flight
 * @free_queues: how many more queues the opener could create now
 */
struct ringway_drive_info {
	__aligned_u64 blocks;
	__u32 nsid;
	__u32 block_size;
	__u32 max_transfer_blocks;
	__u32 max_zeroes_blocks;
	__u32 max_deallocate_blocks;
	__u32 atomic_blocks;
	__u32 atomic_boundary_blocks;
	__u32 volatile_cache;
	__u32 max_depth;
	__u32 free_queues;
};

struct ringway_ioc_drive_query {
	struct ringway_ioc_header header;
	struct ringway_drive_info info;
};

#define RINGWAY_DRIVE_QUERY RINGWAY_IOCTL(0x11)

/**
 * struct ringway_ioc_drive_check - RINGWAY_DRIVE_CHECK, on a drive
 * @header: RINGWAY_DRIVE_WRITE asks about writing, and no flag about reading
 * @block: the first block
 * @count: how many
 *
 * Fails with EACCES unless the drive reaches all of these blocks.
 */
struct ringway_ioc_drive_check {
	struct ringway_ioc_header header;
	__aligned_u64 block;
	__aligned_u64 count;
};

#define RINGWAY_DRIVE_CHECK RINGWAY_IOCTL(0x14)

/**
 * struct ringway_ioc_drive_map - RINGWAY_DRIVE_MAP, on a drive
 * @header: no flags
 * @buffer: a buffer of the drive's context
 * @address_count: 0, or the buffer's page count plus its ringway_list_count()
 * @addresses: if @address_count is not 0, the address of that many __u64
 *
 * Lets the drive's queues use the buffer until it is unregistered. Repeating
 * the call does no harm.
 *
 * For direct queues, and with their rights, it also gives the DMA address of
 * each of the buffer's pages, followed by those of the PRP lists that
 * ringway_second_prp() uses. The module cannot see what a direct queue does, so
 * such a buffer stays pinned until the drive's last direct queue is closed.
 *
 * EOPNOTSUPP: the drive can reach this memory only through a bounce buffer.
 */
struct ringway_ioc_drive_map {
	struct ringway_ioc_header header;
	__u32 buffer;
	__u32 address_count;
	__aligned_u64 addresses;
};

#define RINGWAY_DRIVE_MAP RINGWAY_IOCTL(0x12)

/*
 * A mapped buffer comes with ready-made PRP lists, so a command of any size
 * costs the same. Each list page has 511 of the buffer's pages and then chains
 * to the next. A controller takes that last slot for data if just one page
 * remains, so a second chain, shifted by one slot, serves the transfers that
 * would end there. Pages of the two chains alternate.
 */
#define RINGWAY_LIST_SLOTS 511

static inline __u32 ringway_list_count(__u32 page_count)
{
	if (page_count <= RINGWAY_LIST_SLOTS)
		return page_count > 2;
	return 2 * (page_count / RINGWAY_LIST_SLOTS + 1);
}

/* PRP entry 2 for a transfer from page @first to page @last of a buffer, both included. */
static inline RINGWAY_ANYWHERE __u64 ringway_second_prp(const __u64 *addresses, __u32 page_count,
							__u32 first, __u32 last)
{
	__u32 shift, slot;

	if (last == first)
		return 0;
	if (last == first + 1)
		return addresses[last];

	shift = last % RINGWAY_LIST_SLOTS == 0;
	slot = first + 1 + shift;
	return addresses[page_count + 2 * (slot / RINGWAY_LIST_SLOTS) + shift] +
	       slot % RINGWAY_LIST_SLOTS * sizeof(__u64);
}

#define RINGWAY_QUEUE_DIRECT (1U << 0)

/*
 * For a direct queue that the module does not look into. It has no interrupt,
 * poll() reports only status.word, and a shutdown does not wait for its requests.
 */
#define RINGWAY_QUEUE_POLLED (1U << 1)

/**
 * struct ringway_ioc_queue_create - RINGWAY_QUEUE_CREATE, on a drive
 * @header: may have RINGWAY_QUEUE_DIRECT, which needs CAP_SYS_RAWIO, a kernel
 *          that is not locked down, and a controller claimed for writing; and
 *          with that RINGWAY_QUEUE_POLLED
 * @depth: 1 to max_depth. The rings have one entry more.
 * @id: out: the controller's number for the queue
 * @submission: out: map writable. A page with struct ringway_queue_control,
 *              then the submission ring.
 * @completion: out: map read-only. A page with struct ringway_queue_status,
 *              then the ring of struct ringway_cqe.
 * @doorbells: out, direct only: map writable
 * @sq_doorbell: out, direct only: offset of the submission doorbell in @doorbells
 * @cq_doorbell: out, direct only: offset of the completion doorbell
 * @ranges_offset: out, direct only: offset in @submission of one struct
 *                 ringway_dsm_range for each id
 * @timeout_seconds: out: how long a queue's oldest requests may make no progress
 * @ranges_address: out, direct only: DMA address of those ranges
 * @ring_buffer: 0, or for a polled queue a buffer that is to hold both rings.
 *               @submission and @completion then lack them. The process zeroes
 *               the completion ring before this call and each restart, and
 *               writes whole commands. The buffer stays pinned as by
 *               RINGWAY_DRIVE_MAP.
 * @reserved: zero
 * @sq_offset: of the submission ring in @ring_buffer. A ring starts on a page
 *             boundary, and its pages must have consecutive DMA addresses.
 * @cq_offset: of the completion ring
 *
 * Returns a queue. ENOSPC: the controller has no free queue. EDQUOT: the user
 * has as many as the grants allow.
 */
struct ringway_ioc_queue_create {
	struct ringway_ioc_header header;
	__u32 depth;
	__u32 id;
	struct ringway_region submission;
	struct ringway_region completion;
	struct ringway_region doorbells;
	__u32 sq_doorbell;
	__u32 cq_doorbell;
	__u32 ranges_offset;
	__u32 timeout_seconds;
	__aligned_u64 ranges_address;
	__u32 ring_buffer;
	__u32 reserved;
	__aligned_u64 sq_offset;
	__aligned_u64 cq_offset;
};

#define RINGWAY_QUEUE_CREATE RINGWAY_IOCTL(0x13)

/* These are NVMe's own opcodes. */
#define RINGWAY_OP_FLUSH      0x00
#define RINGWAY_OP_WRITE      0x01
#define RINGWAY_OP_READ	      0x02
#define RINGWAY_OP_ZEROES     0x08
#define RINGWAY_OP_DEALLOCATE 0x09

/* Force unit access: complete only when the data would survive a power failure. */
#define RINGWAY_FUA (1U << 0)

/**
 * struct ringway_request - an entry of a guarded queue's submission ring
 * @opcode: RINGWAY_OP_*
 * @flags: RINGWAY_FUA, on a write or zeroes
 * @id: below the number of entries; comes back in the completion
 * @count: blocks, from 1 to the drive's limit for @opcode; a flush ignores it
 * @block: the first block; a flush ignores it
 * @offset: reads and writes: bytes into the buffer. The address that this names
 *          must be a multiple of 4.
 * @buffer: reads and writes: a buffer that the drive has mapped
 * @reserved: zero
 */
struct ringway_request {
	__u8 opcode;
	__u8 flags;
	__u16 id;
	__u32 count;
	__aligned_u64 block;
	__aligned_u64 offset;
	__u32 buffer;
	__u32 reserved;
};

/* An NVMe submission queue entry. The module presets @nsid; the rest starts as zero. */
struct ringway_sqe {
	__u8 opcode;
	__u8 flags;
	__u16 id;
	__u32 nsid;
	__u32 unused_dwords_2_to_5[4];
	__aligned_u64 prp1;
	__aligned_u64 prp2;
	__aligned_u64 block;
	__u32 count_and_flags; /* the count less one, and RINGWAY_SQE_FUA */
	__u32 unused_dwords_13_to_15[3];
};

#define RINGWAY_SQE_FUA (1U << 30)

/* What @prp1 of a deallocate command points to. */
struct ringway_dsm_range {
	__u32 attributes;
	__u32 count;
	__aligned_u64 block;
};

/*
 * Completes a flush, zeroes or deallocate command of @count blocks whose opcode,
 * id, block, count and flags are set as for a write. The queue's @ranges are at
 * @ranges_address for the controller.
 */
static inline void ringway_finish_dataless(struct ringway_sqe *command, __u32 count,
					   struct ringway_dsm_range *ranges, __u64 ranges_address)
{
	command->prp1 = 0;
	command->prp2 = 0;
	if (command->opcode == RINGWAY_OP_FLUSH) {
		command->block = 0;
		command->count_and_flags = 0;
	} else if (command->opcode == RINGWAY_OP_DEALLOCATE) {
		ranges[command->id].block = command->block;
		ranges[command->id].count = count;
		command->prp1 = ranges_address + command->id * sizeof(*ranges);
		/* Some controllers fetch a page of ranges, whatever their number. */
		command->prp2 = ranges_address;
		/* Dwords 10 and 11: one range, and the deallocate attribute. */
		command->block = 4ULL << 32;
		command->count_and_flags = 0;
	}
}

/* An NVMe completion queue entry. */
struct ringway_cqe {
	__u32 result;
	__u32 reserved;
	__u16 sq_head;
	__u16 sq_id;
	__u16 id;
	__u16 status; /* bit 0 is the phase; the rest is zero for success */
};

/* These count commands, not requests. @errors are those that the controller reported. */
struct ringway_queue_counters {
	__aligned_u64 reads;
	__aligned_u64 read_bytes;
	__aligned_u64 writes;
	__aligned_u64 written_bytes;
	__aligned_u64 others;
	__aligned_u64 errors;
	__aligned_u64 doorbells;
};

/* The same in blocks, which is cheaper to keep. It is never reset. */
struct ringway_queue_tally {
	__aligned_u64 reads;
	__aligned_u64 read_blocks;
	__aligned_u64 writes;
	__aligned_u64 written_blocks;
	__aligned_u64 others;
	__aligned_u64 errors;
	__aligned_u64 doorbells;
};

static inline RINGWAY_ANYWHERE void ringway_tally_command(struct ringway_queue_tally *tally,
							  __u32 opcode, __u32 count)
{
	if (opcode == RINGWAY_OP_READ) {
		tally->reads++;
		tally->read_blocks += count;
	} else if (opcode == RINGWAY_OP_WRITE) {
		tally->writes++;
		tally->written_blocks += count;
	} else {
		tally->others++;
	}
}

/**
 * struct ringway_queue_control - what the process tells the module
 * @sq_tail: the next submission entry to write
 * @sq_rung: the end of what was submitted; only a direct queue must keep it
 * @cq_head: the next completion entry to read
 * @cq_phase: starts as 1
 * @seen_word: the last status.word that the process dealt with
 * @reserved: zero
 * @tally: direct only: kept by the process
 */
struct ringway_queue_control {
	__u32 sq_tail;
	__u32 sq_rung;
	__u32 cq_head;
	__u32 cq_phase;
	__u32 seen_word;
	__u32 reserved;
	struct ringway_queue_tally tally;
};

/**
 * struct ringway_queue_status - what the module tells the process
 * @word: bits 0 to 7: why the queue stopped, as an errno. ETIMEDOUT: its own
 *        request timed out. ECONNRESET: the controller was reset or suspended.
 *        EIO: it reported a fatal error. ENODEV: it is gone. EACCES: the grant
 *        was revoked.
 *        Bits 8 to 30: on a direct queue, count the seconds in which it had
 *        requests in flight, so that the process needs no clock for time-outs.
 * @sq_head: guarded only: the next submission entry that the module will read
 * @stopping: 1 from before the module deletes the queue until it runs again. A
 *            completion that says "SQ deleted" is then followed by an error in
 *            @word; at any other time it is the controller's own error.
 */
struct ringway_queue_status {
	__u32 word;
	__u32 sq_head;
	__u32 stopping;
};

#define RINGWAY_QUEUE_ERROR(word) ((word)&0xff)
#define RINGWAY_QUEUE_TICK	  0x100
#define RINGWAY_QUEUE_WORD_MASK	  0x7fffffff

/*
 * On a guarded queue; takes no argument. Submits the requests up to sq_tail with
 * one doorbell write. If it fails on a running queue, the request at
 * status.sq_head was refused, and those before it are in flight:
 *
 * EINVAL: a malformed request, an id in flight, or a bad sq_tail or cq_head.
 * EFAULT: not within a mapped buffer. ERANGE: past the end of the drive.
 * EACCES: not granted. EOPNOTSUPP: the drive lacks the command.
 */
#define RINGWAY_QUEUE_SUBMIT RINGWAY_IOCTL(0x20)

/*
 * On a stopped queue; takes a bare header. Waits for the controller, empties the
 * completion ring and clears the error. The process sets its own positions back
 * to the start first. ENODEV and EACCES are final.
 */
#define RINGWAY_QUEUE_RESTART RINGWAY_IOCTL(0x21)

/* On a direct queue; takes a bare header. Reports a time-out, which resets the controller. */
#define RINGWAY_QUEUE_TIME_OUT RINGWAY_IOCTL(0x22)

/*
 * Takes a bare header. Stops the queue for good and frees its id, as its last
 * close would, though others may still have the descriptor.
 */
#define RINGWAY_QUEUE_END RINGWAY_IOCTL(0x24)

/**
 * struct ringway_ioc_queue_lend - RINGWAY_QUEUE_LEND, on a running direct queue
 * @header: no flags
 * @doorbells: the address at which the caller has mapped them
 *
 * Comes before the doorbells are given to another device, such as a GPU, and
 * populates their mapping for its driver. That device keeps their physical
 * address, which the module cannot take back. So the queue's id is not reused,
 * nor the controller released, until RINGWAY_QUEUE_RECLAIM, or until the queue
 * is closed and the caller's process has exited and closed all its files.
 */
struct ringway_ioc_queue_lend {
	struct ringway_ioc_header header;
	__aligned_u64 doorbells;
};

#define RINGWAY_QUEUE_LEND RINGWAY_IOCTL(0x25)

/* Takes a bare header. The caller's word that no other device can ring the doorbells any more. */
#define RINGWAY_QUEUE_RECLAIM RINGWAY_IOCTL(0x26)

#define RINGWAY_COUNTERS_RESET (1U << 0)

/* With RINGWAY_COUNTERS_RESET, counting starts again from zero afterwards. */
struct ringway_ioc_queue_counters {
	struct ringway_ioc_header header;
	struct ringway_queue_counters counters;
};

#define RINGWAY_QUEUE_COUNTERS RINGWAY_IOCTL(0x23)

#endif
