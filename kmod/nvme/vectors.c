// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Interrupts that are on only while somebody sleeps.
 *
 * Every completion queue has a vector, but each interrupt disables its own, so a
 * queue that is only polled takes just the first. The kernel masks the hardware lazily: a
 * process that sleeps for each request causes no masking at all.
 */
#include <linux/interrupt.h>
#include <linux/slab.h>

#include "nvme/vectors.h"

/* Each costs one of a CPU's 200 or so hardware vectors. */
#define MIN_VECTORS 32U

static irqreturn_t vector_interrupt(int irq, void *data)
{
	struct ringway_vector *vector = data;

	disable_irq_nosync(irq);
	/* Release: whoever sees this must find the interrupt disabled, to enable it. */
	atomic_set_release(&vector->disabled, 1);
	wake_up_all(&vector->waiters);
	return IRQ_HANDLED;
}

/* The caller is on @vector's wait queue, and looks at its completion queue afterwards. */
void ringway_vector_arm(struct ringway_vector *vector)
{
	/* Fully ordered, so that look cannot come before the interrupt is on. */
	if (atomic_xchg(&vector->disabled, 0))
		enable_irq(vector->irq);
}

/* The caller frees @vectors->items, whatever the result, once nobody can wait on them. */
int ringway_vectors_request(struct ringway_vectors *vectors, struct pci_dev *pdev, bool allow_msi)
{
	unsigned int wanted = max(MIN_VECTORS, num_online_cpus()) + 1;
	int count, err;

	vectors->items = kcalloc(wanted, sizeof(*vectors->items), GFP_KERNEL);
	if (!vectors->items)
		return -ENOMEM;
	count = pci_alloc_irq_vectors(pdev, 1, wanted,
				      PCI_IRQ_MSIX | (allow_msi ? PCI_IRQ_MSI : 0));
	if (count < 0)
		return count;

	for (; vectors->count < count; vectors->count++) {
		struct ringway_vector *vector = &vectors->items[vectors->count];

		init_waitqueue_head(&vector->waiters);
		vector->irq = pci_irq_vector(pdev, vectors->count);
		/* Enabled at once: one that never was is left behind when its CPU goes offline. */
		err = request_irq(vector->irq, vector_interrupt, 0, KBUILD_MODNAME, vector);
		if (err) {
			ringway_vectors_release(vectors, pdev);
			return err;
		}
	}
	return 0;
}

void ringway_vectors_release(struct ringway_vectors *vectors, struct pci_dev *pdev)
{
	unsigned int i;

	for (i = 0; i < vectors->count; i++)
		free_irq(vectors->items[i].irq, &vectors->items[i]);
	pci_free_irq_vectors(pdev);
}
