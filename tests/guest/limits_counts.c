// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The counts of docs/limits.md that take long to reach, under a memory cap, and who pays for each object. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <ringway/am_peers.h>

#include "boards.h"
#include "kernel.h"
#include "objects.h"
#include "rig.h"

#define PAGE  4096
#define MIB   (1L << 20)
#define USER  3004
#define PIECE (16 * MIB)

static const char *usage;
static int context, parent;
static char page[PAGE] __attribute__((__aligned__(PAGE)));

static void set_up(void)
{
	allow_many_files();
	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	usage = enter_cgroup(768 * MIB);
	context = must(raw_context());
}

static void refused_with(int result, int error, const char *words)
{
	ck_assert_msg(result == error && strstr(raw_reason, words), "got %d: %s", result,
		      raw_reason);
}

START_TEST(grants_on_a_controller)
{
	struct ringway_grant one_more = { .uid = USER + 1, .gid = RINGWAY_NO_ID }, *all;
	struct ringway_ioc_drive_check check = { .block = 2 * (RINGWAY_MAX_GRANTS - 1),
						 .count = 1 };

	must(ringway_pci_name(test_drive(), one_more.pci));
	for (int i = 0; i < RINGWAY_MAX_GRANTS; i++)
		grant_blocks(USER, 2 * i, 1, false);
	must_fail(ringway_nvme_grant(&one_more), -ENOSPC, "1024");
	ck_assert_int_eq(ringway_nvme_list_grants(&all), RINGWAY_MAX_GRANTS);
	grant_blocks(USER, 0, 1, true);

	must(seteuid(USER));
	must(raw_call(must(raw_drive(context, 0)), RINGWAY_DRIVE_CHECK, &check));
	must(seteuid(0));
	revoke_all(USER);
}
END_TEST

START_TEST(drives_of_a_user)
{
	int drive;

	for (int i = 0; i < RINGWAY_MAX_DRIVES_PER_USER; i++)
		drive = must(raw_drive(context, 0));
	refused_with(raw_drive(context, 0), -EMFILE, "at most 4096");
	close(drive);
	must(raw_drive(context, 0));
}
END_TEST

static int use_and_unregister(int drive)
{
	uint64_t address;
	struct ringway_ioc_drive_map map = { .buffer = must(raw_buffer(context, page, PAGE)),
					     .address_count = 1,
					     .addresses = (uintptr_t)&address };

	return raw_call(drive, RINGWAY_DRIVE_MAP, &map) ?:
							  raw_call(context, RINGWAY_BUFFER_UNREGISTER,
								   &(struct ringway_ioc_unregister){ .id = map.buffer });
}

START_TEST(buffers_that_a_direct_queue_keeps)
{
	struct ringway_ioc_queue_create layout;
	int drive = must(raw_drive(context, 0));
	int queue = must(raw_queue(drive, RINGWAY_QUEUE_DIRECT, 1, &layout));

	for (int i = 0; i < RINGWAY_MAX_BUFFERS; i++)
		must(use_and_unregister(drive));
	refused_with(use_and_unregister(drive), -ENOSPC, "at most 16384");
	close(queue);
	must(use_and_unregister(drive));
}
END_TEST

/* The same huge pages over and over, for a buffer that is longer than the guest's memory. */
static char *repeat_piece(size_t length)
{
	char *space = mmap(NULL, length + PIECE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int huge = memfd_create("piece", MFD_HUGETLB);

	write_setting("/proc/sys/vm/nr_hugepages", "8");
	space += -(uintptr_t)space % PIECE;
	for (size_t at = 0; at < length; at += PIECE)
		if (mmap(space + at, PIECE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, huge,
			 0) == MAP_FAILED)
			ck_abort_msg("mmap: %s", strerror(errno));
	return space;
}

/* Its table of pages takes 512 MiB. */
START_TEST(the_longest_buffer)
{
	must(raw_buffer(context, repeat_piece(RINGWAY_MAX_BUFFER_BYTES), RINGWAY_MAX_BUFFER_BYTES));
	ck_assert_int_eq(number_in_file("/proc/self/status", "VmPin:"), PIECE >> 10);
}
END_TEST

/* One page in, a segment lies across the 4 GiB mark. A gap would be foreign memory, mapped as padding. */
START_TEST(the_iommu_maps_only_a_buffer_that_passes_4_gib)
{
	const size_t length = 4096 * MIB + PIECE - PAGE, pages = length / PAGE;
	struct ringway_ioc_drive_map map = { .address_count = pages + ringway_list_count(pages) };
	uint64_t *addresses = calloc(map.address_count, sizeof(*addresses));

	map.buffer = must(raw_buffer(context, repeat_piece(length) + PAGE, length));
	map.addresses = (uintptr_t)addresses;
	must(raw_call(must(raw_drive(context, 0)), RINGWAY_DRIVE_MAP, &map));
	ck_assert_uint_eq(addresses[pages - 1] - addresses[0], length - PAGE);
}
END_TEST

START_TEST(data_lands_on_both_sides_of_4_gib)
{
	const size_t mark = 4096 * MIB, length = mark + PIECE - PAGE, bytes = 16 * PAGE;
	char *data = repeat_piece(length) + PAGE;
	struct ringway_buffer *buffer;
	uint64_t seed = 1;
	struct rig rig;

	rig_open(&rig, 0, 2, KIND, bytes);
	fill_randomly(rig.data, bytes, &seed);
	must(ringway_queue_pwrite(rig.queue, rig.data, bytes, 0));
	must(ringway_buffer_register(rig.context, data, length, &buffer));
	for (size_t at = mark - bytes / 2; at + bytes <= length; at += MIB) {
		memset(data + at, 0, bytes);
		must(ringway_queue_read(rig.queue, buffer, at, 0, bytes / rig.info.block_size, 0));
		ck_assert_int_eq(next_completion(rig.queue).error, 0);
		ck_assert_mem_eq(data + at, rig.data, bytes);
	}
}
END_TEST

static int meet_new_endpoint(struct ringway_context *opener, struct ringway_endpoint *hub)
{
	struct ringway_endpoint *peer;
	struct ringway_am_ticket ticket;
	int rank;

	must(ringway_am_open(opener, NULL, 0, &peer) ?: ringway_am_ticket(peer, 0, &ticket));
	rank = ringway_am_connect(hub, &ticket);
	ringway_am_leave(peer);
	return rank;
}

START_TEST(peers_in_an_endpoints_life)
{
	struct ringway_context *opener;
	struct ringway_endpoint *hub;

	must(ringway_open(&opener) ?: ringway_am_open(opener, NULL, 0, &hub));
	for (int rank = 1; rank < RINGWAY_AM_MAX_RANKS; rank++)
		ck_assert_int_eq(must(meet_new_endpoint(opener, hub)), rank);
	must_fail(meet_new_endpoint(opener, hub), -ENOSPC, "at most 1023 peers");
}
END_TEST

START_TEST(boards)
{
	struct ringway_board_settings board = { silent_address() };
	struct ringway_board_record *all;

	/* The socket has all of 127/8. */
	for (int i = 0; i < RINGWAY_FPGA_MAX_BOARDS; i++) {
		must(ringway_fpga_add(&board));
		board.address.ip[3] = htonl(ntohl(board.address.ip[3]) + 1);
	}
	must_fail(ringway_fpga_add(&board), -ENOSPC, "64 boards");
	ck_assert_int_eq(ringway_fpga_list_boards(&all), RINGWAY_FPGA_MAX_BOARDS);
	must(ringway_fpga_remove(all[0].id));
	must(ringway_fpga_add(&board));
	remove_boards();
}
END_TEST

/* The board never answers, and the jobs have a day. */
START_TEST(words_in_a_job_ring)
{
	const int words = RINGWAY_FPGA_MAX_WORDS, fitting = RINGWAY_JOBS_MAX_WORDS / words;
	struct ringway_ioc_jobs_create layout;
	int jobs = must(raw_jobs(context, fitting + 1, &layout));
	int id = must(raw_buffer(context, malloc(4 * words), 4 * words));
	struct ringway_jobs_control *control = raw_map(jobs, layout.submission);
	struct ringway_jobs_status *status = raw_map(jobs, layout.completion);
	struct ringway_job_request *requests = (void *)control + RINGWAY_JOBS_RING_OFFSET;
	struct ringway_job_completion *done = (void *)status + RINGWAY_JOBS_RING_OFFSET;

	must(ringway_fpga_add(&(struct ringway_board_settings){ silent_address(),
								.modules = { { 1, words, 1 } } }));
	for (int i = 0; i <= fitting; i++)
		requests[i] = (struct ringway_job_request){ i, 0,     0, id, id,
							    1, words, 1, 0,  86400000 };
	control->sq_tail = fitting + 1;
	must(ioctl(jobs, RINGWAY_JOBS_SUBMIT, 0));
	ck_assert(status->cq_tail == 1 && done->tag == (unsigned int)fitting &&
		  done->error == -ENOBUFS);
	ck_assert_int_ge(number_in_file(usage, ""), 4L * RINGWAY_JOBS_MAX_WORDS);
	remove_boards();
}
END_TEST

static int make_context(int number)
{
	return raw_context();
}

static int make_buffer(int number)
{
	return raw_buffer(context, page, PAGE);
}

static int make_drive(int number)
{
	return raw_drive(context, 0);
}

static int make_used_buffer(int number)
{
	parent = parent ?: make_drive(0);
	return raw_call(parent, RINGWAY_DRIVE_MAP,
			&(struct ringway_ioc_drive_map){ .buffer = make_buffer(0) });
}

static int make_queue(int number)
{
	return raw_queue(make_drive(0), 0, 2047, &(struct ringway_ioc_queue_create){});
}

static int make_group(int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	return raw_group(context, name, 1);
}

static int make_rank(int number)
{
	parent = parent ?: raw_group(context, "", RINGWAY_AM_MAX_RANKS);
	return raw_join(parent, number, PAGE, &(struct ringway_ioc_am_join){});
}

static int make_port(int number)
{
	struct ringway_ioc_am_listen port = loopback_port(RINGWAY_AM_MAX_RANKS, PAGE);
	int rank = make_rank(number);

	return raw_call(rank, RINGWAY_AM_LISTEN, &port) ?: rank;
}

static int make_link(int number)
{
	static int rank;

	rank = rank ?: make_port(0);
	return raw_link(rank, number + 1, &(struct ringway_region){});
}

static int make_job_ring(int number)
{
	return raw_jobs(context, 1024, &(struct ringway_ioc_jobs_create){});
}

static int make_meter(int number)
{
	return raw_call(context, RINGWAY_MEM_OPEN, &(struct ringway_ioc_mem_open){});
}

static const struct {
	int (*make)(int number);
	int count;
} kinds[] = {
	{ make_context, 8000 },
	{ make_buffer, RINGWAY_MAX_BUFFERS },
	{ make_used_buffer, RINGWAY_MAX_BUFFERS },
	{ make_drive, RINGWAY_MAX_DRIVES_PER_USER },
	{ make_queue, 32 },
	{ make_group, 4000 },
	{ make_rank, RINGWAY_AM_MAX_RANKS },
	{ make_port, 256 },
	{ make_link, RINGWAY_AM_MAX_RANKS - 1 },
	{ make_job_ring, RINGWAY_JOBS_MAX_RINGS },
	{ make_meter, 8000 },
};

/* MemFree leaves out the pages that each CPU keeps at hand. */
static long free_bytes(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "r");
	long pages = 0, more;
	char line[256];

	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, " pages free %ld", &more) == 1 ||
		    sscanf(line, " count: %ld", &more) == 1)
			pages += more;
	fclose(zones);
	return pages * PAGE;
}

/* Linux charges nobody for some of its own records, such as those of vmalloc areas. */
START_TEST(a_user_pays_for_each_kind_of_object)
{
	long charged, taken;

	grant_blocks(USER, 0, 0, false);
	become_user(USER);
	charged = -number_in_file(usage, "");
	taken = free_bytes();
	for (int i = 0; i < kinds[_i].count; i++)
		must(kinds[_i].make(i));
	charged += number_in_file(usage, "");
	taken -= free_bytes();
	ck_assert_int_lt(taken, charged * 3 / 2 + MIB);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	add_test(tests, grants_on_a_controller);
	add_test(tests, drives_of_a_user);
	add_test(tests, buffers_that_a_direct_queue_keeps);
	add_test(tests, the_longest_buffer);
	add_test(tests, the_iommu_maps_only_a_buffer_that_passes_4_gib);
	add_loop_test(tests, data_lands_on_both_sides_of_4_gib, KINDS);
	add_test(tests, peers_in_an_endpoints_life);
	add_test(tests, boards);
	add_test(tests, words_in_a_job_ring);
	add_loop_test(tests, a_user_pays_for_each_kind_of_object, ARRAY_SIZE(kinds));
}
