// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffers that hold rings. A controller would run whatever else was written there as commands. */
#include <linux/ringway_nvme.h>

#include "nvme/home.h"

int ringway_home_take(struct ringway_buffer *home, size_t size)
{
	struct buffer *buffer = to_buffer(home);
	unsigned int nobody = 0;

	if (home->skew || !buffer->data || (uintptr_t)buffer->data % RINGWAY_NVME_PAGE_SIZE)
		return ringway_fail(-EINVAL, "the home must have an address, on a page boundary");
	if (home->length < size)
		return ringway_fail(-EFAULT, "the home has %zu bytes, and these queues need %zu",
				    (size_t)home->length, size);
	/* Acquire: its last user is done with the memory. */
	if (!__atomic_compare_exchange_n(&buffer->borrowers, &nobody, 1, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return ringway_fail(-EBUSY, "the home is in use by another queue");
	__atomic_store_n(&buffer->is_home, true, __ATOMIC_RELAXED);
	return 0;
}

void ringway_home_leave(struct ringway_buffer *home)
{
	if (!home)
		return;
	__atomic_store_n(&to_buffer(home)->is_home, false, __ATOMIC_RELAXED);
	ringway_buffer_borrow(home, false);
}

int ringway_home_refuse_data(const struct ringway_buffer *buffer)
{
	if (__atomic_load_n(&to_buffer(buffer)->is_home, __ATOMIC_RELAXED))
		return ringway_fail(-EINVAL, "the home of a queue's rings cannot hold data too");
	return 0;
}
