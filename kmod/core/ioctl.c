// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copies ioctl arguments in and out, and publishes new objects. */
#include <linux/file.h>
#include <linux/uaccess.h>

#include "core/ioctl.h"
#include "core/trace.h"

/* Records why @call failed, and returns @error. */
int ringway_fail(struct ringway_call *call, int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(call->reason, sizeof(call->reason), format, args);
	va_end(args);
	return error;
}

static int copy_args_in(const struct ringway_ioctl *row, const struct ringway_ioc_header *header,
			void *args, const void __user *user, struct ringway_call *call)
{
	int err;

	if (header->size < row->min_size || header->size > PAGE_SIZE)
		return ringway_fail(call, -EINVAL, "the argument's size is %u, and should be %u",
				    header->size, row->size);
	if (header->flags & ~row->flags)
		return ringway_fail(call, -EOPNOTSUPP, "this module does not know flags %#x",
				    header->flags & ~row->flags);

	err = copy_struct_from_user(args, row->size, user, header->size);
	if (err == -E2BIG)
		return ringway_fail(call, err, "the argument sets fields newer than this module");

	/* The process may have changed the header since it was checked. */
	memcpy(args, header, sizeof(*header));
	return err;
}

static int copy_result_out(void __user *user, const void *args, size_t size,
			   struct ringway_call *call)
{
	if (copy_to_user(user, args, size))
		return -EFAULT;
	if (!call->file)
		return 0;
	fd_install(call->fd, call->file);
	return call->fd;
}

long ringway_dispatch(const struct ringway_ioctl *table, void *object, unsigned int command,
		      unsigned long user_args)
{
	u64 args[RINGWAY_MAX_ARGS_SIZE / sizeof(u64)];
	void __user *user = (void __user *)user_args;
	const struct ringway_ioctl *row = table;
	struct ringway_ioc_header header;
	struct ringway_call call = {};
	int ret;

	while (row->handler && row->command != command)
		row++;
	if (!row->handler)
		return -ENOTTY;
	if (copy_from_user(&header, user, sizeof(header)))
		return -EFAULT;

	ret = copy_args_in(row, &header, args, user, &call);
	if (!ret)
		ret = row->handler(object, args, &call);
	if (!ret)
		ret = copy_result_out(user, args, min_t(size_t, header.size, row->size), &call);
	trace_ringway_ioctl(command, ret, ret < 0 ? call.reason : "");
	if (ret >= 0)
		return ret;

	if (call.file) {
		put_unused_fd(call.fd);
		fput(call.file);
	}
	if (header.reason && call.reason[0] &&
	    copy_to_user(u64_to_user_ptr(header.reason), call.reason, sizeof(call.reason)))
		return -EFAULT;
	return ret;
}
