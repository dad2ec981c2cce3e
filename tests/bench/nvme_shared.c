// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The NVMe cases on a shared queue, and one more:
 *
 *   PROGRAM DEVICE doorbells   prints the submission doorbell writes for each read,
 *                              when 32 threads have theirs ready together
 */
#include <pthread.h>

#include <ringway/nvme_admin.h>
#include <ringway/nvme_shared.h>

#define OWN_CASE count_doorbells
#include "nvme_cases.h"

static struct ringway_shared_queue *the_queue;
static int handles[MAX_BATCH];
static char *the_memory;
static pthread_barrier_t together;

static __attribute__((__noreturn__, __cold__)) void give_up(int error)
{
	errx(1, "a read failed: %s", strerror(-error));
}

static char *set_up(const char *device, size_t bytes)
{
	struct ringway_context *context;
	struct ringway_buffer *buffer;
	struct ringway_shared *shared;
	struct ringway_drive *drive;
	struct ringway_shared_config config = { &drive, 1, 1, MAX_BATCH, &buffer, 1 };

	if (ringway_open(&context) || ringway_drive_open(context, device, 0, 0, &drive) ||
	    ringway_buffer_alloc(context, bytes, &buffer) ||
	    ringway_shared_create(&config, &shared))
		errx(1, "%s", ringway_last_error());
	the_queue = ringway_shared_pick(ringway_shared_get_set(shared), 0);
	return ringway_buffer_data(buffer);
}

static __always_inline void start(struct ringway_shared_queue *queue, size_t index, uint64_t block,
				  size_t size)
{
	struct ringway_shared_request request = { .opcode = RINGWAY_OP_READ,
						  .offset = index * size,
						  .block = block,
						  .count = size / SECTOR_SIZE };
	int handle = ringway_shared_start(queue, &request);

	if (handle < 0)
		give_up(handle);
	handles[index] = handle;
}

static __always_inline void finish(size_t index)
{
	int error = ringway_shared_finish(the_queue, handles[index], NULL);

	if (error)
		give_up(error);
}

static __always_inline void submit_batch(const uint64_t *blocks, unsigned int batch, size_t size)
{
	struct ringway_shared_queue *queue = the_queue;

	for (size_t i = 0; i < batch; i++)
		start(queue, i, blocks[i], size);
	ringway_shared_submit(queue);
}

/* If the drive is not done, the wait counts against this side. */
static __always_inline bool reap_batch(unsigned int batch)
{
	for (size_t i = 0; i < batch; i++)
		finish(i);
	return true;
}

static void finish_batch(unsigned int batch)
{
}

static void *read_together(void *argument)
{
	size_t index = (uintptr_t)argument;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t block = random() % (DRIVE_BYTES / 4096) * (4096 / SECTOR_SIZE);

		pthread_barrier_wait(&together);
		start(the_queue, index, block, 4096);
		pthread_barrier_wait(&together);
		finish(index);
		check_data(the_memory + index * 4096, &block, 1, 4096);
	}
	return NULL;
}

static bool count_doorbells(const char *device, const char *name)
{
	struct ringway_queue_record *queues;
	pthread_t threads[MAX_BATCH];

	if (strcmp(name, "doorbells"))
		return false;
	the_memory = set_up(device, MAX_BATCH * 4096);
	pthread_barrier_init(&together, NULL, MAX_BATCH);
	for (uintptr_t i = 0; i < MAX_BATCH; i++)
		if (pthread_create(&threads[i], NULL, read_together, (void *)i))
			errx(1, "cannot start a thread");
	for (int i = 0; i < MAX_BATCH; i++)
		pthread_join(threads[i], NULL);

	if (ringway_nvme_list_queues(&queues) != 1 || queues->counters.reads != ROUNDS * MAX_BATCH)
		errx(1, "the counters are wrong");
	printf("%.3f\n", (double)queues->counters.doorbells / (double)queues->counters.reads);
	return true;
}
