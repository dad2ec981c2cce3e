// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sizes of docs/limits.md that no other test tries at the limit and past it, under a memory cap. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "boards.h"
#include "crowd.h"
#include "kernel.h"
#include "objects.h"

#define PAGE 4096
#define MIB  (1L << 20)
#define USER 3003

static int context;

static void set_up(void)
{
	context = must(raw_context());
}

static int new_rank(void)
{
	struct ringway_ioc_am_join layout;

	return must(raw_join(raw_group(context, "", 1), 0, PAGE, &layout));
}

static int argument_bytes(uint64_t bytes)
{
	return raw_sized_call(context, RINGWAY_QUERY, calloc(1, bytes), bytes);
}

/* At the limit, the group's rings are 64 TiB. */
static int ring_bytes(uint64_t bytes)
{
	int group = must(raw_group(context, "", RINGWAY_AM_MAX_RANKS));
	struct ringway_ioc_am_join layout;
	int rank = raw_join(group, RINGWAY_AM_MAX_RANKS - 1, bytes, &layout);

	if (rank >= 0)
		((volatile char *)raw_map(rank, layout.channels))[layout.channels.length - 1] = 1;
	return rank;
}

static int link_to_last_rank(struct ringway_ioc_am_listen port)
{
	int rank = new_rank();
	struct ringway_region region;

	return raw_call(rank, RINGWAY_AM_LISTEN, &port) ?: raw_link(rank, port.size - 1, &region);
}

static int job_size(uint64_t ranks)
{
	return link_to_last_rank(loopback_port(ranks, PAGE));
}

static int link_bytes(uint64_t bytes)
{
	return link_to_last_rank(loopback_port(2, bytes));
}

static int peer_timeout(uint64_t value)
{
	struct ringway_ioc_am_listen port = loopback_port(2, PAGE);

	port.timeout_ms = value;
	return link_to_last_rank(port);
}

static int line_speed(uint64_t value)
{
	struct ringway_ioc_am_listen port = loopback_port(2, PAGE);

	port.line_megabits = value;
	return link_to_last_rank(port);
}

static int last_port(uint64_t value)
{
	struct ringway_ioc_am_listen port = loopback_port(2, PAGE);

	port.address.port = UINT16_MAX;
	port.last_port = value;
	return link_to_last_rank(port);
}

static int job_depth(uint64_t depth)
{
	struct ringway_ioc_jobs_create layout;

	return raw_jobs(context, depth, &layout);
}

static struct ringway_board_settings board;
static struct ringway_fpga_module *const last_module = &board.modules[RINGWAY_FPGA_MAX_MODULES - 1];

/* Gives the board the most modules that it can have, and clears its settings afterwards. */
static int try_board(void)
{
	int id;

	board.address = silent_address();
	for (int i = 0; i < RINGWAY_FPGA_MAX_MODULES; i++)
		board.modules[i].id = i + 1;
	id = ringway_fpga_add(&board);
	board = (struct ringway_board_settings){};
	return id < 0 ? id : ringway_fpga_remove(id);
}

static int board_rate(uint64_t value)
{
	board.rate = value;
	return try_board();
}

static int board_name(uint64_t value)
{
	memset(board.name, 'n', value);
	return try_board();
}

static int module_name(uint64_t value)
{
	memset(last_module->name, 'n', value);
	return try_board();
}

static int request_words(uint64_t value)
{
	last_module->request_words = value;
	return try_board();
}

static int reply_words(uint64_t value)
{
	last_module->reply_words = value;
	return try_board();
}

static int padding_words(uint64_t value)
{
	last_module->padding_words = value;
	return try_board();
}

static int granted_queues(uint64_t queues)
{
	struct ringway_grant grant = { .uid = USER, .gid = RINGWAY_NO_ID, .max_queues = queues };

	must(ringway_pci_name(test_drive(), grant.pci));
	return ringway_nvme_grant(&grant) ?: ringway_nvme_revoke(&grant);
}

static int segments(uint64_t count)
{
	struct ringway_segment *list = calloc(count, sizeof(*list));
	struct rig rig;

	rig_open(&rig, 0, 0, 0, PAGE);
	for (uint64_t i = 0; i < count; i++)
		list[i] = (struct ringway_segment){ rig.buffer, 0, 1 };
	return ringway_queue_readv(rig.queue, list, count, 0, 0) ?:
								   next_completion(rig.queue).error;
}

static int shared_depth(uint64_t depth)
{
	static struct crowd crowd;

	crowd_prepare(&crowd, 0, depth, CROWD_IN_PROCESS);
	return ringway_shared_create(&crowd.config, &crowd.shared) ?:
		       ringway_shared_read(ringway_shared_pick(ringway_shared_get_set(crowd.shared),
							       0),
					   0, 0, 0, 1);
}

static int open_drives(uint64_t count)
{
	struct ringway_drive *drives[RINGWAY_MAX_DRIVES + 1] = {};
	struct ringway_context *opener;
	int error = ringway_open(&opener);

	for (uint64_t i = 0; !error && i < count; i++)
		error = ringway_drive_open(opener, test_drive(), 0, 0, &drives[i]);
	while (count--)
		ringway_drive_close(drives[count]);
	return error;
}

static const struct limit {
	int (*try)(uint64_t value);
	uint64_t value;
	int step; /* to the next value, which is past it */
	int error;
	const char *words;
} limits[] = {
	{ argument_bytes, PAGE, 1, -EINVAL, "size is 4097" },
	{ ring_bytes, RINGWAY_AM_MAX_RING_BYTES, PAGE, -EINVAL, "up to 64 MiB" },
	{ job_size, RINGWAY_AM_MAX_RANKS, 1, -EINVAL, "at most 1024" },
	{ peer_timeout, RINGWAY_NET_MIN_TIMEOUT_MS, -1, -EINVAL, "100 ms to a day" },
	{ peer_timeout, RINGWAY_NET_MAX_TIMEOUT_MS, 1, -EINVAL, "100 ms to a day" },
	{ line_speed, 1, -1, -EINVAL, "1 Mbit/s" },
	{ line_speed, 10000000, 1, -EINVAL, "10 Tbit/s" },
	{ last_port, UINT16_MAX, 1, -EINVAL, "not a range of ports" },
	{ board_rate, RINGWAY_FPGA_MIN_RATE, -1, -ERANGE, "1 Mbit/s" },
	{ board_rate, RINGWAY_FPGA_MAX_RATE, 1, -ERANGE, "10 Gbit/s" },
	{ board_name, RINGWAY_FPGA_NAME_SIZE - 1, 1, -EINVAL, "at most 255" },
	{ module_name, 31, 1, -EINVAL, "up to 31" },
	{ request_words, RINGWAY_FPGA_MAX_WORDS, 1, -EINVAL, "at most 262144" },
	{ reply_words, RINGWAY_FPGA_MAX_WORDS, 1, -EINVAL, "at most 262144" },
	{ padding_words, RINGWAY_FPGA_MAX_PADDING, 1, -EINVAL, "at most 100" },
	{ granted_queues, RINGWAY_MAX_QUEUES, 1, -EINVAL, "at most 1024" },
	{ open_drives, RINGWAY_MAX_DRIVES, 1, -EMFILE, "at most 64" },
	{ segments, RINGWAY_MAX_SEGMENTS, 1, -EINVAL, "1 to 1024" },
	{ shared_depth, RINGWAY_SHARED_MAX_DEPTH, 1, -EINVAL, "1 to 1022" },
	{ link_bytes, RINGWAY_AM_MAX_RING_BYTES, PAGE, -EINVAL, "up to 64 MiB" },
	{ job_depth, RINGWAY_JOBS_MAX_DEPTH, 1, -EINVAL, "1 to 262144" },
};

/* The last rows take long on the debug kernel. */
#define SLOW_LIMITS 2

static void try_both_sides(const struct limit *limit)
{
	int past = limit->try(limit->value + limit->step);

	ck_assert_msg(past == limit->error && (strstr(raw_reason, limit->words) ||
					       strstr(ringway_last_error(), limit->words)),
		      "'%s': got %d: %s%s", limit->words, past, raw_reason, ringway_last_error());
	ck_assert_msg(limit->try(limit->value) >= 0, "'%s': at the limit: %s%s", limit->words,
		      raw_reason, ringway_last_error());
}

START_TEST(each_limit_can_be_reached_and_not_passed)
{
	enter_cgroup(384 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(limits) - (is_long_run() ? 0 : SLOW_LIMITS); i++)
		try_both_sides(&limits[i]);
}
END_TEST

START_TEST(the_time_out_of_drives_has_a_range)
{
	int fd = must(open("/sys/module/ringway/parameters/nvme_timeout", O_WRONLY));

	ck_assert(dprintf(fd, "0") < 0 && errno == EINVAL);
	ck_assert(dprintf(fd, "3601") < 0 && errno == EINVAL);
	ck_assert(dprintf(fd, "1") > 0 && dprintf(fd, "3600") > 0);
}
END_TEST

/* Its table of pages alone would be far over the cap. */
START_TEST(the_longest_buffer_is_refused_before_it_costs_anything)
{
	enter_cgroup(16 * MIB);
	become_user(USER);
	ck_assert_int_eq(raw_buffer(raw_context(), (void *)PAGE, RINGWAY_MAX_BUFFER_BYTES),
			 -ENOMEM);
	ck_assert_ptr_nonnull(strstr(raw_reason, "memlock limit"));
}
END_TEST

START_TEST(a_join_without_a_free_descriptor_loses_no_seat)
{
	int group = must(raw_group(context, "", 1)), last = must(dup(group));
	struct ringway_ioc_am_join layout;

	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ last + 1, last + 1 }));
	ck_assert_int_eq(raw_join(group, 0, PAGE, &layout), -EMFILE);
	close(last);
	ck_assert_int_eq(raw_join(group, 0, PAGE, &layout), last);
}
END_TEST

/* The kernel kills it, or refuses. Either way the module has let go of it all. */
START_TEST(rings_cannot_pass_the_memory_cap)
{
	pid_t taker = fork();
	int status;

	if (!taker) {
		enter_cgroup(8 * MIB);
		become_user(USER);
		_exit(-(_i ? link_bytes(RINGWAY_AM_MAX_RING_BYTES) :
			     job_depth(RINGWAY_JOBS_MAX_DEPTH)));
	}
	status = wait_for(taker);
	ck_assert_msg(status == ENOMEM || status == 128 + SIGKILL, "it ended with %d", status);
	close(context);
	ck_assert_int_eq(module_users(), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, each_limit_can_be_reached_and_not_passed);
	add_test(tests, the_time_out_of_drives_has_a_range);
	add_test(tests, the_longest_buffer_is_refused_before_it_costs_anything);
	add_test(tests, a_join_without_a_free_descriptor_loses_no_seat);
	add_loop_test(tests, rings_cannot_pass_the_memory_cap, 2);
}
