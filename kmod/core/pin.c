// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Long-term pins of process memory, and their accounting. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/slab.h>

#include "core/pin.h"

/* Pages per call of the fast walk, which runs with interrupts off. */
#define PIN_BATCH 4096UL

void ringway_pin_account_init(struct ringway_pin_account *account)
{
	bool exempt = ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK);

	account->user = exempt ? NULL : get_uid(current_user());
	account->mm = current->mm;
	mmgrab(account->mm);
	xa_init_flags(&account->large_folios, XA_FLAGS_ACCOUNT);
}

void ringway_pin_account_destroy(struct ringway_pin_account *account)
{
	xa_destroy(&account->large_folios);
	mmdrop(account->mm);
	free_uid(account->user);
}

static bool over_limit(struct ringway_pin_account *account, unsigned long pages)
{
	return account->user && pages > rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
}

static int fail_over_limit(struct ringway_call *call, unsigned long pages)
{
	return ringway_fail(
		call, -ENOMEM,
		"this user would have %lu KiB pinned, over the memlock limit of %lu KiB (ulimit -l)",
		pages << (PAGE_SHIFT - 10), rlimit(RLIMIT_MEMLOCK) >> 10);
}

/* Returns how many pages the user has pinned afterwards. */
static unsigned long charge(struct ringway_pin_account *account, long pages)
{
	atomic64_add(pages, &account->mm->pinned_vm);
	return account->user ? atomic_long_add_return(pages, &account->user->locked_vm) : 0;
}

/* How many of @count pinned pages, from the first on, follow each other in one folio. */
static __always_inline unsigned long run_length(struct page **pages, unsigned long count)
{
	struct folio *folio = page_folio(pages[0]);

	if (!folio_test_large(folio))
		return 1;
	return ringway_pages_in_a_row(pages, min_t(unsigned long, count,
						   folio_nr_pages(folio) -
							   folio_page_idx(folio, pages[0])));
}

/* How many of @count pages, from the first on, are each a folio. */
static unsigned long count_small(struct page **pages, unsigned long count)
{
	unsigned long small = 0;

	while (small < count && !PageCompound(pages[small]))
		small++;
	return small;
}

/*
 * One pinned page keeps its whole folio in memory, so the first run in a folio
 * costs all of it and later ones nothing. Returns the cost in pages, or -ENOMEM.
 */
static long enter_folio(struct xarray *large_folios, struct folio *folio)
{
	unsigned long runs;
	int err;

	if (!folio_test_large(folio))
		return 1;

	runs = xa_to_value(xa_load(large_folios, folio_pfn(folio)));
	err = xa_err(xa_store(large_folios, folio_pfn(folio), xa_mk_value(runs + 1), GFP_KERNEL));
	if (err)
		return err;
	return runs ? 0 : folio_nr_pages(folio);
}

static long leave_large_folio(struct xarray *large_folios, struct folio *folio)
{
	unsigned long runs = xa_to_value(xa_load(large_folios, folio_pfn(folio))) - 1;

	/* Replacing an entry allocates nothing, so it cannot fail. */
	xa_store(large_folios, folio_pfn(folio), runs ? xa_mk_value(runs) : NULL, GFP_KERNEL);
	return runs ? 0 : folio_nr_pages(folio);
}

/* Undoes charge_pages() and the pin, a run at a time. Returns the cost in pages. */
static long release_runs(struct xarray *large_folios, struct page **pages, unsigned long count,
			 bool dirty)
{
	unsigned long i, run;
	long cost = 0;

	for (i = 0; i < count; i += run) {
		run = count_small(pages + i, min(count - i, PIN_BATCH));
		if (run) {
			cost += run;
			unpin_user_pages_dirty_lock(pages + i, run, dirty);
		} else {
			run = run_length(pages + i, count - i);
			cost += leave_large_folio(large_folios, page_folio(pages[i]));
			unpin_user_page_range_dirty_lock(pages[i], run, dirty);
		}
		cond_resched();
	}
	return cost;
}

/* Unpins the pages if it fails. */
static int charge_pages(struct ringway_pin_account *account, struct page **pages,
			unsigned long count, struct ringway_call *call)
{
	unsigned long i, total;
	long cost = 0;

	for (i = 0; i < count; i += run_length(pages + i, count - i)) {
		long more = enter_folio(&account->large_folios, page_folio(pages[i]));

		if (more < 0) {
			release_runs(&account->large_folios, pages, i, false);
			unpin_user_pages(pages + i, count - i);
			return more;
		}
		cost += more;
	}

	total = charge(account, cost);
	if (over_limit(account, total)) {
		charge(account, -release_runs(&account->large_folios, pages, count, false));
		return fail_over_limit(call, total);
	}
	return 0;
}

/* A file system cannot write back pages that a device may change at any time. */
static bool all_free_of_writeback(struct page **pages, unsigned long count)
{
	unsigned long i;

	for (i = 0; i < count; i += run_length(pages + i, count - i)) {
		struct folio *folio = page_folio(pages[i]);

		if (!folio_test_anon(folio) && !folio_test_swapbacked(folio) &&
		    !folio_test_hugetlb(folio))
			return false;
	}
	return true;
}

/* Pins @count pages from @address on. Returns an array for ringway_unpin(), or an ERR_PTR(). */
struct page **ringway_pin(struct ringway_pin_account *account, unsigned long address,
			  unsigned long count, struct ringway_call *call)
{
	unsigned long pinned = 0;
	struct page **pages;
	int ret;

	if (over_limit(account, count))
		return ERR_PTR(fail_over_limit(call, count));

	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL_ACCOUNT);
	if (!pages)
		return ERR_PTR(-ENOMEM);

	while (pinned < count) {
		ret = pin_user_pages_fast(address + pinned * PAGE_SIZE,
					  min(count - pinned, PIN_BATCH),
					  FOLL_WRITE | FOLL_LONGTERM, pages + pinned);
		if (ret <= 0)
			goto refuse;
		pinned += ret;
		if (!all_free_of_writeback(pages + pinned - ret, ret))
			goto refuse;
		cond_resched();
	}

	ret = charge_pages(account, pages, count, call);
	if (ret)
		goto free;
	return pages;

refuse:
	if (ret != -ENOMEM && ret != -EINTR)
		ret = ringway_fail(call, -EFAULT,
				   "a buffer must be writable anonymous, shmem or hugetlb memory");
	unpin_user_pages(pages, pinned);
free:
	kvfree(pages);
	return ERR_PTR(ret);
}

void ringway_unpin(struct ringway_pin_account *account, struct page **pages, unsigned long count)
{
	charge(account, -release_runs(&account->large_folios, pages, count, true));
	kvfree(pages);
}
