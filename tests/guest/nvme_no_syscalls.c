// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A million checked reads on a direct queue, in a process that any system call would kill. */
#include <unistd.h>

#include "rig.h"

#define READS  1000000
#define DEPTH  256
#define BLOCKS 2048

static struct rig rig;

static uint64_t *block_in_buffer(uint64_t place)
{
	return (uint64_t *)(rig.data + place * rig.info.block_size);
}

static int start_read(uint64_t place, uint64_t *seed)
{
	uint64_t block = next_random(seed) % BLOCKS;

	*block_in_buffer(place) = UINT64_MAX;
	return ringway_queue_read(rig.queue, rig.buffer, place * rig.info.block_size, block, 1,
				  block << 32 | place);
}

/* Returns an exit status. */
static int read_all(void)
{
	struct ringway_completion done[DEPTH];
	unsigned int started = 0, finished = 0;
	uint64_t seed = 1;

	for (; started < DEPTH; started++)
		if (start_read(started, &seed))
			return 1;
	while (finished < READS) {
		ringway_queue_submit(rig.queue);
		for (unsigned int i = ringway_queue_reap(rig.queue, done, DEPTH); i--; finished++) {
			uint32_t place = done[i].tag;

			if (done[i].error || *block_in_buffer(place) != done[i].tag >> 32)
				return 2;
			if (started++ < READS && start_read(place, &seed))
				return 3;
		}
	}
	return 0;
}

static int run_in_child(unsigned int kind)
{
	pid_t child = fork();

	if (child)
		return wait_for(child);

	rig_open(&rig, 0, DEPTH, kind, BLOCKS * 512);
	for (uint64_t block = 0; block < BLOCKS; block++)
		*block_in_buffer(block) = block;
	must(ringway_queue_write(rig.queue, rig.buffer, 0, 0, BLOCKS, 0, 0));
	must(next_completion(rig.queue).error);
	forbid_system_calls();
	_exit(read_all());
}

START_TEST(a_million_direct_reads_make_no_system_call)
{
	ck_assert_int_eq(run_in_child(RINGWAY_QUEUE_DIRECT), 0);
}
END_TEST

START_TEST(the_filter_catches_a_guarded_submit)
{
	ck_assert_int_eq(run_in_child(0), 128 + SIGSYS);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_million_direct_reads_make_no_system_call);
	add_test(tests, the_filter_catches_a_guarded_submit);
}
