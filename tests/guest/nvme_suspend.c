// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Suspends to RAM with queues open until the host wakes it, reports on the console, and reboots. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

static void write_text(int fd, const char *text)
{
	ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
}

START_TEST(requests_finish_and_queues_go_on)
{
	int console = open("/dev/kmsg", O_WRONLY), state = open("/sys/power/state", O_WRONLY);
	int sysrq = open("/proc/sysrq-trigger", O_WRONLY);
	struct rig idle[KINDS], busy[KINDS];

	ck_assert(!mlockall(MCL_CURRENT));
	for (int _i = 0; _i < KINDS; _i++) {
		setenv("DRIVE", "00:18.0", true);
		rig_open(&idle[_i], 0, 4, KIND, 4096);
		must(ringway_queue_pwrite(idle[_i].queue, "before", 7, 0));
		setenv("DRIVE", "00:19.0", true);
		rig_open(&busy[_i], 0, 4, KIND, 4096);
	}

	for (int i = 0; i < KINDS; i++) {
		must(ringway_queue_read(busy[i].queue, busy[i].buffer, 0, 0, 1, 0));
		ringway_queue_submit(busy[i].queue);
	}
	write_text(state, "mem");

	for (int i = 0; i < KINDS; i++) {
		ck_assert(!next_completion(busy[i].queue).error && !read_one(&busy[i]));
		ck_assert(!read_one(&idle[i]) && !strcmp((char *)idle[i].data, "before"));
	}
	write_text(console, "<3>suspend test passed\n");
	write_text(sysrq, "b");
}
END_TEST

void add_tests(TCase *tests)
{
	add_test(tests, requests_finish_and_queues_go_on);
}
