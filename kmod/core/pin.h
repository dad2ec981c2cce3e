/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_CORE_PIN_H
#define RINGWAY_CORE_PIN_H

#include <linux/mm.h>
#include <linux/xarray.h>

#include "core/ioctl.h"

/**
 * struct ringway_pin_account - who pays for a context's pinned pages
 * @user: charged against RLIMIT_MEMLOCK, or NULL if exempt
 * @mm: shows them as VmPin
 * @large_folios: for each large folio, by pfn, how many pinned runs lie in it
 *
 * The caller serialises all calls on one account.
 */
struct ringway_pin_account {
	struct user_struct *user;
	struct mm_struct *mm;
	struct xarray large_folios;
};

void ringway_pin_account_init(struct ringway_pin_account *account);
void ringway_pin_account_destroy(struct ringway_pin_account *account);

struct page **ringway_pin(struct ringway_pin_account *account, unsigned long address,
			  unsigned long count, struct ringway_call *call);
void ringway_unpin(struct ringway_pin_account *account, struct page **pages, unsigned long count);

/* How many of @count pages, from the first on, follow each other in physical memory. */
static inline unsigned long ringway_pages_in_a_row(struct page **pages, unsigned long count)
{
	unsigned long row = 1;

	while (row < count && pages[row] == nth_page(pages[0], row))
		row++;
	return row;
}

#endif
