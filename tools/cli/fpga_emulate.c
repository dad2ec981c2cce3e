// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga emulate: the model of a board, on a UDP port. */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "board_model.h"
#include "clock.h"
#include "fpga.h"

#define DEFAULT_QUEUE_BYTES 8192
#define MAX_QUEUE_BYTES	    (256 << 10)
#define SOCKET_BYTES	    (4 << 20)
#define CLOCK_STEP_NS	    (100 * NS_PER_MS)

enum {
	OPTION_LISTEN = 256,
	OPTION_RATE,
	OPTION_QUEUE,
};

/*
 * Only a connected socket numbers its datagrams one by one, as the board does,
 * but it hears only its peer. So a second one on the same port hears the rest.
 */
struct emulator {
	const char *address;
	int listener;
	int speaker;
	struct sockaddr_in peer;
	uint64_t last_arrival;
	uint64_t overtaken;
	struct board_model board;
};

static volatile sig_atomic_t stopping;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct emulator *emulator = state->input;

	if (key == OPTION_LISTEN)
		emulator->address = text;
	else if (key == OPTION_RATE)
		emulator->board.rate = parse_rate(state, text);
	else if (key == OPTION_QUEUE)
		emulator->board.queue_bytes = parse_bytes(state, "--queue", text);
	else if (key == ARGP_KEY_END && !emulator->address)
		argp_error(state, "give --listen HOST[:PORT]");
	else if (key == ARGP_KEY_END && emulator->board.queue_bytes > MAX_QUEUE_BYTES)
		argp_error(state, "--queue: at most %d KiB", MAX_QUEUE_BYTES >> 10);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static void set_option(int fd, int name, int value)
{
	if (setsockopt(fd, SOL_SOCKET, name, &value, sizeof(value)))
		err(EXIT_FAILURE, "cannot set up a socket");
}

/* The first socket gets the port for itself, or fails; only then does it share it. */
static int open_socket(const struct emulator *emulator, struct sockaddr_in *address, bool first)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(*address);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot make a socket");
	set_option(fd, SO_TIMESTAMPNS, 1);
	set_option(fd, SO_NO_CHECK, 1);
	set_option(fd, SO_RCVBUF, SOCKET_BYTES);
	set_option(fd, SO_REUSEADDR, !first);
	if (bind(fd, address, size) || getsockname(fd, address, &size))
		err(EXIT_FAILURE, "cannot listen on %s", emulator->address);
	set_option(fd, SO_REUSEADDR, 1);
	return fd;
}

/* A stall between the readings of the two clocks must not pass for a step of the wall clock. */
static uint64_t wall_clock_offset(void)
{
	uint64_t before, wall;

	do {
		before = time_on(CLOCK_MONOTONIC);
		wall = time_on(CLOCK_REALTIME);
	} while (time_on(CLOCK_MONOTONIC) - before > CLOCK_STEP_NS / 10);
	return wall - before;
}

/* The kernel's stamp is of the arrival, however late this process runs, but by the wall clock. */
static uint64_t arrival_time(struct msghdr *message)
{
	static uint64_t offset;
	uint64_t current = wall_clock_offset();
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	struct timespec stamp;

	/* Following every reading would add its jitter to the stamps. */
	if (llabs((int64_t)(current - offset)) > CLOCK_STEP_NS)
		offset = current;
	if (!header)
		return time_on(CLOCK_MONOTONIC);
	memcpy(&stamp, CMSG_DATA(header), sizeof(stamp));
	return nanoseconds(&stamp) - offset;
}

static void answer_to(struct emulator *emulator, const struct sockaddr_in *sender)
{
	const struct sockaddr nobody = { AF_UNSPEC };

	if (sender->sin_addr.s_addr == emulator->peer.sin_addr.s_addr &&
	    sender->sin_port == emulator->peer.sin_port)
		return;
	/* Disconnecting lets a socket on all addresses choose its source anew. */
	if (!connect(emulator->speaker, &nobody, sizeof(nobody)) &&
	    !connect(emulator->speaker, sender, sizeof(*sender)))
		emulator->peer = *sender;
}

static void receive(struct emulator *emulator, int fd)
{
	uint8_t data[BOARD_DATAGRAM_BYTES + 1];
	struct iovec vector = { data, sizeof(data) };
	struct sockaddr_in sender;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(struct timespec))];
	} control;
	struct msghdr message = { &sender, sizeof(sender), &vector, 1, &control, sizeof(control) };
	ssize_t length = recvmsg(fd, &message, 0);
	uint64_t arrival;

	if (length < 0)
		return;
	/* The board would take an overtaken datagram as it comes, so this only counts it. */
	arrival = arrival_time(&message);
	if (arrival < emulator->last_arrival)
		emulator->overtaken++;
	else
		emulator->last_arrival = arrival;
	answer_to(emulator, &sender);
	board_model_receive(&emulator->board, data, length, emulator->last_arrival);
}

/* Sends what is due, and sleeps until there is more to do. */
static void serve(struct emulator *emulator, const sigset_t *signals)
{
	struct pollfd files[] = { { emulator->listener, POLLIN }, { emulator->speaker, POLLIN } };
	uint8_t data[BOARD_DATAGRAM_BYTES];
	size_t length = board_model_send(&emulator->board, data, time_on(CLOCK_MONOTONIC));
	uint64_t next, now, wait;

	/* A send may do no more than report that the last peer had gone. */
	if (length && send(emulator->speaker, data, length, 0) < 0 && errno == ECONNREFUSED)
		send(emulator->speaker, data, length, 0);

	next = board_model_next_send(&emulator->board);
	now = time_on(CLOCK_MONOTONIC);
	wait = next > now ? next - now : 0;
	if (ppoll(files, ARRAY_SIZE(files),
		  next == UINT64_MAX ?
			  NULL :
			  &(struct timespec){ wait / NS_PER_SECOND, wait % NS_PER_SECOND },
		  signals) <= 0)
		return;
	/* What the listener has came before the speaker was connected to its sender. */
	receive(emulator, files[0].revents ? emulator->listener : emulator->speaker);
}

static void stop(int signal)
{
	stopping = 1;
}

/* Gives the mask to wait with. */
static void catch_signals(sigset_t *mask)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, mask);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
}

int fpga_emulate_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "listen", OPTION_LISTEN, "HOST[:PORT]", 0,
		  "Its address; port 1234 by default, and any free one for 0" },
		{ "rate", OPTION_RATE, "BITS", 0, "Its Ethernet's bits a second; 100M by default" },
		{ "queue", OPTION_QUEUE, "BYTES", 0,
		  "The burst that a switch in front of it holds back; 8KiB by default" },
		{},
	};
	static struct emulator emulator;
	const struct argp argp = {
		options, parse_option, NULL,
		"Be a board with dummy, dummyBig and conv2D_5x5, until interrupted. Needs no module."
	};
	struct sockaddr_in address;
	sigset_t signals;

	emulator.board.rate = RINGWAY_FPGA_DEFAULT_RATE;
	emulator.board.queue_bytes = DEFAULT_QUEUE_BYTES;
	argp_parse(&argp, argc, argv, 0, NULL, &emulator);
	address = resolve_address(emulator.address, RINGWAY_FPGA_PORT);
	emulator.listener = open_socket(&emulator, &address, true);
	emulator.speaker = open_socket(&emulator, &address, false);
	/* Until there is a peer, it must not take datagrams from the listener. */
	answer_to(&emulator, &address);
	catch_signals(&signals);
	prctl(PR_SET_TIMERSLACK, 1);

	printf("listening on %s:%u\n", inet_ntoa(address.sin_addr), ntohs(address.sin_port));
	fflush(stdout);
	while (!stopping)
		serve(&emulator, &signals);
	printf("%" PRIu64 " jobs, %" PRIu64 " with a bad checksum, %" PRIu64
	       " words dropped, %" PRIu64 " datagrams overtaken\n",
	       emulator.board.jobs, emulator.board.bad_checksums, emulator.board.dropped_words,
	       emulator.overtaken);
	return EXIT_SUCCESS;
}
