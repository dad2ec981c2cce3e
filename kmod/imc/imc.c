// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The machine's one sampler: of the registers if there are any, or else of attached events. */
#include <linux/mutex.h>

#include "imc/imc.h"
#include "imc/sampler.h"

/* Protects @sampler, and keeps it from stopping. */
static DEFINE_MUTEX(lock);
static struct ringway_sampler *sampler;

/* Why there are no registers to read, or empty. */
static char no_registers[RINGWAY_REASON_SIZE] __ro_after_init;

static const char *absence(void)
{
	return READ_ONCE(sampler) ? NULL : no_registers;
}

static int start(struct ringway_imc_source *source)
{
	if (IS_ERR(source))
		return PTR_ERR(source);
	WRITE_ONCE(sampler, ringway_sampler_start(source));
	return sampler ? 0 : -ENOMEM;
}

static void stop(void)
{
	if (sampler)
		ringway_sampler_stop(sampler);
	WRITE_ONCE(sampler, NULL);
}

static int mem_open(void *context, void *args, struct ringway_call *call)
{
	int err;

	if (mutex_lock_killable(&lock))
		return -EINTR;
	if (sampler)
		err = ringway_meter_create(sampler, args, call);
	else
		err = ringway_fail(call, -ENODEV, "%s", no_registers);
	mutex_unlock(&lock);
	return err;
}

static int may_change_events(struct sk_buff *skb, struct genl_info *info)
{
	int err = ringway_netlink_require_admin(skb, info);

	if (!err && !no_registers[0])
		return ringway_refuse(
			info->extack, -EOPNOTSUPP,
			"this CPU's free-running counters are in use, and need no events");
	return err;
}

static int do_attach(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *events = info->attrs[RINGWAY_A_MEM_EVENTS];
	size_t size = sizeof(struct ringway_mem_event);
	int err = may_change_events(skb, info);

	if (err)
		return err;
	if (!events || !nla_len(events) || nla_len(events) % size)
		return ringway_refuse(info->extack, -EINVAL, "this needs an array of events");

	mutex_lock(&lock);
	if (sampler)
		err = ringway_refuse(info->extack, -EEXIST, "events are attached already");
	else
		err = start(ringway_imc_open_events(nla_data(events), nla_len(events) / size,
						    info->extack));
	mutex_unlock(&lock);
	return err;
}

static int do_detach(struct sk_buff *skb, struct genl_info *info)
{
	int err = may_change_events(skb, info);

	if (err)
		return err;
	mutex_lock(&lock);
	if (!sampler)
		err = ringway_refuse(info->extack, -ENOENT, "no events are attached");
	stop();
	mutex_unlock(&lock);
	return err;
}

/* To find no counters is no error. */
static int imc_init(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const char *fault = NULL;
	int err = start(ringway_imc_discover(&fault));

	if (err != -ENODEV)
		return err;
	snprintf(no_registers, sizeof(no_registers),
		 "no DRAM counters on this %s (%.12s family %#x model %#x): %s",
		 ringway_imc_is_emulated() ? "virtual machine" : "CPU", cpu->x86_vendor_id,
		 cpu->x86, cpu->x86_model, fault);
	return 0;
}

static const struct ringway_ioctl context_ioctls[] = {
	RINGWAY_IOCTL_ROW(RINGWAY_MEM_OPEN, mem_open, struct ringway_ioc_mem_open, page, 0), {}
};

static const struct nla_policy attach_policy[RINGWAY_A_MEM_EVENTS + 1] = {
	[RINGWAY_A_MEM_EVENTS] = { .type = NLA_BINARY,
				   .len = RINGWAY_MEM_MAX_EVENTS *
					  sizeof(struct ringway_mem_event) },
};

static const struct genl_ops commands[] = { RINGWAY_COMMAND(RINGWAY_CMD_MEM_ATTACH, do_attach,
							    attach_policy),
					    /* Without a policy, any attribute is refused. */
					    { .cmd = RINGWAY_CMD_MEM_DETACH, .doit = do_detach },
					    {} };

const struct ringway_subsystem ringway_imc = {
	.init = imc_init,
	.exit = stop,
	.feature = RINGWAY_FEATURE_MEM,
	.absence = absence,
	.ioctls = context_ioctls,
	.commands = commands,
};
