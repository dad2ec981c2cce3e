// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Something for "ringway top" and "ringway metrics" to show. Each prints "ready", and lasts until
 * it is killed.
 *
 *   busy_node groups NAME...    a group of one rank for each, and the first as the process's name
 *   busy_node job               a rank on each of hosts 0 and 1, one of which sends to the other
 *   busy_node twins             two idle jobs, on hosts 0 and 1 and on 2 and 3, at one port;
 *                               SIGUSR1 ends the first
 *   busy_node queue             a queue; SIGUSR1 replaces it, and prints "again"
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "hosts.h"

#define PAUSE_US 100000

static void check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", ringway_last_error());
}

static void join_groups(char **names)
{
	struct ringway_endpoint *endpoint;
	struct ringway_context *context;

	prctl(PR_SET_NAME, *names);
	check(ringway_open(&context));
	for (; *names; names++)
		check(ringway_am_join(context, &(struct ringway_am_options){ *names, .size = 1 },
				      &endpoint));
}

static const struct ringway_am_options one_port = { .ports = "7000" };

static void *join_on_host_3(void *unused)
{
	enter_host(3);
	return join_job(1, &one_port);
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void say_ready_and_await_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	say_ready();
	sigwaitinfo(&signals, NULL);
}

static void replace_queue(void)
{
	struct ringway_context *context;
	struct ringway_drive *drive;
	struct ringway_queue *queue;

	check(ringway_open(&context));
	check(ringway_drive_open(context, "00:18.0", 0, 0, &drive));
	check(ringway_queue_create(drive, 1, 0, &queue));
	say_ready_and_await_signal();
	ringway_queue_close(queue);
	check(ringway_queue_create(drive, 1, 0, &queue));
	puts("again");
}

static void join_twins(void)
{
	struct ringway_endpoint *pair[2];
	pthread_t thread;

	join_pair(&one_port, pair);
	prepare_job(2);
	pthread_create(&thread, NULL, join_on_host_3, NULL);
	enter_host(2);
	join_job(0, &one_port);
	pthread_join(thread, NULL);
	say_ready_and_await_signal();
	ringway_am_leave(pair[0]);
	ringway_am_leave(pair[1]);
}

int main(int argc, char **argv)
{
	struct ringway_endpoint *pair[2] = {};
	static char payload[16384];

	if (argc > 2 && !strcmp(argv[1], "groups"))
		join_groups(argv + 2);
	else if (argc == 2 && !strcmp(argv[1], "job"))
		join_pair(NULL, pair);
	else if (argc == 2 && !strcmp(argv[1], "twins"))
		join_twins();
	else if (argc == 2 && !strcmp(argv[1], "queue"))
		replace_queue();
	else
		errx(2, "usage: busy_node groups NAME... | job | twins | queue");
	say_ready();

	while (pair[0]) {
		check(ringway_am_send(pair[0], 1, 0, payload, sizeof(payload)));
		check(ringway_am_receive(pair[1], 0, 0, payload, sizeof(payload), NULL,
					 RINGWAY_FOREVER));
		usleep(PAUSE_US);
	}
	return pause();
}
