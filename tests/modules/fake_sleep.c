// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Clears a page of the stand-in memory controller in each suspend, as a loss of power would. */
#include <linux/io.h>
#include <linux/module.h>
#include <linux/suspend.h>

static unsigned long address;
module_param(address, ulong, 0400);

static void __iomem *page;

static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE)
		memset_io(page, 0, PAGE_SIZE);
	return NOTIFY_OK;
}

/* After everyone else has prepared. */
static struct notifier_block power = { .notifier_call = power_changed, .priority = INT_MIN };

static int __init fake_sleep_init(void)
{
	page = ioremap(address, PAGE_SIZE);
	if (!page)
		return -ENOMEM;
	register_pm_notifier(&power);
	return 0;
}
module_init(fake_sleep_init);

static void __exit fake_sleep_exit(void)
{
	unregister_pm_notifier(&power);
	iounmap(page);
}
module_exit(fake_sleep_exit);

MODULE_DESCRIPTION("Restarts the stand-in memory controller's counters, for Ringway's tests");
MODULE_LICENSE("Dual MIT/GPL");
