// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How a CPU's threads wait on a shared queue, of which there may be far more than cores. */
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <ringway/nvme_shared.h>

#define SPIN_ROUNDS	     4
#define CROWDED_YIELD_ROUNDS 6
#define YIELD_ROUNDS	     1024
#define SLEEP_US	     200

/* Threads sleep by their ticket, so that one who leaves seldom wakes any but the next. */
#define GATES 4096

static uint32_t gates[GATES];

static bool has_more_threads_than_cpus(struct ringway_shared_queue *queue)
{
	static int32_t cpus;
	uint32_t left = __atomic_load_n(&queue->left, __ATOMIC_RELAXED);
	int32_t threads = __atomic_load_n(&queue->entered, __ATOMIC_RELAXED) - left;

	if (!__atomic_load_n(&cpus, __ATOMIC_RELAXED))
		__atomic_store_n(&cpus, get_nprocs(), __ATOMIC_RELAXED);
	return threads > __atomic_load_n(&cpus, __ATOMIC_RELAXED);
}

/*
 * Sleeps in the end, because yielding does not let a server of lower priority run;
 * and soon in a crowd, where threads would mostly yield to others that wait too.
 */
void ringway_shared_relax(struct ringway_shared_queue *queue, uint32_t round)
{
	if (round < SPIN_ROUNDS)
		__builtin_ia32_pause();
	else if (round < (has_more_threads_than_cpus(queue) ? CROWDED_YIELD_ROUNDS : YIELD_ROUNDS))
		sched_yield();
	else
		usleep(SLEEP_US);
}

static uint32_t *gate_of(const struct ringway_shared_queue *queue, uint32_t ticket)
{
	return &gates[((uintptr_t)queue / _Alignof(struct ringway_shared_queue) * 97 + ticket) %
		      GATES];
}

void ringway_shared_await_turn(struct ringway_shared_queue *queue, uint32_t ticket)
{
	uint32_t *gate = gate_of(queue, ticket);

	for (;;) {
		/* Before the look, so that a wake-up after the look ends the sleep. */
		uint32_t seen = __atomic_load_n(gate, __ATOMIC_SEQ_CST);

		if (!ringway_shared_ahead(queue, ticket))
			return;
		syscall(SYS_futex, gate, FUTEX_WAIT_PRIVATE, seen, NULL);
	}
}

void ringway_shared_wake(struct ringway_shared_queue *queue, uint32_t ticket)
{
	uint32_t *gate = gate_of(queue, ticket);

	__atomic_add_fetch(gate, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, gate, FUTEX_WAKE_PRIVATE, INT_MAX);
}
