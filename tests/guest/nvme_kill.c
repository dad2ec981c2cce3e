// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Kills clients at random moments of their I/O, while another process checks its own data. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

#define BYTES (128 << 10)
#define DEPTH 16

/* What the processes share. */
struct board {
	bool victim_busy;
	bool stop;
	unsigned int checks;
};

static volatile struct board *board;

/* Its memory is new each time, so that it takes over the pages that victims have left. */
static void verify_until_stopped(void)
{
	static unsigned char expected[BYTES];
	uint64_t seed = 1;
	struct rig rig;

	rig_open(&rig, 0, 4, 0, BYTES);
	while (!board->stop) {
		struct ringway_buffer *fresh;
		unsigned char *data;

		must(ringway_buffer_alloc(rig.context, BYTES, &fresh));
		data = ringway_buffer_data(fresh);
		fill_randomly(expected, BYTES, &seed);
		memcpy(data, expected, BYTES);
		must(ringway_queue_write(rig.queue, fresh, 0, 0, BYTES / 512, 0, 0));
		must(next_completion(rig.queue).error);
		must(ringway_queue_read(rig.queue, rig.buffer, 0, 0, BYTES / 512, 0));
		must(next_completion(rig.queue).error);
		if (memcmp(rig.data, expected, BYTES) || memcmp(data, expected, BYTES))
			_exit(1);
		must(ringway_buffer_unregister(fresh));
		board->checks++;
	}
	_exit(0);
}

static void run_until_killed(uint64_t seed)
{
	struct ringway_completion completions[DEPTH];
	bool direct = next_random(&seed) % 2;
	struct rig rig;

	if (!direct)
		must(seteuid(3000));
	rig_open(&rig, 0, DEPTH, direct ? RINGWAY_QUEUE_DIRECT : 0, BYTES);
	for (;;) {
		uint64_t bits = next_random(&seed), block = BYTES / 512 + bits % 4096;
		uint32_t count = 1 + (bits >> 16) % (BYTES / 512);
		int err = bits >> 32 & 1 ?
				  ringway_queue_write(rig.queue, rig.buffer, 0, block, count, 0,
						      0) :
				  ringway_queue_read(rig.queue, rig.buffer, 0, block, count, 0);

		if (err != -EAGAIN) {
			must(err);
			continue;
		}
		ringway_queue_submit(rig.queue);
		board->victim_busy = true;
		must(ringway_queue_wait(rig.queue, completions, DEPTH, -1));
	}
}

static struct ringway_controller_record controller(void)
{
	struct ringway_controller_record *records;

	ck_assert_int_eq(must(ringway_nvme_list_controllers(&records)), 1);
	return records[0];
}

START_TEST(killed_clients_harm_nobody_and_leave_nothing)
{
	int rounds = atoi(getenv("ROUNDS") ?: "1000");
	long pinned = pinned_pages();
	struct ringway_controller_record after;
	uint64_t seed = 2;
	pid_t verifier;

	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	grant_blocks(3000, BYTES / 512, 8192, true);
	verifier = fork();
	if (!verifier)
		verify_until_stopped();

	/* An extra round in ten kills during the set-up instead. */
	for (int round = 0; round < rounds + rounds / 10; round++) {
		pid_t victim;

		board->victim_busy = false;
		victim = fork();
		if (!victim)
			run_until_killed(round);
		while (round < rounds && !board->victim_busy)
			usleep(1000);
		usleep(next_random(&seed) % 8000);
		kill(victim, SIGKILL);
		ck_assert_int_eq(wait_for(victim), 128 + SIGKILL);
	}

	board->stop = true;
	ck_assert_int_eq(wait_for(verifier), 0);
	ck_assert_int_gt(board->checks, rounds / 10);
	after = controller();
	ck_assert(after.free_queues == after.queues && !after.resets);
	ck_assert_int_eq(pinned_pages(), pinned);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, killed_clients_harm_nobody_and_leave_nothing);
}
