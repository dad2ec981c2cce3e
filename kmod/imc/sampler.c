// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads the counters often enough to lose no wrap, and keeps the snapshot page. */
#include <linux/gfp.h>
#include <linux/spinlock.h>
#include <linux/suspend.h>
#include <linux/timer.h>

#include "imc/discovery.h"
#include "imc/imc.h"

/* A 32-bit counter takes 2.7 s to wrap at 100 GB/s, which is more than its CPUs can move. */
#define UNWATCHED_JIFFIES HZ

/* The second jiffy makes up for the first being partly over. */
#define WATCHED_JIFFIES (nsecs_to_jiffies(RINGWAY_MEM_INTERVAL_NS) + 2)

static struct ringway_imc imc;
static struct ringway_mem_page *page;

/* A timer, since a process that polls at real-time priority would starve a work item. */
static struct timer_list timer;

/* Protects the counters, the page and what follows. */
static DEFINE_SPINLOCK(lock);
static unsigned int watchers;
static bool suspended;
static u64 read_at_ns;

/* With @counting off, whatever the counters did since the last reading is left out. */
static void read_counters(bool counting)
{
	const struct ringway_imc_layout *layout = imc.layout;
	unsigned int i;

	for (i = 0; i < imc.count; i++) {
		struct ringway_imc_controller *controller = &imc.controllers[i];
		u64 reads = ringway_imc_read(controller, layout->reads);
		u64 writes = ringway_imc_read(controller, layout->writes);

		if (!counting) {
			controller->reads.last = reads;
			controller->writes.last = writes;
		}
		ringway_counter_advance(&controller->reads, reads, layout->bits);
		ringway_counter_advance(&controller->writes, writes, layout->bits);
	}
	read_at_ns = ktime_get_ns();
}

static void take_sample(struct ringway_mem_sample *sample)
{
	unsigned int i;

	if (!suspended)
		read_counters(true);
	*sample = (struct ringway_mem_sample){ .time_ns = read_at_ns };
	for (i = 0; i < imc.count; i++) {
		sample->read_bytes += imc.controllers[i].reads.bytes;
		sample->write_bytes += imc.controllers[i].writes.bytes;
	}
}

static void publish_if_due(void)
{
	struct ringway_mem_sample sample;
	unsigned int i;

	if (ktime_get_ns() - page->sample.time_ns < RINGWAY_MEM_INTERVAL_NS)
		return;
	take_sample(&sample);

	WRITE_ONCE(page->sequence, page->sequence + 1);
	/* A reader that sees any of the new figures must see the odd number. */
	smp_wmb();
	page->sample = sample;
	for (i = 0; i < imc.count; i++) {
		page->controllers[i].read_bytes = imc.controllers[i].reads.bytes;
		page->controllers[i].write_bytes = imc.controllers[i].writes.bytes;
	}
	/* Release: one that sees the even number must see all of them. */
	smp_store_release(&page->sequence, page->sequence + 1);
}

static void publish_and_rearm(void)
{
	publish_if_due();
	/* Never later than it is: opening and closing in a loop must not put it off. */
	timer_reduce(&timer, jiffies + (watchers ? WATCHED_JIFFIES : UNWATCHED_JIFFIES));
}

static void timer_expired(struct timer_list *unused)
{
	spin_lock(&lock);
	publish_and_rearm();
	spin_unlock(&lock);
}

/* Counts a file that opens (1) or closes (-1). */
void ringway_imc_watch(int change)
{
	spin_lock_bh(&lock);
	watchers += change;
	publish_and_rearm();
	spin_unlock_bh(&lock);
}

/* A @fresh sample stays off the page, where it would show others what happened just now. */
void ringway_imc_sample(struct ringway_mem_sample *sample, bool fresh)
{
	spin_lock_bh(&lock);
	if (fresh) {
		take_sample(sample);
	} else {
		publish_if_due();
		*sample = page->sample;
	}
	spin_unlock_bh(&lock);
}

/* The counters may restart while the machine sleeps. */
static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	bool sleeping = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			event == PM_RESTORE_PREPARE;

	spin_lock_bh(&lock);
	read_counters(!suspended);
	suspended = sleeping;
	spin_unlock_bh(&lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

/* NULL if there are counters, or else why not. */
const char *ringway_imc_absence(void)
{
	return imc.count ? NULL : imc.absence;
}

struct ringway_mem_page *ringway_imc_page(void)
{
	return page;
}

int ringway_imc_init(void)
{
	BUILD_BUG_ON(sizeof(*page) > PAGE_SIZE);
	ringway_imc_discover(&imc);
	if (!imc.count)
		return 0;

	page = (void *)get_zeroed_page(GFP_KERNEL);
	if (!page) {
		ringway_imc_forget(&imc);
		return -ENOMEM;
	}
	page->flags = ringway_imc_is_emulated() ? RINGWAY_MEM_SIMULATED : 0;
	page->controller_count = imc.count;

	timer_setup(&timer, timer_expired, 0);
	ringway_imc_watch(0);
	register_pm_notifier(&power_notifier);
	return 0;
}

void ringway_imc_exit(void)
{
	if (!imc.count)
		return;
	unregister_pm_notifier(&power_notifier);
	timer_delete_sync(&timer);
	free_page((unsigned long)page);
	ringway_imc_forget(&imc);
}
