// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Makes one ioctl: a sound one, with a few fields changed. */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fuzz.h"

/* The module numbers its ioctls with a byte. */
static struct call calls[256];
static size_t call_count;

void set_up_calls(void)
{
	const struct call *tables[] = { core_calls, drive_calls, message_calls, job_calls };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct call *call = tables[i]; call->name; call++) {
			calls[call_count++] = *call;
			expect(call->name, call->expectation);
		}
	}
}

/* Other threads write the arena, so its answer tells nothing. It may end before the argument. */
static void call_from_arena(int fd, const struct call *call, const void *args)
{
	size_t length = call->size - 8 * below(2);
	int made = ioctl(fd, call->command, memcpy(arena + ARENA_BYTES - length, args, length));

	if (made > 0 && call->finish)
		close(made);
}

static void try_call(const struct call *call, struct object *object)
{
	union {
		struct ringway_ioc_header header;
		unsigned long number;
		char bytes[PAGE_BYTES];
	} args = {};
	int result, fd = one_in(64) ? objects[below(KINDS)][0].fd : object->fd;

	if (!fd || !object->fd)
		return;
	if (call->size)
		args.header = (struct ringway_ioc_header){ call->size, .reason = somewhere() };
	if (call->prepare)
		call->prepare(object, &args);
	mutate(&args, call->size + sizeof(args.number));

	if (call->size && one_in(32)) {
		call_from_arena(fd, call, &args);
		return;
	}
	result = ioctl(fd, call->command, call->size ? (unsigned long)&args : args.number);
	tally(call->name, result >= 0);
	if (result >= 0 && call->finish)
		call->finish(object, &args, result);
}

void make_call(void)
{
	const struct call *call = choose_lacking(calls, call_count);

	try_call(call, &objects[call->kind][below(SLOTS)]);
}

void follow_with(unsigned int command, struct object *object)
{
	const struct call *call = calls;

	while (call->command != command)
		call++;
	if (object && !one_in(8))
		try_call(call, object);
}
