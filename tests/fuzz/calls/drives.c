// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ioctls of <linux/ringway_nvme.h>. */
#include "fuzz.h"

#define BUFFER_PAGES (BUFFER_BYTES / PAGE_BYTES)
#define DOORBELLS    2

void set_up_drives(void)
{
	expect("a read and a write on one queue", ANYONE);
	expect("a direct queue", ADMINISTRATOR);
	expect("the DMA addresses of a buffer", ADMINISTRATOR);
}

/* Inside the grants, or at their edges. */
static uint64_t any_block(void)
{
	return FIRST_GRANTED - 8 + below(GRANTED + 16);
}

static void prepare_open(struct object *context, void *data)
{
	struct ringway_ioc_drive_open *args = data;

	args->header.flags = one_in(8) ? 0 : RINGWAY_DRIVE_WRITE;
	args->pci = below(4) < (privileged ? 1 : 3) ? GUARDED_DRIVE : SPARE_DRIVE;
}

static void finish_open(struct object *context, const void *data, int fd)
{
	struct object *drive = adopt(DRIVE, (struct object){ fd, context });

	follow_with(RINGWAY_DRIVE_MAP, drive);
	follow_with(RINGWAY_QUEUE_CREATE, drive);
}

static void prepare_check(struct object *drive, void *data)
{
	struct ringway_ioc_drive_check *args = data;

	args->header.flags = below(2) * RINGWAY_DRIVE_WRITE;
	args->block = any_block();
	args->count = below(16);
}

static void prepare_map(struct object *drive, void *data)
{
	struct ringway_ioc_drive_map *args = data;

	args->buffer = drive->parent->buffer;
	if (one_in(privileged ? 2 : 8)) {
		args->address_count = BUFFER_PAGES + ringway_list_count(BUFFER_PAGES);
		args->addresses = somewhere();
	}
}

static void finish_map(struct object *drive, const void *data, int result)
{
	const struct ringway_ioc_drive_map *args = data;

	drive->buffer = args->buffer;
	tally("the DMA addresses of a buffer", args->address_count);
}

static void prepare_create(struct object *drive, void *data)
{
	struct ringway_ioc_queue_create *args = data;

	args->depth = 1 + below(one_in(4) ? 200 : 12);
	if (privileged ? one_in(4) : !one_in(8))
		return;
	args->header.flags = RINGWAY_QUEUE_DIRECT | below(2) * RINGWAY_QUEUE_POLLED;
	if (one_in(4)) {
		args->ring_buffer = drive->buffer;
		args->cq_offset = BUFFER_BYTES / 2;
	}
}

static void finish_create(struct object *drive, const void *data, int fd)
{
	const struct ringway_ioc_queue_create *args = data;

	tally("a direct queue", args->header.flags & RINGWAY_QUEUE_DIRECT);
	adopt(QUEUE, (struct object){
			     fd, drive, .size = (uint16_t)args->depth + 1,
			     .regions = { args->submission, args->completion, args->doorbells } });
}

static struct ringway_request any_request(const struct object *queue, uint16_t id)
{
	static const uint8_t opcodes[] = { RINGWAY_OP_READ,	  RINGWAY_OP_READ,
					   RINGWAY_OP_WRITE,	  RINGWAY_OP_WRITE,
					   RINGWAY_OP_DEALLOCATE, RINGWAY_OP_FLUSH,
					   RINGWAY_OP_ZEROES };
	struct ringway_request request = {
		.opcode = opcodes[below(ARRAY_SIZE(opcodes))],
		.flags = one_in(16) * RINGWAY_FUA,
		.id = id,
		.count = 1 + below(one_in(2) ? 4 : 40),
		.block = any_block(),
		.offset = 4 * below(BUFFER_BYTES / 8),
		.buffer = queue->parent->buffer,
	};

	mutate(&request, sizeof(request));
	return request;
}

static void prepare_submit(struct object *queue, void *data)
{
	struct ringway_queue_control *control = window(queue, 0);
	struct ringway_request *requests = (void *)((char *)control + PAGE_BYTES);
	const struct ringway_queue_status *status = window(queue, 1);
	uint32_t entries = queue->size, tail = status->sq_head % entries;

	if (privileged)
		return;
	control->cq_head = tail;
	for (int count = 1 + below(3); count; count--) {
		requests[tail] = any_request(queue, tail);
		tail = (tail + 1) % entries;
	}
	control->sq_tail = tail;
}

static void prepare_counters(struct object *queue, void *data)
{
	((struct ringway_ioc_header *)data)->flags = one_in(8) * RINGWAY_COUNTERS_RESET;
}

static void finish_counters(struct object *queue, const void *data, int result)
{
	const struct ringway_ioc_queue_counters *args = data;

	tally("a read and a write on one queue", args->counters.reads && args->counters.writes);
}

static void prepare_lend(struct object *queue, void *data)
{
	((struct ringway_ioc_queue_lend *)data)->doorbells = (uintptr_t)window(queue, DOORBELLS);
}

static void finish_time_out(struct object *queue, const void *data, int result)
{
	follow_with(RINGWAY_QUEUE_RESTART, queue);
}

#define BARE sizeof(struct ringway_ioc_header)

const struct call drive_calls[] = {
	CALL(RINGWAY_DRIVE_OPEN, CONTEXT, 4, sizeof(struct ringway_ioc_drive_open), prepare_open,
	     finish_open),
	CALL(RINGWAY_DRIVE_QUERY, DRIVE, 2, sizeof(struct ringway_ioc_drive_query)),
	CALL(RINGWAY_DRIVE_CHECK, DRIVE, 2, sizeof(struct ringway_ioc_drive_check), prepare_check),
	CALL(RINGWAY_DRIVE_MAP, DRIVE, 16, sizeof(struct ringway_ioc_drive_map), prepare_map,
	     finish_map),
	CALL(RINGWAY_QUEUE_CREATE, DRIVE, 8, sizeof(struct ringway_ioc_queue_create),
	     prepare_create, finish_create),
	CALL(RINGWAY_QUEUE_SUBMIT, QUEUE, 50, 0, prepare_submit),
	CALL(RINGWAY_QUEUE_RESTART, QUEUE, 10, BARE),
	CALL(RINGWAY_QUEUE_TIME_OUT, QUEUE, 4, BARE, NULL, finish_time_out, ADMINISTRATOR),
	CALL(RINGWAY_QUEUE_COUNTERS, QUEUE, 6, sizeof(struct ringway_ioc_queue_counters),
	     prepare_counters, finish_counters),
	CALL(RINGWAY_QUEUE_END, QUEUE, 1, BARE),
	CALL(RINGWAY_QUEUE_LEND, QUEUE, 4, sizeof(struct ringway_ioc_queue_lend), prepare_lend,
	     .expectation = ADMINISTRATOR),
	CALL(RINGWAY_QUEUE_RECLAIM, QUEUE, 6, BARE),
	{}
};
