// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "objects.h"

char raw_reason[RINGWAY_REASON_SIZE];

int raw_sized_call(int fd, unsigned long command, void *args, size_t size)
{
	struct ringway_ioc_header *header = args;
	int result;

	raw_reason[0] = '\0';
	header->size = size;
	header->reason = (uintptr_t)raw_reason;
	result = ioctl(fd, command, args);
	return result < 0 ? -errno : result;
}

void *raw_map(int fd, struct ringway_region region)
{
	void *memory = mmap(NULL, region.length, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    region.offset);

	if (memory == MAP_FAILED && errno == EACCES)
		memory = mmap(NULL, region.length, PROT_READ, MAP_SHARED, fd, region.offset);
	return memory == MAP_FAILED ? NULL : memory;
}

int raw_context(void)
{
	int fd = open(RINGWAY_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int raw_buffer(int context, void *data, size_t length)
{
	struct ringway_ioc_register args = { .address = (uintptr_t)data, .length = length };

	return raw_call(context, RINGWAY_BUFFER_REGISTER, &args) ?: (int)args.id;
}

int raw_drive(int context, unsigned int flags)
{
	struct ringway_ioc_drive_open args = { .header.flags = flags,
					       .pci = RINGWAY_PCI_ADDRESS(0, 0, 0x18, 0) };

	return raw_call(context, RINGWAY_DRIVE_OPEN, &args);
}

int raw_queue(int drive, unsigned int flags, unsigned int depth,
	      struct ringway_ioc_queue_create *layout)
{
	*layout = (struct ringway_ioc_queue_create){ .header.flags = flags, .depth = depth };
	return raw_call(drive, RINGWAY_QUEUE_CREATE, layout);
}

int raw_jobs(int context, unsigned int depth, struct ringway_ioc_jobs_create *layout)
{
	*layout = (struct ringway_ioc_jobs_create){ .depth = depth };
	return raw_call(context, RINGWAY_JOBS_CREATE, layout);
}

int raw_group(int context, const char *name, unsigned int size)
{
	struct ringway_ioc_am_open args = { .size = size };

	snprintf(args.name, sizeof(args.name), "%s", name);
	return raw_call(context, RINGWAY_AM_OPEN, &args);
}

int raw_join(int group, unsigned int rank, unsigned int ring_bytes,
	     struct ringway_ioc_am_join *layout)
{
	*layout = (struct ringway_ioc_am_join){ .rank = rank, .ring_bytes = ring_bytes };
	return raw_call(group, RINGWAY_AM_JOIN, layout);
}

static struct ringway_address loopback(uint16_t port)
{
	return (struct ringway_address){ { 0, 0, htonl(0xffff), htonl(INADDR_LOOPBACK) },
					 .port = port };
}

struct ringway_address silent_address(void)
{
	static struct sockaddr_in address;
	socklen_t size = sizeof(address);

	if (!address.sin_port) {
		int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

		address = (struct sockaddr_in){ AF_INET };
		if (bind(fd, &address, size) || getsockname(fd, &address, &size))
			err(1, "cannot bind a socket");
	}
	return loopback(ntohs(address.sin_port));
}

struct ringway_ioc_am_listen loopback_port(unsigned int size, unsigned int ring_bytes)
{
	return (struct ringway_ioc_am_listen){ .address = loopback(0),
					       .size = size,
					       .ring_bytes = ring_bytes,
					       .timeout_ms = RINGWAY_NET_MAX_TIMEOUT_MS,
					       .line_megabits = 1000 };
}

int raw_link(int endpoint, unsigned int rank, struct ringway_region *region)
{
	struct ringway_ioc_am_connect args = { .address = silent_address(), .rank = rank };
	int error = raw_call(endpoint, RINGWAY_AM_CONNECT, &args);

	*region = args.link;
	return error;
}
