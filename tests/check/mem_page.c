// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module's writer against the library's reader, far more often than the module would write. */
#include <pthread.h>

#include "harness.h"

/* The kernel's barrier: earlier stores come before later ones. */
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#include "imc/page.h"

#define SECONDS 2

/* A cache line ends inside the sample, which gives a tear its best chance. */
static struct {
	char padding[40];
	struct ringway_mem_page page;
} shared __attribute__((__aligned__(64)));

static bool done;

static void *write_pages(void *unused)
{
	struct ringway_mem_page figures = { .controller_count = 1 };

	for (uint64_t i = 1; !READ_ONCE(done); i++) {
		figures.sample = (struct ringway_mem_sample){ i, 3 * i, 5 * i };
		ringway_mem_publish(&shared.page, &figures);
	}
	return NULL;
}

START_TEST(no_snapshot_is_torn)
{
	struct ringway_meter meter = { &shared.page };
	double end = seconds_now() + SECONDS;
	struct ringway_mem_sample sample;
	pthread_t writer;

	ck_assert(!pthread_create(&writer, NULL, write_pages, NULL));
	do {
		ringway_meter_snapshot(&meter, &sample);
		if (sample.read_bytes != 3 * sample.time_ns ||
		    sample.write_bytes != 5 * sample.time_ns)
			ck_abort_msg("snapshot %llu is torn", sample.time_ns);
	} while (!sample.time_ns || seconds_now() < end);
	WRITE_ONCE(done, true);
	pthread_join(writer, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, no_snapshot_is_torn);
}
