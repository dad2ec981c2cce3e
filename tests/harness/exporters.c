// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exporters.h"

static int ask(const char *path, unsigned long command, unsigned long argument)
{
	int device = open(path, O_RDWR), result = ioctl(device, command, argument);

	ck_assert_msg(result >= 0, "%s: %s", path, strerror(errno));
	close(device);
	return result;
}

int export_scattered(size_t size, enum scattered_mode mode)
{
	return ask(SCATTERED_DEVICE, SCATTERED_EXPORT, size + mode);
}

int export_memory(size_t size)
{
	struct udmabuf_create create = { .size = size };
	int fd;

	if (strcmp(getenv("EXPORTER") ?: "", "udmabuf"))
		return export_scattered(size, SCATTERED_SOUND);

	create.memfd = memfd_create("exported", MFD_ALLOW_SEALING);
	ck_assert(!ftruncate(create.memfd, size) &&
		  !fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	fd = ask("/dev/udmabuf", UDMABUF_CREATE, (uintptr_t)&create);
	close(create.memfd);
	return fd;
}

struct ringway_buffer *import_memory(struct ringway_context *context, size_t size, size_t offset)
{
	int fd = export_memory(size);
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct ringway_buffer *buffer;

	ck_assert_ptr_ne(memory, MAP_FAILED);
	must(ringway_buffer_import(context, fd, offset, size - offset, memory + offset, &buffer));
	close(fd);
	return buffer;
}

void drop_memory(struct ringway_buffer *buffer, size_t offset)
{
	munmap((char *)ringway_buffer_data(buffer) - offset,
	       ringway_buffer_length(buffer) + offset);
	must(ringway_buffer_unregister(buffer));
}

long exported_things(void)
{
	return number_in_file("/sys/kernel/debug/dma_buf/bufinfo", "Total ") +
	       ask(SCATTERED_DEVICE, SCATTERED_HELD, 0);
}
