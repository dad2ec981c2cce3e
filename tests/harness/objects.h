/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The module's objects, through uapi/ and libc alone, so that 32-bit programs can have them too.
 * Each call gives what its ioctl does, or a negative errno.
 */
#ifndef RINGWAY_TESTS_OBJECTS_H
#define RINGWAY_TESTS_OBJECTS_H

#include <stddef.h>

#include <linux/ringway_fpga.h>
#include <linux/ringway_mem.h>
#include <linux/ringway_net.h>
#include <linux/ringway_nvme.h>

/* The module's sentence about the last call, or empty. */
extern char raw_reason[RINGWAY_REASON_SIZE];

#define raw_call(fd, command, args) raw_sized_call(fd, command, args, sizeof(*(args)))
int raw_sized_call(int fd, unsigned long command, void *args, size_t size);

/* With all the access that the region allows. Gives NULL if it fails. */
void *raw_map(int fd, struct ringway_region region);

int raw_context(void);

/* Gives the buffer's id. */
int raw_buffer(int context, void *data, size_t length);

/* Opens the first namespace of the controller at 00:18.0. */
int raw_drive(int context, unsigned int flags);
int raw_queue(int drive, unsigned int flags, unsigned int depth,
	      struct ringway_ioc_queue_create *layout);

int raw_jobs(int context, unsigned int depth, struct ringway_ioc_jobs_create *layout);

int raw_group(int context, const char *name, unsigned int size);
int raw_join(int group, unsigned int rank, unsigned int ring_bytes,
	     struct ringway_ioc_am_join *layout);

/* A loopback address of a socket of this process's own, which never answers. */
struct ringway_address silent_address(void);

/* For rank 0 of @size, on any port of the loopback, with the longest time-out. */
struct ringway_ioc_am_listen loopback_port(unsigned int size, unsigned int ring_bytes);

/* Connects to @rank at silent_address(). */
int raw_link(int endpoint, unsigned int rank, struct ringway_region *region);

#endif
