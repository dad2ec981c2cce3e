// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * 65,536 GPU threads on one shared queue, against the software controller. What
 * the threads share is in GPU memory; the rings and the data are in the host's.
 */
#include <pthread.h>
#include <stdio.h>

#include "soft_drive.h"

#define THREADS	   65536
#define BLOCK_SIZE 256
#define ROUNDS	   4
#define DEPTH	   RINGWAY_SHARED_MAX_DEPTH
#define DATA_BYTES ((size_t)THREADS * SOFT_BLOCK)
#define SKIPPED	   77

static void check(cudaError_t error)
{
	if (error)
		errx(1, "%s", cudaGetErrorString(error));
}

/* With unified addressing, the GPU sees it at the same address. */
template <typename type> static type *on_host(size_t count)
{
	type *memory;

	check(cudaHostAlloc(&memory, count * sizeof(type), cudaHostAllocMapped));
	return (type *)memset(memory, 0, count * sizeof(type));
}

template <typename type> static type *on_gpu(const type *from, size_t count)
{
	type *memory;

	check(cudaMalloc(&memory, count * sizeof(type)));
	check(cudaMemcpy(memory, from, count * sizeof(type), cudaMemcpyHostToDevice));
	return memory;
}

static __global__ void work(ringway_shared_queue *queue, const uint64_t *data, soft_tally *tallies)
{
	uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;

	tallies[thread] = soft_work(queue, data, thread, ROUNDS);
}

static ringway_shared_queue *make_queue(soft_drive *drive, uint64_t *data)
{
	static __u64 addresses[DATA_BYTES / RINGWAY_NVME_PAGE_SIZE];
	static ringway_shared_slot slots[DEPTH + 1];
	ringway_shared_buffer buffer = soft_buffer(data, DATA_BYTES, addresses);
	ringway_shared_queue queue;

	soft_describe(drive, DEPTH, &queue, slots);
	buffer.addresses = on_gpu(addresses, buffer.page_count);
	queue.buffers = on_gpu(&buffer, 1);
	queue.slots = on_gpu(slots, DEPTH + 1);
	queue.tally = on_gpu(&queue.own_tally, 1);
	return on_gpu(&queue, 1);
}

static bool passes(bool posts_data, uint32_t reset_every)
{
	soft_tally *tallies = on_host<soft_tally>(THREADS), sum = {};
	uint64_t *data = on_host<uint64_t>(DATA_BYTES / sizeof(*data));
	soft_drive *drive = on_host<soft_drive>(1);
	ringway_shared_queue *queue;
	pthread_t controller;

	drive->posts_data = posts_data;
	drive->reset_every = reset_every;
	queue = make_queue(drive, data);
	if (pthread_create(&controller, NULL, soft_run, drive))
		errx(1, "cannot start a thread");

	void *arguments[] = { &queue, &data, &tallies };

	check(cudaLaunchKernel(work, THREADS / BLOCK_SIZE, BLOCK_SIZE, arguments));
	check(cudaDeviceSynchronize());
	__atomic_store_n(&drive->off, true, __ATOMIC_RELAXED);
	pthread_join(controller, NULL);

	for (int i = 0; i < THREADS; i++) {
		sum.good += tallies[i].good;
		sum.flawed += tallies[i].flawed;
		sum.reset += tallies[i].reset;
		sum.wrong += tallies[i].wrong;
	}
	printf("%u good, %u flawed, %u reset, %u wrong\n", sum.good, sum.flawed, sum.reset,
	       sum.wrong);
	return !sum.wrong && sum.good + sum.flawed + sum.reset == THREADS * ROUNDS &&
	       sum.reset <= drive->resets * DEPTH && !sum.reset == !reset_every;
}

int main(void)
{
	int count;
	cudaError_t error = cudaGetDeviceCount(&count);

	if (error) {
		printf("compiled, but there is no GPU: %s\n", cudaGetErrorString(error));
		return SKIPPED;
	}
	return !(passes(false, 0) && passes(true, 0) && passes(true, 20000));
}
