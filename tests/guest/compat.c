// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A 32-bit program that makes the ioctls which examples/raw.c does not. Check has no such build. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/ringway_am_peers.h>

#include "objects.h"

#define PAGE 4096

#define expect(condition) \
	((condition) ? (void)0 : errx(1, "line %d: %s: %s", __LINE__, #condition, raw_reason))

_Static_assert(sizeof(void *) == 4, "this needs -m32");

static int context;

static int bare_call(int fd, unsigned long command)
{
	return raw_call(fd, command, &(struct ringway_ioc_header){});
}

static void use_buffers(void)
{
	struct ringway_ioc_register high = { .address = 1ULL << 32 | (uintptr_t)&context,
					     .length = 1 };
	struct udmabuf_create page = { memfd_create("page", MFD_ALLOW_SEALING), .size = PAGE };
	struct ringway_ioc_import import = { .length = PAGE };
	struct ringway_ioc_unregister unregister = {};

	expect(raw_call(context, RINGWAY_BUFFER_REGISTER, &high) == -EFAULT);
	expect(strstr(raw_reason, "buffer"));
	expect(!ftruncate(page.memfd, PAGE) && !fcntl(page.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	import.fd = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &page);
	expect(!raw_call(context, RINGWAY_BUFFER_IMPORT, &import));
	unregister.id = import.id;
	expect(!raw_call(context, RINGWAY_BUFFER_UNREGISTER, &unregister));
}

static void use_direct_queue(void)
{
	/* On the stack, whose addresses have the top bit set. */
	char data[PAGE] __attribute__((__aligned__(PAGE)));
	uint64_t address = 0;
	struct ringway_ioc_drive_map map = { .buffer = raw_buffer(context, data, PAGE),
					     .address_count = 1,
					     .addresses = (uintptr_t)&address };
	struct ringway_ioc_drive_check check = { .count = 1 };
	struct ringway_ioc_queue_counters counters = {};
	struct ringway_ioc_drive_query query = {};
	struct ringway_ioc_queue_create layout;
	struct ringway_ioc_queue_lend lend = {};
	int drive = raw_drive(context, 0);
	int queue = raw_queue(drive, RINGWAY_QUEUE_DIRECT, 1, &layout);
	struct ringway_queue_control *control = raw_map(queue, layout.submission);

	expect(!raw_call(drive, RINGWAY_DRIVE_QUERY, &query) && query.info.block_size == 512);
	expect(!raw_call(drive, RINGWAY_DRIVE_CHECK, &check));
	check.block = 1ULL << 32;
	expect(raw_call(drive, RINGWAY_DRIVE_CHECK, &check) == -EACCES);
	expect(!raw_call(drive, RINGWAY_DRIVE_MAP, &map) && address);

	control->tally.reads = 1ULL << 40;
	expect(!raw_call(queue, RINGWAY_QUEUE_COUNTERS, &counters));
	expect(counters.counters.reads == 1ULL << 40);

	lend.doorbells = (uintptr_t)raw_map(queue, layout.doorbells);
	expect(!raw_call(queue, RINGWAY_QUEUE_LEND, &lend));
	expect(!bare_call(queue, RINGWAY_QUEUE_RECLAIM));
	expect(!bare_call(queue, RINGWAY_QUEUE_TIME_OUT));
	expect(!bare_call(queue, RINGWAY_QUEUE_RESTART));
	expect(!bare_call(queue, RINGWAY_QUEUE_END));
}

/* The group is so large that its other regions lie beyond 4 GiB. */
static void use_network(void)
{
	struct ringway_ioc_am_listen port = loopback_port(2, PAGE);
	struct ringway_ioc_am_dismiss dismiss = { .rank = 1, .order = 7 };
	struct ringway_ioc_am_wake wake = {};
	struct ringway_ioc_am_join layout;
	int group = raw_group(context, "", 16);
	int rank = raw_join(group, 0, RINGWAY_AM_MAX_RING_BYTES, &layout);
	struct ringway_am_control *control = raw_map(rank, layout.control);
	struct ringway_region region;
	struct ringway_am_link *link;

	expect(control && layout.control.offset > UINT32_MAX);
	control->doorbells[0].asleep = 1;
	expect(!raw_call(rank, RINGWAY_AM_WAKE, &wake) && !control->doorbells[0].asleep);
	expect(!raw_call(group, RINGWAY_AM_DISMISS, &dismiss) && !dismiss.order);

	expect(!raw_call(rank, RINGWAY_AM_LISTEN, &port) && port.address.port);
	expect(!raw_link(rank, 1, &region));
	link = raw_map(rank, region);
	expect(link && !ioctl(rank, RINGWAY_AM_PUSH, 1));
	expect(!bare_call(rank, RINGWAY_AM_HANG_UP) && link->state == RINGWAY_LINK_CLOSED);
}

static int new_endpoint(struct ringway_ioc_am_invite *invite)
{
	int rank = raw_join(raw_group(context, "", 1), 0, PAGE, &(struct ringway_ioc_am_join){});

	*invite = (struct ringway_ioc_am_invite){ .full_rings = 1, .full_remote_rings = 1 };
	expect(!raw_call(rank, RINGWAY_AM_INVITE, invite));
	return rank;
}

static void use_peers(void)
{
	struct ringway_ioc_am_get_peer peer = { .rank = 1 };
	struct ringway_ioc_am_meet meet = {};
	struct ringway_ioc_am_invite invite;
	int first = new_endpoint(&invite), second;

	memcpy(meet.ticket, invite.ticket, sizeof(meet.ticket));
	second = new_endpoint(&invite);
	expect(!raw_call(second, RINGWAY_AM_MEET, &meet) && meet.rank == 1);
	expect(!raw_call(first, RINGWAY_AM_GET_PEER, &peer));
	expect(!memcmp(peer.ticket, invite.ticket, sizeof(peer.ticket)));
	expect(raw_map(first, peer.control) && raw_map(first, peer.channels));
}

/* There is no board. */
static void use_jobs(void)
{
	static uint32_t words[4];
	struct ringway_ioc_jobs_cancel cancel = { .cancelled = 7 };
	struct ringway_ioc_jobs_create layout;
	int jobs = raw_jobs(context, 1, &layout), id = raw_buffer(context, words, sizeof(words));
	struct ringway_jobs_control *control = raw_map(jobs, layout.submission);
	struct ringway_job_request *request = (void *)control + RINGWAY_JOBS_RING_OFFSET;
	struct ringway_job_completion *done = raw_map(jobs, layout.completion) +
					      RINGWAY_JOBS_RING_OFFSET;

	*request =
		(struct ringway_job_request){ 1ULL << 40, 0, 0, id, id, RINGWAY_FPGA_DUMMY, 4, 4 };
	control->sq_tail = 1;
	expect(!ioctl(jobs, RINGWAY_JOBS_SUBMIT, 0));
	expect(done->tag == request->tag && done->error == -ENODEV && done->request_words == 4);
	expect(!raw_call(jobs, RINGWAY_JOBS_CANCEL, &cancel) && !cancel.cancelled);
}

static void use_meter(void)
{
	struct ringway_mem_page details = {};
	struct ringway_ioc_mem_sample sample = { .details = (uintptr_t)&details,
						 .details_size = sizeof(details) };
	int meter = raw_call(context, RINGWAY_MEM_OPEN, &(struct ringway_ioc_mem_open){});

	expect(!raw_call(meter, RINGWAY_MEM_SAMPLE, &sample));
	expect(details.controller_count && details.sample.time_ns == sample.sample.time_ns);
}

int main(void)
{
	context = raw_context();
	use_buffers();
	use_direct_queue();
	use_network();
	use_peers();
	use_jobs();
	use_meter();
	return 0;
}
