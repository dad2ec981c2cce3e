// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's writer against the library's reader, far more often than the module would write. */
#include <pthread.h>

#include "harness.h"

/* The kernel's barrier: earlier stores come before later ones. */
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#include "imc/page.h"

#define PAGES 2000000

static struct ringway_mem_page page;

static void *write_pages(void *unused)
{
	struct ringway_mem_page figures = { .controller_count = 1 };

	for (uint64_t i = 1; i <= PAGES; i++) {
		figures.sample = (struct ringway_mem_sample){ i, 3 * i, 5 * i };
		ringway_mem_publish(&page, &figures);
	}
	return NULL;
}

START_TEST(no_snapshot_is_torn)
{
	struct ringway_meter meter = { &page };
	struct ringway_mem_sample sample;
	pthread_t writer;

	ck_assert(!pthread_create(&writer, NULL, write_pages, NULL));
	do {
		ringway_meter_snapshot(&meter, &sample);
		if (sample.read_bytes != 3 * sample.time_ns ||
		    sample.write_bytes != 5 * sample.time_ns)
			ck_abort_msg("snapshot %llu is torn", sample.time_ns);
	} while (sample.time_ns < PAGES);
	pthread_join(writer, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, no_snapshot_is_torn);
}
