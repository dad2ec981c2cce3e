// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The files that a process holds, and all that can be done to them but ioctls. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz.h"

/*
 * Each region of each slot has an address of its own, where nothing else is ever
 * mapped. A mutated pointer into the arena reaches neither these nor the program.
 */
#define WINDOWS	     ((char *)0x3a5a50000000)
#define WINDOW_BYTES (32UL << 20)

struct object objects[KINDS][SLOTS];
char *const arena = (char *)0x200000000000;

static const char *const mappings[KINDS] = {
	[QUEUE] = "mmap of a queue",
	[ENDPOINT] = "mmap of an endpoint",
	[LONER] = "mmap of an endpoint with peers",
	[JOBS] = "mmap of a job ring",
	[METER] = "mmap of a meter",
};

static int epoll_fd;

void set_up_objects(void)
{
	if (mmap(arena, ARENA_BYTES, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != arena)
		err(EXIT_FAILURE, "cannot map the arena");
	epoll_fd = epoll_create1(0);
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (mappings[kind])
			expect(mappings[kind], ANYONE);
	expect("a write over a mapping", ANYONE);
}

void *window(const struct object *object, unsigned int region)
{
	return WINDOWS + ((object - objects[0]) * REGIONS + region) * WINDOW_BYTES;
}

bool is_playground(const void *address)
{
	return address >= window(objects[0], 0) && address < window(objects[KINDS], 0);
}

static struct object *any_object(void)
{
	return &objects[below(KINDS)][below(SLOTS)];
}

static struct object *object_with_regions(void)
{
	enum kind kind;

	while (!mappings[kind = below(KINDS)])
		;
	return &objects[kind][below(SLOTS)];
}

uint64_t somewhere(void)
{
	if (!privileged && one_in(16))
		return (uintptr_t)window(object_with_regions(), below(2));
	return (uintptr_t)arena + below(ARENA_BYTES / BUFFER_BYTES) * BUFFER_BYTES;
}

static void map(struct object *object, void *address, struct ringway_region region, int flags)
{
	const char *name = mappings[(object - objects[0]) / SLOTS];
	bool mapped = false;

	/* Writable if the module lets it be. */
	for (int write = PROT_WRITE; !mapped && write >= 0; write -= PROT_WRITE)
		mapped = mmap(address, region.length % WINDOW_BYTES, PROT_READ | write,
			      flags | MAP_FIXED, object->fd ?: -1, region.offset) == address;
	if (name)
		tally(name, mapped);
}

void map_region(struct object *object, unsigned int region)
{
	if (object->regions[region].length)
		map(object, window(object, region), object->regions[region], MAP_SHARED);
}

static void close_slot(struct object *object)
{
	int fd = atomic_exchange(&object->fd, 0);

	if (fd)
		close(fd);
}

/* An object needs time to get anywhere, so a newcomer seldom takes its slot. */
struct object *adopt(enum kind kind, struct object made)
{
	struct object *object = &objects[kind][below(SLOTS)];
	int old;

	if (object->fd && !one_in(4)) {
		close(made.fd);
		return NULL;
	}
	memcpy(&object->parent, &made.parent, sizeof(made) - offsetof(struct object, parent));
	old = atomic_exchange(&object->fd, made.fd);
	if (old)
		close(old);
	for (unsigned int region = 0; region < REGIONS; region++)
		map_region(object, region);
	return object;
}

void open_context(void)
{
	int fd = open(RINGWAY_DEVICE, O_RDWR);

	if (fd > 0)
		follow_with(RINGWAY_BUFFER_REGISTER, adopt(CONTEXT, (struct object){ fd }));
}

void close_object(void)
{
	close_slot(any_object());
}

void poll_objects(void)
{
	struct epoll_event event = { EPOLLIN | (one_in(2) ? EPOLLET : 0) };
	struct pollfd files[] = { { any_object()->fd, POLLIN },
				  { object_with_regions()->fd, POLLIN | POLLOUT } };

	poll(files, ARRAY_SIZE(files), one_in(4));
	epoll_ctl(epoll_fd, one_in(4) ? EPOLL_CTL_DEL : EPOLL_CTL_ADD, files[1].fd, &event);
	epoll_wait(epoll_fd, &event, 1, 0);
}

void change_mapping(void)
{
	static const int advice[] = { MADV_DONTNEED,	  MADV_REMOVE,	 MADV_DOFORK,
				      MADV_POPULATE_READ, MADV_WILLNEED, MADV_POPULATE_WRITE };
	struct object *object = object_with_regions();
	unsigned int index = below(REGIONS);
	struct ringway_region region = object->regions[index];
	char *address = window(object, index);
	size_t part = (1 + below(4)) * PAGE_BYTES;

	switch (below(12)) {
	case 0:
		munmap(address + below(2) * PAGE_BYTES, one_in(2) ? part : WINDOW_BYTES / 2);
		break;
	case 1:
		mprotect(address, part, PROT_READ | PROT_WRITE | (one_in(4) ? PROT_EXEC : 0));
		break;
	case 2:
		madvise(one_in(4) ? arena : address, part, advice[below(ARRAY_SIZE(advice))]);
		break;
	case 3:
		/* Moves it, copies it or makes it grow. */
		mremap(address, one_in(4) ? 0 : region.length % (WINDOW_BYTES / 2), part,
		       MREMAP_MAYMOVE | MREMAP_FIXED, address + WINDOW_BYTES / 2);
		break;
	case 4:
	case 5:
		mutate_once(&region, sizeof(region));
		/* The administrator's doorbells must not appear where it writes records. */
		map(!privileged && one_in(4) ? any_object() : object, address, region,
		    one_in(8) ? MAP_PRIVATE : MAP_SHARED);
		break;
	default:
		map_region(object, index);
	}
}

void scribble(void)
{
	struct object *object = object_with_regions();
	unsigned int region = below(REGIONS);
	size_t length = object->regions[region].length % WINDOW_BYTES;
	char *start = window(object, region);

	if (privileged || !length)
		return;
	if (one_in(8)) {
		memset(start, below(256), below(length < ARENA_BYTES ? length : ARENA_BYTES));
	} else {
		/* The words that steer a ring are near the start of a page. */
		for (int count = 1 + below(8); count; count--)
			mutate_once(start + below(length / PAGE_BYTES) * PAGE_BYTES,
				    16 << below(9));
	}
	mutate_once(arena, ARENA_BYTES);
	tally("a write over a mapping", true);
}

/* The child may be the last to hold some files. */
void fork_briefly(void)
{
	pid_t child = _Fork();

	if (!child)
		_exit(0);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

void look_for_secret(void)
{
	if (memmem(arena, ARENA_BYTES, SECRET, strlen(SECRET)))
		errx(EXIT_FAILURE, "a block outside the grants has been read");
}
