/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the threads of a shared queue have in common, and the few operations that
 * differ between a CPU and a GPU. Nothing here is for programs to name.
 */
#ifndef RINGWAY_NVME_SHARED_STATE_INLINE_H
#define RINGWAY_NVME_SHARED_STATE_INLINE_H

/* A GPU's cache line, and a pair of a CPU's. */
#define RINGWAY_SHARED_LINE 128

/* Bits 0 to 7 of a mailbox's word are why the queue stopped, as in the module's status word. */
#define RINGWAY_SHARED_FINAL 0x100U
#define RINGWAY_SHARED_TICK  0x200U

/* In host memory, between the threads and the library's keeper, which makes their system calls. */
struct ringway_shared_mailbox {
	uint32_t word; /* the keeper's; the ticks count seconds and restarts */
	uint32_t timed_out; /* the threads want the controller reset */
	uint32_t cleared; /* the word of the last stop after which they emptied the rings */
} __attribute__((__aligned__(RINGWAY_SHARED_LINE)));

enum ringway_shared_state {
	RINGWAY_SHARED_FREE,
	RINGWAY_SHARED_TAKEN,
	RINGWAY_SHARED_SENT,
	RINGWAY_SHARED_WATCHED, /* sent, and among the oldest, whose progress the time-out follows */
	RINGWAY_SHARED_LANDED, /* completed, but its data may be on its way */
	RINGWAY_SHARED_DONE,
	RINGWAY_SHARED_FAILED,
};

/* A place in the queue. */
struct ringway_shared_slot {
	struct ringway_sqe command; /* its nsid is preset, and its id to the slot's index */
	uint32_t state;
	int32_t failure; /* an NVMe status, or a negative errno */
	struct ringway_shared_slot *next; /* in a list; itself until its owner has linked it */
} __attribute__((__aligned__(RINGWAY_SHARED_LINE)));

/* A buffer, as one drive sees it. */
struct ringway_shared_buffer {
	const __u64 *addresses;
	uint64_t limit; /* the bytes in its whole pages, if it is page-aligned; else 0 */
	uint64_t length;
	uint32_t skew;
	uint32_t page_count;
};

struct ringway_shared_queue {
	/* These never change. The rings have @depth + 2 entries. */
	struct ringway_shared_slot *slots; /* @depth of them, and then the fence's */
	const struct ringway_shared_buffer *buffers;
	struct ringway_shared_mailbox *mailbox;
	struct ringway_sqe *commands;
	struct ringway_cqe *completions;
	uint32_t *sq_doorbell;
	uint32_t *cq_doorbell;
	struct ringway_queue_tally *tally;
	uint64_t blocks;
	uint64_t page_starts; /* a page's worth of blocks fits on the drive from any block below */
	uint32_t page_blocks;
	uint32_t block_size;
	uint32_t max_transfer_blocks;
	uint32_t depth;
	uint32_t buffer_count;
	uint32_t timeout_ticks;
	bool writable;
	bool fenced; /* a completion may overtake its data */
	bool owns_rings; /* they are in a buffer, so the module does not empty them */

	/* Ticket T may take a slot once T - @left is below @depth. */
	uint32_t entered __attribute__((__aligned__(RINGWAY_SHARED_LINE)));
	uint32_t left __attribute__((__aligned__(RINGWAY_SHARED_LINE)));

	/* The slots whose commands wait to be sent, the latest first. */
	struct ringway_shared_slot *ready __attribute__((__aligned__(RINGWAY_SHARED_LINE)));

	/* Whoever sets this is the server, and alone touches the rings and the rest. */
	uint32_t serving __attribute__((__aligned__(RINGWAY_SHARED_LINE)));
	uint32_t tail __attribute__((__aligned__(RINGWAY_SHARED_LINE)));
	uint32_t head;
	uint32_t phase; /* of a new completion; starts as 1 */
	uint32_t word; /* the mailbox's, when it was last dealt with */
	uint32_t running_word; /* the same, unless the queue has stopped */
	uint32_t watched;
	uint32_t stalled_ticks;
	struct ringway_shared_slot *landed; /* those that wait for the next fence */
	struct ringway_shared_slot *fencing; /* those that wait for the fence in flight */
	struct ringway_queue_tally own_tally; /* for threads that cannot reach the module's */
};

struct ringway_shared_set {
	struct ringway_shared_queue *queues; /* drive by drive */
	uint32_t drive_count;
	uint32_t queues_per_drive;
};

#ifdef __cplusplus
extern "C" {
#endif

/* A CPU's ways to wait. */
void ringway_shared_relax(struct ringway_shared_queue *queue, uint32_t round);
void ringway_shared_await_turn(struct ringway_shared_queue *queue, uint32_t ticket);
void ringway_shared_wake(struct ringway_shared_queue *queue, uint32_t ticket);

#ifdef __cplusplus
}
#endif

#ifdef __CUDA_ARCH__

#if __CUDA_ARCH__ < 700
#error "Threads of one warp can wait for each other only from compute capability 7.0 on"
#endif

template <cuda::thread_scope scope = cuda::thread_scope_device, typename type>
static __device__ __forceinline__ cuda::atomic_ref<type, scope> ringway_atomic(type *at)
{
	return cuda::atomic_ref<type, scope>(*at);
}

#define RINGWAY_RELAXED cuda::memory_order_relaxed
#define RINGWAY_ACQUIRE cuda::memory_order_acquire
#define RINGWAY_RELEASE cuda::memory_order_release
/* What a CPU needs more than this for is waking sleepers, and a GPU has none. */
#define RINGWAY_ORDERED cuda::memory_order_acquire

#define ringway_load(at, order)		   ringway_atomic(at).load(order)
#define ringway_store(at, value, order)	   ringway_atomic(at).store(value, order)
#define ringway_exchange(at, value, order) ringway_atomic(at).exchange(value, order)
#define ringway_add(at, value, order)	   ringway_atomic(at).fetch_add(value, order)
#define ringway_replace(at, old, value, order) \
	ringway_atomic(at).compare_exchange_strong(*(old), value, order, RINGWAY_RELAXED)

/* For words that the controller or the host writes or reads. */
#define ringway_load_outside(at) ringway_atomic<cuda::thread_scope_system>(at).load(RINGWAY_ACQUIRE)
#define ringway_store_outside(at, value) \
	ringway_atomic<cuda::thread_scope_system>(at).store(value, RINGWAY_RELEASE)

#else

#define RINGWAY_RELAXED __ATOMIC_RELAXED
#define RINGWAY_ACQUIRE __ATOMIC_ACQUIRE
#define RINGWAY_RELEASE __ATOMIC_RELEASE
#define RINGWAY_ORDERED __ATOMIC_SEQ_CST

#define ringway_load(at, order)		   __atomic_load_n(at, order)
#define ringway_store(at, value, order)	   __atomic_store_n(at, value, order)
#define ringway_exchange(at, value, order) __atomic_exchange_n(at, value, order)
#define ringway_add(at, value, order)	   __atomic_fetch_add(at, value, order)
#define ringway_replace(at, old, value, order) \
	__atomic_compare_exchange_n(at, old, value, false, order, RINGWAY_RELAXED)

#define ringway_load_outside(at)	 __atomic_load_n(at, RINGWAY_ACQUIRE)
#define ringway_store_outside(at, value) __atomic_store_n(at, value, RINGWAY_RELEASE)

#endif

/* The ring and the data are written before the doorbell, and it before the next server's. */
RINGWAY_SHARED_HELPER void ringway_shared_ring(uint32_t *doorbell, uint32_t value)
{
#ifdef __CUDA_ARCH__
	__threadfence_system();
	*(volatile uint32_t *)doorbell = value;
	__threadfence_system();
#else
	__atomic_store_n((volatile uint32_t *)doorbell, value, __ATOMIC_RELEASE);
#endif
}

/* Release: the command, and the data to write, come first. */
RINGWAY_SHARED_HELPER void ringway_shared_mark_ready(struct ringway_shared_queue *queue,
						     struct ringway_shared_slot *slot)
{
	struct ringway_shared_slot *next;

	/* An exchange never has to be retried, however many threads come at once. */
	slot->next = slot;
	next = ringway_exchange(&queue->ready, slot, RINGWAY_RELEASE);
	ringway_store(&slot->next, next, RINGWAY_RELEASE);
}

/* Lets others run, for longer as @round grows. */
RINGWAY_SHARED_HELPER void ringway_shared_pause(struct ringway_shared_queue *queue, uint32_t round)
{
#ifdef __CUDA_ARCH__
	__nanosleep(64U << (round < 7 ? round : 7));
#else
	ringway_shared_relax(queue, round);
#endif
}

/* How many threads have to leave before @ticket may take a slot. */
RINGWAY_SHARED_HELPER uint32_t ringway_shared_ahead(struct ringway_shared_queue *queue,
						    uint32_t ticket)
{
	int32_t ahead = (int32_t)(ticket + 1 - queue->depth -
				  ringway_load(&queue->left, RINGWAY_ORDERED));

	return ahead > 0 ? (uint32_t)ahead : 0;
}

/* Waits for a place. The next in line look most often. */
RINGWAY_SHARED_HELPER uint32_t ringway_shared_enter(struct ringway_shared_queue *queue)
{
	uint32_t ticket = ringway_add(&queue->entered, 1, RINGWAY_ORDERED);

#ifdef __CUDA_ARCH__
	for (uint32_t ahead; (ahead = ringway_shared_ahead(queue, ticket));)
		__nanosleep(256 * (ahead < 2048 ? ahead : 2048));
#else
	if (ringway_unlikely(ringway_shared_ahead(queue, ticket)))
		ringway_shared_await_turn(queue, ticket);
#endif
	return ticket;
}

RINGWAY_SHARED_HELPER void ringway_shared_leave(struct ringway_shared_queue *queue)
{
#ifdef __CUDA_ARCH__
	ringway_add(&queue->left, 1, RINGWAY_RELEASE);
#else
	/* Fully ordered: either the next thread sees its turn, or this one sees its ticket. */
	uint32_t next = ringway_add(&queue->left, 1, RINGWAY_ORDERED) + queue->depth;

	if (ringway_unlikely((int32_t)(ringway_load(&queue->entered, RINGWAY_ORDERED) - next) > 0))
		ringway_shared_wake(queue, next);
#endif
}

#endif
