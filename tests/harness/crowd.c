// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <unistd.h>

#include "crowd.h"

#define WORDS (512 / 8)

bool crowd_peer_is_stuck;

static int peer_map(void *host, size_t length, bool io, void **address)
{
	*address = host;
	return 0;
}

static int peer_unmap(void *host)
{
	return crowd_peer_is_stuck ? -EBUSY : 0;
}

static int peer_copy(void *to, const void *from, size_t length)
{
	memcpy(to, from, length);
	return 0;
}

void crowd_prepare(struct crowd *crowd, uint32_t nsid, unsigned int depth, enum crowd_place place)
{
	static const struct ringway_peer peer = { peer_map, peer_unmap, peer_copy };
	const size_t home_bytes = 256 << 10;

	*crowd = (struct crowd){ .config = { crowd->drives, 1, 1, depth, &crowd->buffer, 1 } };
	must(ringway_open(&crowd->context));
	must(ringway_drive_open(crowd->context, test_drive(), nsid, RINGWAY_DRIVE_WRITE,
				&crowd->drives[0]));
	if (place == CROWD_IN_PROCESS) {
		must(ringway_buffer_alloc(crowd->context, CROWD_BYTES, &crowd->buffer));
	} else {
		crowd->buffer = import_memory(crowd->context, CROWD_BYTES, 0);
		crowd->config.home = import_memory(crowd->context, home_bytes, 0);
		memset(ringway_buffer_data(crowd->config.home), 0xff, home_bytes);
	}
	crowd->config.peer = place == CROWD_ON_PEER ? &peer : NULL;
	crowd->data = ringway_buffer_data(crowd->buffer);
}

void crowd_create(struct crowd *crowd)
{
	must(ringway_shared_create(&crowd->config, &crowd->shared));
	crowd->set = ringway_shared_get_set(crowd->shared);
	crowd->queue = ringway_shared_pick(crowd->set, 0);
}

void crowd_open(struct crowd *crowd, uint32_t nsid, unsigned int depth, enum crowd_place place)
{
	crowd_prepare(crowd, nsid, depth, place);
	crowd_create(crowd);
}

void crowd_stamp(struct crowd *crowd)
{
	for (size_t i = 0; i < CROWD_BLOCKS * WORDS; i++)
		crowd->data[i] = ~i;
	for (unsigned int i = 0; i < crowd->config.drive_count; i++)
		must(ringway_shared_write(ringway_shared_pick_on(crowd->set, i, 0), 0, 0, 0,
					  CROWD_BLOCKS));
}

static void *read_and_check(void *argument)
{
	struct crowd *crowd = argument;
	uint32_t thread = __atomic_fetch_add(&crowd->started, 1, __ATOMIC_RELAXED);
	struct ringway_shared_queue *queue = ringway_shared_pick(crowd->set, thread);
	uint64_t seed = thread, *data = crowd->data + thread * WORDS;

	pthread_barrier_wait(&crowd->gate);
	for (long i = 0; i < crowd->reads_each && !__atomic_load_n(&crowd->stop, __ATOMIC_RELAXED);
	     i++) {
		uint64_t block = next_random(&seed) % CROWD_BLOCKS;
		int err;

		data[0] = 0;
		err = ringway_shared_read(queue, 0, thread * 512, block, 1);
		must(err == crowd->tolerated ? 0 : err);
		for (size_t word = 0; !err && word < WORDS; word++)
			if (data[word] != ~(block * WORDS + word))
				ck_abort_msg("thread %u got wrong data for block %lu", thread,
					     block);
		__atomic_add_fetch(err ? &crowd->failed : &crowd->good, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

void crowd_start(struct crowd *crowd, unsigned int threads, long reads)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	crowd->thread_count = threads;
	crowd->started = 0;
	crowd->reads_each = reads;
	/* Held back until all exist: a guest that is busy with them takes long over each new one. */
	pthread_barrier_init(&crowd->gate, NULL, threads);
	for (unsigned int i = 0; i < threads; i++)
		must(-pthread_create(&crowd->threads[i], &small, read_and_check, crowd));
}

void crowd_join(struct crowd *crowd)
{
	for (unsigned int i = 0; i < crowd->thread_count; i++)
		pthread_join(crowd->threads[i], NULL);
}

void crowd_await(struct crowd *crowd, long count)
{
	count += __atomic_load_n(&crowd->good, __ATOMIC_RELAXED);
	while (__atomic_load_n(&crowd->good, __ATOMIC_RELAXED) < count)
		usleep(5000);
}
