/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef RINGWAY_NVME_VECTORS_H
#define RINGWAY_NVME_VECTORS_H

#include <linux/pci.h>
#include <linux/wait.h>

/**
 * struct ringway_vector - an interrupt, shared by the queues that outnumber the vectors
 * @waiters: woken by the first interrupt after ringway_vector_arm()
 * @disabled: 1 from that interrupt until the next ringway_vector_arm()
 * @irq: Linux's number for it
 */
struct ringway_vector {
	wait_queue_head_t waiters;
	atomic_t disabled;
	int irq;
};

struct ringway_vectors {
	struct ringway_vector *items;
	unsigned int count;
};

int ringway_vectors_request(struct ringway_vectors *vectors, struct pci_dev *pdev, bool allow_msi);
void ringway_vectors_release(struct ringway_vectors *vectors, struct pci_dev *pdev);
void ringway_vector_arm(struct ringway_vector *vector);

#endif
