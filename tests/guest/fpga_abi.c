// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's side of job rings, through uapi/: bad input, garbage and limits. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "boards.h"

#define ENTRIES 64

static const struct ringway_board_settings plain;

static int create(int device, struct ringway_ioc_jobs_create *layout, uint32_t depth)
{
	*layout = (struct ringway_ioc_jobs_create){ { sizeof(*layout) }, depth };
	return ioctl(device, RINGWAY_JOBS_CREATE, layout);
}

static void *map(int fd, struct ringway_region region, int protection)
{
	return mmap(NULL, region.length, protection, MAP_SHARED, fd, region.offset);
}

START_TEST(rings_have_limits_and_completions_are_read_only)
{
	int device = open(RINGWAY_DEVICE, O_RDWR), fd;
	struct ringway_ioc_jobs_create layout;
	void *status;

	ck_assert(create(device, &layout, 0) < 0 && errno == EINVAL);
	ck_assert(create(device, &layout, RINGWAY_JOBS_MAX_DEPTH + 1) < 0 && errno == EINVAL);
	fd = create(device, &layout, 5);
	ck_assert_uint_eq(layout.entries, 8);
	ck_assert(map(fd, layout.completion, PROT_WRITE) == MAP_FAILED && errno == EACCES);
	status = map(fd, layout.completion, PROT_READ);
	ck_assert(status != MAP_FAILED && mprotect(status, 4096, PROT_WRITE));

	for (int i = 1; i < RINGWAY_JOBS_MAX_RINGS; i++)
		fd = must(create(device, &layout, 1));
	ck_assert(create(device, &layout, 1) < 0 && errno == EMFILE);
	close(fd);
	must(create(device, &layout, 1));
}
END_TEST

/* A good request, with a field or two replaced. Its replies stay in the buffer's 64 bytes. */
static struct ringway_job_request mangled(uint32_t buffer, uint64_t *seed)
{
	static const uint32_t values[] = { 0, 1, 2, 48, 49, 1024, 1U << 30, UINT32_MAX };
	struct ringway_job_request request = { 0, 0, 0, buffer, buffer, RINGWAY_FPGA_DUMMY, 4, 4 };

	for (int changes = next_random(seed) % 3; changes; changes--)
		memcpy((char *)&request + next_random(seed) % (sizeof(request) / 4) * 4,
		       &values[next_random(seed) % ARRAY_SIZE(values)], 4);
	return request;
}

START_TEST(garbage_in_the_ring_harms_nothing)
{
	static uint8_t memory[3][64];
	struct ringway_ioc_register buffer = { { sizeof(buffer) }, (uintptr_t)memory[1], 64 };
	struct ringway_ioc_jobs_cancel cancel = { { sizeof(cancel), RINGWAY_JOBS_CANCEL_ALL } };
	int device = open(RINGWAY_DEVICE, O_RDWR);
	struct ringway_ioc_jobs_create layout;
	int fd = create(device, &layout, ENTRIES);
	struct ringway_jobs_control *control = map(fd, layout.submission, PROT_READ | PROT_WRITE);
	struct ringway_job_request *requests = (void *)control + RINGWAY_JOBS_RING_OFFSET;
	volatile struct ringway_jobs_status *status = map(fd, layout.completion, PROT_READ);
	struct fake_board *board = start_board(plain);
	uint64_t seed = 1;

	memset(memory[1], 1, 64);
	ck_assert(!ioctl(device, RINGWAY_BUFFER_REGISTER, &buffer));
	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < ENTRIES; i++)
			requests[i] = mangled(buffer.id, &seed);
		control->sq_tail = next_random(&seed);
		control->cq_wanted = next_random(&seed);
		control->cq_head = round % 4 ? status->sq_head : next_random(&seed);
		ck_assert(!ioctl(fd, RINGWAY_JOBS_SUBMIT, 0));
		if (round % 10 == 9)
			ck_assert(!ioctl(fd, RINGWAY_JOBS_CANCEL, &cancel));
		else if (round % 10 == 5)
			wait_until(status->cq_tail == status->sq_head);
	}

	ck_assert(status->cq_tail == status->sq_head && !status->waiting && !status->running);
	ck_assert_uint_gt(board_record(board->id).counters.jobs, 100);
	for (int i = 0; i < 64; i++)
		ck_assert(!memory[0][i] && !memory[2][i]);
}
END_TEST

START_TEST(bad_boards_are_refused)
{
	struct ringway_board_settings good = board_record(start_board(plain)->id).settings, bad;

	good.local.port = 0;
	must_fail(ringway_fpga_add(&good), -EEXIST, "added already");
	good.address.port = 9;
	bad = good;
	bad.address.ip[2] = 0;
	must_fail(ringway_fpga_add(&bad), -EAFNOSUPPORT, "only IPv4");
	bad = good;
	bad.rate = 1;
	must_fail(ringway_fpga_add(&bad), -ERANGE, "rate");
	bad = good;
	strcpy(bad.name, "\033[2J");
	must_fail(ringway_fpga_add(&bad), -EINVAL, "printable");
	bad = good;
	bad.modules[4] = (struct ringway_fpga_module){ 1, UINT32_MAX };
	must_fail(ringway_fpga_add(&bad), -EINVAL, "at most 262144");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, remove_boards, remove_boards);
	add_test(tests, rings_have_limits_and_completions_are_read_only);
	add_test(tests, garbage_in_the_ring_harms_nothing);
	add_test(tests, bad_boards_are_refused);
}
