// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * raw DOMAIN:BUS:DEVICE.FUNCTION
 *
 * A client with no library: only uapi/, ioctl() and mmap(). It reads the first
 * block of a claimed drive through a guarded queue, passes its first line from
 * one rank to another through a message ring, and reads the DRAM counters.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <linux/ringway_am.h>
#include <linux/ringway_mem.h>
#include <linux/ringway_nvme.h>

#define RANKS	   2
#define RING_BYTES RINGWAY_AM_MIN_RING_BYTES

#define load_acquire(word)	   __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define store_release(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)

#define call(fd, command, args) call_sized(fd, command, #command, &(args)->header, sizeof(*(args)))

static int call_sized(int fd, unsigned long command, const char *name,
		      struct ringway_ioc_header *header, size_t size)
{
	static char reason[RINGWAY_REASON_SIZE];
	int result;

	header->size = size;
	header->reason = (uintptr_t)reason;
	result = ioctl(fd, command, header);
	if (result < 0)
		err(1, "%s: %s", name, reason);
	return result;
}

static void *map(int fd, const struct ringway_region *region, int protection)
{
	void *memory = mmap(NULL, region->length, protection, MAP_SHARED, fd, region->offset);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static uint64_t parse_address(char *text)
{
	unsigned long fields[4];

	for (int i = 0; i < 4; i++) {
		fields[i] = strtoul(text, &text, 16);
		if (*text++ != "::."[i])
			errx(2, "give the whole PCI address, such as 0000:01:00.0");
	}
	return RINGWAY_PCI_ADDRESS(fields[0], fields[1], fields[2], fields[3]);
}

static void read_first_block(int context, uint64_t pci, void *data, size_t length)
{
	struct ringway_ioc_register buffer = { .address = (uintptr_t)data, .length = length };
	struct ringway_ioc_queue_create layout = { .depth = 1 };
	struct ringway_ioc_drive_open opening = { .pci = pci };
	struct ringway_ioc_drive_map mapping = {};
	struct ringway_queue_control *control;
	const struct ringway_queue_status *status;
	const struct ringway_cqe *completions;
	struct ringway_request *requests;
	int drive, queue;

	drive = call(context, RINGWAY_DRIVE_OPEN, &opening);
	call(context, RINGWAY_BUFFER_REGISTER, &buffer);
	mapping.buffer = buffer.id;
	call(drive, RINGWAY_DRIVE_MAP, &mapping);

	queue = call(drive, RINGWAY_QUEUE_CREATE, &layout);
	control = map(queue, &layout.submission, PROT_READ | PROT_WRITE);
	status = map(queue, &layout.completion, PROT_READ);
	requests = (void *)((char *)control + RINGWAY_NVME_PAGE_SIZE);
	completions = (const void *)((const char *)status + RINGWAY_NVME_PAGE_SIZE);

	requests[0] = (struct ringway_request){ .opcode = RINGWAY_OP_READ,
						.count = 1,
						.buffer = buffer.id };
	control->sq_tail = 1;
	if (ioctl(queue, RINGWAY_QUEUE_SUBMIT))
		err(1, "RINGWAY_QUEUE_SUBMIT");

	while ((load_acquire(&completions[0].status) & 1) != control->cq_phase)
		if (RINGWAY_QUEUE_ERROR(load_acquire(&status->word)))
			errx(1, "the queue stopped: %s",
			     strerror(RINGWAY_QUEUE_ERROR(status->word)));
	if (completions[0].status >> 1)
		errx(1, "the read failed with NVMe status %#x", completions[0].status >> 1);
	store_release(&control->cq_head, 1);
}

/* Joins as @rank, and returns the channel from rank 0 to rank 1 as this rank maps it. */
static struct ringway_am_channel *join(int group, unsigned int rank,
				       struct ringway_am_control **control)
{
	struct ringway_ioc_am_join args = { .rank = rank, .ring_bytes = RING_BYTES };
	int endpoint = call(group, RINGWAY_AM_JOIN, &args);
	char *channels = map(endpoint, &args.channels, PROT_READ | PROT_WRITE);

	*control = map(endpoint, &args.control, PROT_READ | PROT_WRITE);
	return (void *)(channels + RINGWAY_AM_CHANNEL_OFFSET(RANKS, RING_BYTES, 0, 1));
}

/* This process is both ranks, and the ring is empty, so nobody waits or sleeps. */
static void pass_message(int context, const char *text, size_t length)
{
	struct ringway_ioc_am_open opening = { .size = RANKS };
	int group = call(context, RINGWAY_AM_OPEN, &opening);
	struct ringway_am_control *sender, *receiver;
	struct ringway_am_channel *out = join(group, 0, &sender), *in = join(group, 1, &receiver);
	__u64 header;

	memcpy(&out->ring[1], text, length);
	out->ring[RINGWAY_AM_RECORD_BYTES(length) / sizeof(header)] = 0;
	store_release(&out->ring[0],
		      RINGWAY_AM_HEADER(RINGWAY_AM_FIRST_TURN, RINGWAY_AM_SHORT, 0, length));
	store_release(&sender->doorbells[1].bells[0], 1);
	store_release(&sender->doorbells[1].rung, 1);

	if (!__atomic_exchange_n(&receiver->doorbells[1].rung, 0, __ATOMIC_ACQUIRE) ||
	    !__atomic_exchange_n(&receiver->doorbells[1].bells[0], 0, __ATOMIC_ACQUIRE))
		errx(1, "the bell did not ring");
	header = load_acquire(&in->ring[0]);
	if (RINGWAY_AM_TURN(header) != RINGWAY_AM_FIRST_TURN)
		errx(1, "the message did not come");
	printf("rank 1 got: %.*s\n", (int)RINGWAY_AM_LENGTH(header), (const char *)&in->ring[1]);
}

static void print_traffic(int context)
{
	struct ringway_ioc_mem_open opening = {};
	struct ringway_ioc_mem_sample fresh = {};
	int meter = call(context, RINGWAY_MEM_OPEN, &opening);
	const struct ringway_mem_page *page = map(meter, &opening.page, PROT_READ);
	struct ringway_mem_sample snapshot;
	__u32 sequence;

	do {
		sequence = load_acquire(&page->sequence);
		snapshot = page->sample;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence & 1 || sequence != load_acquire(&page->sequence));
	printf("snapshot: %llu bytes read, %llu written\n", snapshot.read_bytes,
	       snapshot.write_bytes);

	call(meter, RINGWAY_MEM_SAMPLE, &fresh);
	printf("sample: %llu bytes read, %llu written%s\n", fresh.sample.read_bytes,
	       fresh.sample.write_bytes, page->flags & RINGWAY_MEM_SIMULATED ? " (simulated)" : "");
}

int main(int argc, char **argv)
{
	static char block[65536] __attribute__((__aligned__(RINGWAY_NVME_PAGE_SIZE)));
	struct ringway_ioc_query query = {};
	size_t length = 0;
	int context;

	if (argc != 2)
		errx(2, "usage: raw DOMAIN:BUS:DEVICE.FUNCTION");
	context = open(RINGWAY_DEVICE, O_RDWR);
	if (context < 0)
		err(1, RINGWAY_DEVICE);
	call(context, RINGWAY_QUERY, &query);

	read_first_block(context, parse_address(argv[1]), block, sizeof(block));
	while (length < RINGWAY_AM_MAX_SHORT && block[length] >= ' ' && block[length] <= '~')
		length++;
	pass_message(context, block, length);

	if (query.features & RINGWAY_FEATURE_MEM)
		print_traffic(context);
	else
		puts("this machine has no DRAM counters");
	return 0;
}
