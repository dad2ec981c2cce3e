// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a user with a grant can and cannot reach, with or without the library's manners. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

#define USER  3000
#define BLOCK 512
#define PAGE  4096
#define DEPTH 15

/* Blocks that the user may write, and next to them blocks that it may only read. */
#define WRITABLE     64
#define READ_ONLY    128
#define GRANT_BLOCKS 64
#define ALL_BLOCKS   256

#define SECRET 0xa5
#define CANARY 0xc3

/* A guarded queue without the library. Its buffer has a canary before and after. */
struct raw {
	int context, drive, queue;
	struct ringway_ioc_queue_create layout;
	struct ringway_queue_control *control;
	struct ringway_request *requests;
	const struct ringway_queue_status *status;
	const struct ringway_cqe *completions;
	uint32_t buffer;
	unsigned char memory[8 * PAGE];
};

#define BUFFER_START (PAGE + 512)
#define BUFFER_BYTES (5 * PAGE)

static struct raw raw __attribute__((__aligned__(PAGE)));
static struct rig rig;
static bool scribbling;

#define call(fd, command, args) ((args)->header.size = sizeof(*(args)), ioctl(fd, command, args))

static void *map(const struct ringway_region *region, int protection, int flags)
{
	return mmap(NULL, region->length, protection, flags, raw.queue, region->offset);
}

static void raw_open(void)
{
	struct ringway_ioc_register buffer = { .address = (uintptr_t)raw.memory + BUFFER_START,
					       .length = BUFFER_BYTES };
	struct ringway_ioc_drive_open opening = { .header.flags = RINGWAY_DRIVE_WRITE,
						  .pci = RINGWAY_PCI_ADDRESS(0, 0, 0x18, 0) };
	struct ringway_ioc_drive_map mapping = {};

	memset(raw.memory, CANARY, sizeof(raw.memory));
	raw.context = must(open(RINGWAY_DEVICE, O_RDWR));
	raw.drive = must(call(raw.context, RINGWAY_DRIVE_OPEN, &opening));
	must(call(raw.context, RINGWAY_BUFFER_REGISTER, &buffer));
	raw.buffer = buffer.id;
	mapping.buffer = buffer.id;
	must(call(raw.drive, RINGWAY_DRIVE_MAP, &mapping));
	raw.layout = (struct ringway_ioc_queue_create){ .depth = DEPTH };
	raw.queue = must(call(raw.drive, RINGWAY_QUEUE_CREATE, &raw.layout));
	raw.control = map(&raw.layout.submission, PROT_READ | PROT_WRITE, MAP_SHARED);
	raw.status = map(&raw.layout.completion, PROT_READ, MAP_SHARED);
	raw.requests = (void *)((char *)raw.control + PAGE);
	raw.completions = (const void *)((const char *)raw.status + PAGE);
}

/* Returns the errno of submitting @request at the module's position. */
static int raw_submit(struct ringway_request request)
{
	raw.requests[raw.status->sq_head] = request;
	raw.control->sq_tail = (raw.status->sq_head + 1) % (DEPTH + 1);
	return ioctl(raw.queue, RINGWAY_QUEUE_SUBMIT) ? errno : 0;
}

/* Runs @function as the user, and checks that the blocks it may not write are as they were. */
static void as_user(void (*function)(void))
{
	pid_t child;

	rig_open(&rig, 0, 8, 0, 2 * ALL_BLOCKS * BLOCK);
	memset(rig.data, SECRET, ALL_BLOCKS * BLOCK);
	memset(rig.data + WRITABLE * BLOCK, 'w', GRANT_BLOCKS * BLOCK);
	memset(rig.data + READ_ONLY * BLOCK, 'r', GRANT_BLOCKS * BLOCK);
	must(ringway_queue_pwrite(rig.queue, rig.data, ALL_BLOCKS * BLOCK, 0));
	grant_blocks(USER, WRITABLE, GRANT_BLOCKS, true);
	grant_blocks(USER, READ_ONLY, GRANT_BLOCKS, false);

	child = fork();
	if (!child) {
		become_user(USER);
		function();
		_exit(0);
	}
	ck_assert_int_eq(wait_for(child), 0);
	revoke_all(USER);

	must(ringway_queue_pread(rig.queue, rig.data + ALL_BLOCKS * BLOCK, ALL_BLOCKS * BLOCK, 0));
	for (int block = 0; block < ALL_BLOCKS; block++)
		if (block < WRITABLE || block >= READ_ONLY)
			ck_assert_mem_eq(rig.data + block * BLOCK,
					 rig.data + (ALL_BLOCKS + block) * BLOCK, BLOCK);
}

static int read_or_write(bool write, uint64_t block, uint32_t count)
{
	must(write ? ringway_queue_write(rig.queue, rig.buffer, 0, block, count, 0, 0) :
		     ringway_queue_read(rig.queue, rig.buffer, 0, block, count, 0));
	return next_completion(rig.queue).error;
}

static void use_the_library(void)
{
	struct ringway_queue *queue;

	rig_open(&rig, 0, 4, 0, ALL_BLOCKS * BLOCK);
	ck_assert_int_eq(read_or_write(false, WRITABLE, 2 * GRANT_BLOCKS), 0);
	ck_assert(rig.data[0] == 'w' && rig.data[2 * GRANT_BLOCKS * BLOCK - 1] == 'r');
	ck_assert_int_eq(read_or_write(true, WRITABLE, GRANT_BLOCKS), 0);

	ck_assert_int_eq(read_or_write(false, WRITABLE - 1, 2), -EACCES);
	ck_assert_int_eq(read_or_write(false, READ_ONLY, GRANT_BLOCKS + 1), -EACCES);
	ck_assert_int_eq(read_or_write(true, READ_ONLY - 1, 2), -EACCES);
	must(ringway_queue_write_zeroes(rig.queue, READ_ONLY, 1, 0, 0));
	ck_assert_int_eq(next_completion(rig.queue).error, -EACCES);
	must(ringway_queue_deallocate(rig.queue, 0, ALL_BLOCKS, 0));
	ck_assert_int_eq(next_completion(rig.queue).error, -EACCES);
	ck_assert_ptr_null(memchr(rig.data, SECRET, ALL_BLOCKS * BLOCK));

	must_fail(ringway_queue_create(rig.drive, 1, RINGWAY_QUEUE_DIRECT, &queue), -EPERM,
		  "CAP_SYS_RAWIO");
	must_fail(ringway_nvme_release(test_drive()), -EPERM, "root");
	must_fail(ringway_nvme_reset_counters(test_drive(), 0), -EPERM, "root");
}

START_TEST(a_grant_covers_its_blocks_alone)
{
	as_user(use_the_library);
}
END_TEST

static void send_malformed_requests(void)
{
	struct ringway_request good = { RINGWAY_OP_READ, 0, 3, 1, WRITABLE }, bad;
	struct ringway_ioc_register unmapped = { .address = (uintptr_t)raw.memory, .length = PAGE };
	struct ringway_ioc_drive_map addresses = { .address_count = 7 };
	struct ringway_ioc_header header = { sizeof(header) };

	raw_open();
	good.buffer = raw.buffer;
	must(call(raw.context, RINGWAY_BUFFER_REGISTER, &unmapped));

#define REFUSED(field, value, error) \
	(bad = good, bad.field = (value), must(-(raw_submit(bad) != (error))))
	REFUSED(opcode, 0x04, EINVAL);
	REFUSED(opcode, 0x80, EINVAL);
	REFUSED(flags, RINGWAY_FUA, EINVAL);
	REFUSED(id, DEPTH + 1, EINVAL);
	REFUSED(count, 0, EINVAL);
	REFUSED(count, 0x10001, EINVAL);
	REFUSED(block, UINT64_MAX, ERANGE);
	REFUSED(block, 0, EACCES);
	REFUSED(offset, 2, EINVAL);
	REFUSED(offset, BUFFER_BYTES - BLOCK + 4, EFAULT);
	REFUSED(offset, -512ULL, EFAULT);
	REFUSED(buffer, 0, EFAULT);
	REFUSED(buffer, unmapped.id, EFAULT);
	REFUSED(reserved, 1, EINVAL);
	ck_assert_int_eq(raw.status->sq_head, 0);

	raw.requests[0] = good;
	raw.requests[1] = good;
	raw.control->sq_tail = 2;
	ck_assert(ioctl(raw.queue, RINGWAY_QUEUE_SUBMIT) && errno == EINVAL);
	ck_assert_int_eq(raw.status->sq_head, 1);

	addresses.buffer = raw.buffer;
	addresses.addresses = (uintptr_t)raw.memory;
	ck_assert(call(raw.drive, RINGWAY_DRIVE_MAP, &addresses) && errno == EPERM);
	ck_assert(ioctl(raw.queue, RINGWAY_QUEUE_TIME_OUT, &header) && errno == EPERM);
	ck_assert(ioctl(raw.queue, RINGWAY_QUEUE_RESTART, &header) && errno == EALREADY);
}

START_TEST(malformed_requests_are_refused)
{
	as_user(send_malformed_requests);
}
END_TEST

static void never_read_completions(void)
{
	struct ringway_request request = { RINGWAY_OP_READ, 0, 0, 1, WRITABLE };

	raw_open();
	request.buffer = raw.buffer;
	for (; request.id < DEPTH; request.id++)
		ck_assert_int_eq(raw_submit(request), 0);
	while (!(__atomic_load_n(&raw.completions[DEPTH - 1].status, __ATOMIC_ACQUIRE) & 1))
		usleep(1000);

	ck_assert_int_eq(raw_submit(request), EINVAL);
	raw.control->cq_head = 1;
	ck_assert_int_eq(raw_submit(request), 0);
}

START_TEST(the_completion_ring_never_overflows)
{
	as_user(never_read_completions);
}
END_TEST

static void try_other_mappings(void)
{
	struct ringway_region beyond;
	pid_t child;

	raw_open();
	beyond = (struct ringway_region){
		raw.layout.submission.offset + raw.layout.submission.length, PAGE
	};
	ck_assert_int_eq(raw.layout.doorbells.length, 0);
	ck_assert(map(&beyond, PROT_READ, MAP_SHARED) == MAP_FAILED);
	ck_assert(map(&raw.layout.completion, PROT_READ | PROT_WRITE, MAP_SHARED) == MAP_FAILED);
	ck_assert(map(&raw.layout.completion, PROT_READ, MAP_PRIVATE) == MAP_FAILED);
	ck_assert(mprotect((void *)raw.status, PAGE, PROT_READ | PROT_WRITE));
	ck_assert(mremap(raw.control, raw.layout.submission.length, 1 << 20, MREMAP_MAYMOVE) ==
		  MAP_FAILED);

	child = fork();
	if (!child)
		_exit(raw.control->sq_tail);
	ck_assert_int_eq(wait_for(child), 128 + SIGSEGV);
}

START_TEST(mappings_give_no_more_than_they_should)
{
	as_user(try_other_mappings);
}
END_TEST

/* Flips each field between values that pass and values that must not, while submits run. */
static void *scribble(void *unused)
{
	static const uint8_t opcodes[] = { 1, 2, 1, 2, 1, 2, 8, 9, 0, 4 };
	uint64_t seed = 7;

	while (__atomic_load_n(&scribbling, __ATOMIC_RELAXED)) {
		volatile struct ringway_request *request =
			&raw.requests[next_random(&seed) % (DEPTH + 1)];
		uint64_t bits = next_random(&seed);

		request->opcode = opcodes[bits % sizeof(opcodes)];
		request->id = (bits >> 8) % (DEPTH + 2);
		request->buffer = raw.buffer;
		request->count = 1 + (bits >> 16) % 48;
		request->block = (bits >> 24) % ALL_BLOCKS;
		request->offset = (int64_t)((bits >> 32) % 48 - 4) * BLOCK;
		if (bits >> 40 & 7) {
			request->count = 1 + (bits >> 16) % 8;
			request->block = WRITABLE + (bits >> 24) % (GRANT_BLOCKS - 8);
			request->offset = (bits >> 32) % 32 * BLOCK;
		}
		if (!(bits >> 48 & 0xff))
			((volatile uint32_t *)raw.control)[bits >> 56 & 7] = bits >> (bits & 63);
	}
	return NULL;
}

static void submit_while_scribbling(void)
{
	struct ringway_ioc_queue_counters tally = {};
	pthread_t thread;

	raw_open();
	scribbling = true;
	ck_assert(!pthread_create(&thread, NULL, scribble, NULL));
	for (unsigned int i = 0; tally.counters.reads + tally.counters.writes < 5000; i++) {
		raw.control->cq_head = (raw.status->sq_head + DEPTH + 1 - i % 8) % (DEPTH + 1);
		raw.control->sq_tail = (raw.status->sq_head + 1 + i % 5) % (DEPTH + 1);
		ioctl(raw.queue, RINGWAY_QUEUE_SUBMIT);
		if (i % 64 == 0)
			must(call(raw.queue, RINGWAY_QUEUE_COUNTERS, &tally));
		must(-!!memchr(raw.memory + BUFFER_START, SECRET, BUFFER_BYTES));
	}
	__atomic_store_n(&scribbling, false, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);

	ck_assert(!tally.counters.errors && !raw.status->word);
	for (size_t i = 0; i < sizeof(raw.memory); i++)
		if (i < BUFFER_START || i >= BUFFER_START + BUFFER_BYTES)
			must(-(raw.memory[i] != CANARY));
}

START_TEST(rewriting_requests_during_the_submit_gains_nothing)
{
	as_user(submit_while_scribbling);
}
END_TEST

START_TEST(unmapping_and_closing_in_any_order_frees_everything)
{
	long before = pinned_pages();
	struct ringway_drive_info info;

	rig_open(&rig, 0, 1, 0, PAGE);
	for (int order = 0; order < 120; order++) {
		int parts[] = { 0, 1, 2, 3, 4 };

		raw_open();
		ck_assert(!raw_submit((struct ringway_request){ RINGWAY_OP_READ, .count = 32,
								.buffer = raw.buffer }));
		for (int left = 5, code = order; left; code /= left--) {
			int part = parts[code % left];

			parts[code % left] = parts[left - 1];
			if (part == 3)
				munmap(raw.control, raw.layout.submission.length);
			else if (part == 4)
				munmap((void *)raw.status, raw.layout.completion.length);
			else
				close(part == 0 ? raw.context : part == 1 ? raw.drive : raw.queue);
		}
	}
	must(ringway_drive_query(rig.drive, &info));
	ck_assert_int_eq(info.free_queues, rig.info.free_queues - 1);
	ck_assert_int_eq(pinned_pages(), before + 1);
}
END_TEST

START_TEST(the_cap_counts_all_of_a_users_queues)
{
	struct ringway_drive_info info;
	struct ringway_queue *queue;
	struct rig other;

	shell("ringway nvme grant %s --user 3001 --write --queues 2", test_drive());
	become_user(3001);
	rig_open(&rig, 0, 1, 0, PAGE);
	rig_open(&other, 0, 1, 0, PAGE);
	ck_assert(rig.info.free_queues == 2 && other.info.free_queues == 1);
	must_fail(ringway_queue_create(rig.drive, 1, 0, &queue), -EDQUOT, "allows 2 queues");
	rig_close(&other);
	must(ringway_drive_query(rig.drive, &info));
	ck_assert_int_eq(info.free_queues, 1);
	must(ringway_queue_create(rig.drive, 1, 0, &queue));
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, a_grant_covers_its_blocks_alone);
	add_test(tests, malformed_requests_are_refused);
	add_test(tests, the_completion_ring_never_overflows);
	add_test(tests, mappings_give_no_more_than_they_should);
	add_test(tests, rewriting_requests_during_the_submit_gains_nothing);
	add_test(tests, unmapping_and_closing_in_any_order_frees_everything);
	add_test(tests, the_cap_counts_all_of_a_users_queues);
}
