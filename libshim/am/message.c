// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The heap memory of messages that are not in a ring. */
#include <stdlib.h>

#include "am.h"

/*
 * After a burst of long messages malloc() gives its pages back, and faulting them in
 * for the next burst costs more than the copies do. So some messages are kept as spares.
 */
#define MIN_SPARE_BYTES 4096
#define ALL_SPARE_BYTES (1U << 20)

/* Whether a payload of @length may join @used bytes of kept messages, or of queued ones. */
int ringway_am_check_room(const struct endpoint *self, size_t used, size_t length)
{
	if (used < self->group.held_bytes && length <= self->group.held_bytes)
		return 0;
	return ringway_fail(
		-ENOBUFS,
		"no room for a message of %zu bytes beside %zu that are waiting: held_bytes allows %zu",
		length, used, self->group.held_bytes);
}

static struct message *take_spare(struct endpoint *self)
{
	struct message *spare = TAILQ_FIRST(&self->spares);

	if (spare) {
		TAILQ_REMOVE(&self->spares, spare, link);
		self->spare_bytes -= spare->charge;
	}
	return spare;
}

/* Allocates a message with @length bytes of storage. */
int ringway_am_hold(struct endpoint *self, size_t length, struct message **result)
{
	size_t charge = sizeof(struct message) + length;
	struct message *message = charge < MIN_SPARE_BYTES ? NULL : take_spare(self);

	if (message && message->charge != charge) {
		free(message);
		message = NULL;
	}
	if (!message)
		message = malloc(charge);
	if (!message)
		return ringway_fail_memory();

	message->payload = message->storage;
	message->charge = charge;
	self->held_bytes += charge;
	*result = message;
	return 0;
}

/* Frees @message, if it is not NULL and ringway_am_hold() made it. */
void ringway_am_drop(struct endpoint *self, struct message *message)
{
	if (!message || !message->charge)
		return;
	self->held_bytes -= message->charge;
	if (message->charge < MIN_SPARE_BYTES ||
	    self->spare_bytes + message->charge > ALL_SPARE_BYTES) {
		free(message);
		return;
	}
	TAILQ_INSERT_HEAD(&self->spares, message, link);
	self->spare_bytes += message->charge;
}

void ringway_am_free_spares(struct endpoint *self)
{
	struct message *spare;

	while ((spare = take_spare(self)))
		free(spare);
}
