// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads a source often enough to lose no wrap, and keeps its snapshot page. */
#include <linux/kref.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/suspend.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "core/trace.h"
#include "imc/page.h"
#include "imc/sampler.h"

/**
 * struct ringway_sampler - a source, and what processes see of it
 * @ref: held by whoever started it, and by each watcher
 * @sleeps: whether the source may
 * @timer: reads the source. A process that polls at real-time priority would
 *         starve a work item, and a narrow counter cannot wait.
 * @work: does it for @timer if @sleeps
 * @power: hears of suspends
 * @mutex: protects the rest if @sleeps
 * @spinlock: protects it otherwise
 * @source: NULL once it is stopped
 * @watchers: open files
 * @suspended: the counters mean nothing at present
 * @read_ns: when the source was last read
 * @all_read_ns: when all of it was
 * @page: what processes map
 * @figures: where a page is put together
 */
struct ringway_sampler {
	struct kref ref;
	bool sleeps;
	struct timer_list timer;
	struct work_struct work;
	struct notifier_block power;
	struct mutex mutex;
	spinlock_t spinlock;
	struct ringway_imc_source *source;
	unsigned int watchers;
	bool suspended;
	u64 read_ns;
	u64 all_read_ns;
	struct ringway_mem_page *page;
	struct ringway_mem_page figures;
};

/* Runs @action under the lock. Returns its result, or -ENODEV if @sampler is stopped. */
static __always_inline int locked(struct ringway_sampler *sampler,
				  int (*action)(struct ringway_sampler *sampler, void *data),
				  void *data)
{
	int err;

	if (sampler->sleeps) {
		mutex_lock(&sampler->mutex);
		err = sampler->source ? action(sampler, data) : -ENODEV;
		mutex_unlock(&sampler->mutex);
	} else {
		spin_lock_bh(&sampler->spinlock);
		err = sampler->source ? action(sampler, data) : -ENODEV;
		spin_unlock_bh(&sampler->spinlock);
	}
	return err;
}

static __always_inline int read_source(struct ringway_sampler *sampler, bool all,
				       struct ringway_mem_sample *sample)
{
	struct ringway_imc_source *source = sampler->source;
	u64 read_bytes = 0, write_bytes = 0;
	unsigned int i;

	if (!sampler->suspended) {
		u64 now = ktime_get_ns();
		int err = source->ops->read(source, all, now - sampler->all_read_ns);

		if (err)
			return err;
		sampler->read_ns = now;
		if (all)
			sampler->all_read_ns = now;
	}
	for (i = 0; i < source->count; i++) {
		read_bytes += source->counters[i].bytes[RINGWAY_READS];
		write_bytes += source->counters[i].bytes[RINGWAY_WRITES];
	}
	*sample = (struct ringway_mem_sample){ sampler->read_ns, read_bytes, write_bytes };
	return 0;
}

static int read_figures(struct ringway_sampler *sampler)
{
	struct ringway_imc_source *source = sampler->source;
	struct ringway_mem_page *figures = &sampler->figures;
	int err = read_source(sampler, true, &figures->sample);
	unsigned int i;

	if (err)
		return err;
	figures->gaps = source->gaps;
	figures->requests = (struct ringway_mem_requests){};
	for (i = 0; i < source->count; i++) {
		const u64 *bytes = source->counters[i].bytes;

		figures->controllers[i].read_bytes = bytes[RINGWAY_READS];
		figures->controllers[i].write_bytes = bytes[RINGWAY_WRITES];
		figures->requests.graphics_bytes += bytes[RINGWAY_GRAPHICS];
		figures->requests.core_bytes += bytes[RINGWAY_CORES];
		figures->requests.io_bytes += bytes[RINGWAY_IO];
	}
	return 0;
}

static int publish_if_due(struct ringway_sampler *sampler)
{
	const struct ringway_mem_page *figures = &sampler->figures;
	int err;

	if (sampler->suspended ||
	    ktime_get_ns() - sampler->page->sample.time_ns < RINGWAY_MEM_INTERVAL_NS)
		return 0;
	err = read_figures(sampler);
	if (err)
		return err;
	ringway_mem_publish(sampler->page, figures);
	trace_ringway_mem_snapshot(figures->sample.read_bytes, figures->sample.write_bytes,
				   figures->gaps);
	return 0;
}

static void mend(struct ringway_sampler *sampler)
{
	if (sampler->sleeps && !sampler->suspended)
		sampler->source->ops->mend(sampler->source);
}

/* Counts from the page's own time, since samples renew it between ticks too. */
static unsigned long jiffies_until_due(struct ringway_sampler *sampler)
{
	u64 age = ktime_get_ns() - sampler->page->sample.time_ns;

	/* Rounded up. A tick that is early all the same finds little left. */
	return nsecs_to_jiffies(RINGWAY_MEM_INTERVAL_NS -
				min_t(u64, age, RINGWAY_MEM_INTERVAL_NS)) +
	       1;
}

static int tick(struct ringway_sampler *sampler, void *unused)
{
	unsigned long delay;
	int err;

	mend(sampler);
	err = publish_if_due(sampler);
	if (!sampler->watchers)
		delay = sampler->source->unwatched_jiffies;
	else if (err || sampler->suspended)
		delay = nsecs_to_jiffies(RINGWAY_MEM_INTERVAL_NS);
	else
		delay = jiffies_until_due(sampler);
	/* Never later than it is: opening and closing in a loop must not put it off. */
	timer_reduce(&sampler->timer, jiffies + delay);
	return 0;
}

static void run_work(struct work_struct *work)
{
	locked(container_of(work, struct ringway_sampler, work), tick, NULL);
}

static void tick_or_queue(struct ringway_sampler *sampler)
{
	if (sampler->sleeps)
		queue_work(system_unbound_wq, &sampler->work);
	else
		locked(sampler, tick, NULL);
}

static void timer_expired(struct timer_list *timer)
{
	tick_or_queue(container_of(timer, struct ringway_sampler, timer));
}

static __always_inline int read_totals(struct ringway_sampler *sampler, void *sample)
{
	return read_source(sampler, false, sample);
}

/* What ringway_sampler_sample() gives for a fresh one without details, at the least cost. */
int ringway_sampler_sample_afresh(struct ringway_sampler *sampler,
				  struct ringway_mem_sample *sample)
{
	return locked(sampler, read_totals, sample);
}

static int take_sample(struct ringway_sampler *sampler, void *data)
{
	struct ringway_sampling *sampling = data;
	const struct ringway_mem_page *figures;
	int err;

	err = sampling->fresh ? read_figures(sampler) : publish_if_due(sampler);
	figures = sampling->fresh ? &sampler->figures : sampler->page;
	*sampling->sample = figures->sample;
	if (sampling->details)
		*sampling->details = *figures;
	return err;
}

/* Returns 0, -EIO if a counter cannot be read, or -ENODEV if @sampler is stopped. May sleep. */
int ringway_sampler_sample(struct ringway_sampler *sampler, struct ringway_sampling *sampling)
{
	return locked(sampler, take_sample, sampling);
}

/* The counters may restart while the machine sleeps: fold before, and take a baseline after. */
static int set_suspended(struct ringway_sampler *sampler, void *suspended)
{
	/* Without a suspend before it, a resume follows one that began before the sampler did. */
	if (*(bool *)suspended)
		read_figures(sampler);
	sampler->source->ops->forget(sampler->source);
	sampler->suspended = *(bool *)suspended;
	mend(sampler);
	return read_figures(sampler);
}

static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	bool suspended = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			 event == PM_RESTORE_PREPARE;

	locked(container_of(block, struct ringway_sampler, power), set_suspended, &suspended);
	return NOTIFY_OK;
}

static void free_sampler(struct kref *ref)
{
	struct ringway_sampler *sampler = container_of(ref, struct ringway_sampler, ref);

	free_page((unsigned long)sampler->page);
	kfree(sampler);
}

static int count_watchers(struct ringway_sampler *sampler, void *change)
{
	sampler->watchers += *(int *)change;
	return 0;
}

/* Takes a reference, and brings the page up to date. The caller keeps @sampler from stopping. */
void ringway_sampler_watch(struct ringway_sampler *sampler)
{
	kref_get(&sampler->ref);
	locked(sampler, count_watchers, &(int){ 1 });
	tick_or_queue(sampler);
	flush_work(&sampler->work);
}

void ringway_sampler_unwatch(struct ringway_sampler *sampler)
{
	locked(sampler, count_watchers, &(int){ -1 });
	kref_put(&sampler->ref, free_sampler);
}

struct ringway_mem_page *ringway_sampler_page(struct ringway_sampler *sampler)
{
	return sampler->page;
}

/* Takes @source over. If there is no memory, frees it and returns NULL. */
struct ringway_sampler *ringway_sampler_start(struct ringway_imc_source *source)
{
	struct ringway_sampler *sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);

	BUILD_BUG_ON(sizeof(*sampler->page) > PAGE_SIZE);
	if (sampler)
		sampler->page = (void *)get_zeroed_page(GFP_KERNEL);
	if (!sampler || !sampler->page) {
		kfree(sampler);
		source->ops->free(source);
		return NULL;
	}

	kref_init(&sampler->ref);
	timer_setup(&sampler->timer, timer_expired, 0);
	INIT_WORK(&sampler->work, run_work);
	mutex_init(&sampler->mutex);
	spin_lock_init(&sampler->spinlock);
	sampler->sleeps = source->ops->mend;
	sampler->source = source;
	sampler->all_read_ns = ktime_get_ns();
	/* The totals start again, so a page from an earlier attach or load must not match. */
	source->gaps = get_random_u32();

	sampler->figures.flags = source->flags;
	if (ringway_imc_is_emulated())
		sampler->figures.flags |= RINGWAY_MEM_SIMULATED;
	sampler->figures.controller_count = source->count;
	memcpy(sampler->figures.sockets, source->sockets, sizeof(source->sockets));
	*sampler->page = sampler->figures;

	locked(sampler, tick, NULL);
	sampler->power.notifier_call = power_changed;
	register_pm_notifier(&sampler->power);
	return sampler;
}

static int take_source(struct ringway_sampler *sampler, void *source)
{
	*(struct ringway_imc_source **)source = sampler->source;
	sampler->source = NULL;
	return 0;
}

/* Frees the source. Watchers keep the page, which no longer changes. */
void ringway_sampler_stop(struct ringway_sampler *sampler)
{
	struct ringway_imc_source *source = NULL;

	unregister_pm_notifier(&sampler->power);
	/* From here on nothing arms the timer, which alone queues the work. */
	locked(sampler, take_source, &source);
	timer_delete_sync(&sampler->timer);
	cancel_work_sync(&sampler->work);
	source->ops->free(source);
	kref_put(&sampler->ref, free_sampler);
}
