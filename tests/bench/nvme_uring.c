// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The NVMe cases through io_uring passthrough at its best: polled, with a fixed
 * buffer, file and ring. DEVICE is a generic node such as /dev/ng0n1.
 */
#include <fcntl.h>
#include <liburing.h>
#include <linux/nvme_ioctl.h>
#include <sys/mman.h>

#include "nvme_cases.h"

#define NVME_READ 0x02

static struct io_uring ring;
static char *memory;
static unsigned int reaped;
static uint64_t seen;

static char *set_up(const char *device, size_t bytes)
{
	const unsigned int flags = IORING_SETUP_IOPOLL | IORING_SETUP_SQE128 | IORING_SETUP_CQE32 |
				   IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_COOP_TASKRUN |
				   IORING_SETUP_DEFER_TASKRUN;
	int fd = open(device, O_RDONLY);
	struct iovec buffer;

	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	buffer = (struct iovec){ memory, bytes };
	if (fd < 0 || memory == MAP_FAILED)
		err(1, "%s", device);
	if (io_uring_queue_init(DEPTH, &ring, flags) || io_uring_register_files(&ring, &fd, 1) ||
	    io_uring_register_buffers(&ring, &buffer, 1) || io_uring_register_ring_fd(&ring) != 1)
		errx(1, "cannot set up io_uring");
	return memory;
}

static __always_inline void submit_batch(const uint64_t *blocks, unsigned int batch, size_t size)
{
	for (size_t i = 0; i < batch; i++) {
		struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
		struct nvme_uring_cmd *command = (struct nvme_uring_cmd *)entry->cmd;

		entry->opcode = IORING_OP_URING_CMD;
		entry->flags = IOSQE_FIXED_FILE;
		entry->cmd_op = NVME_URING_CMD_IO;
		entry->uring_cmd_flags = IORING_URING_CMD_FIXED;
		entry->user_data = i;
		command->opcode = NVME_READ;
		command->nsid = 1;
		command->addr = (uintptr_t)memory + i * size;
		command->data_len = size;
		command->cdw10 = blocks[i];
		command->cdw12 = size / SECTOR_SIZE - 1;
	}
	if (io_uring_submit(&ring) != (int)batch)
		errx(1, "io_uring_submit failed");
	reaped = 0;
	seen = 0;
}

static __always_inline bool reap_batch(unsigned int batch)
{
	struct io_uring_cqe *completion;
	unsigned int head, count = 0;

	/* One call, which finds the drive done unless the pause was too short. */
	if (io_uring_wait_cqe_nr(&ring, &completion, batch - reaped))
		errx(1, "io_uring_wait_cqe_nr failed");
	io_uring_for_each_cqe(&ring, head, completion) {
		if (completion->res)
			errx(1, "a read failed with %d", completion->res);
		seen |= 1ULL << completion->user_data;
		count++;
	}
	io_uring_cq_advance(&ring, count);
	reaped += count;
	return reaped == batch;
}

static void finish_batch(unsigned int batch)
{
	while (reaped < batch)
		reap_batch(batch);
	if (seen != (1ULL << batch) - 1)
		errx(1, "the tags are wrong");
}
