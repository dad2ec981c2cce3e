// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The peer. $CONGESTION names TCP's algorithm. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "net_cases.h"

static int ends[2], own;
static struct pollfd hub[PROBER + 1];
static int spokes[PROBER + 1];

/* What has been written of the message in progress, and what has been read. */
static size_t written, filled;
static uint64_t inbox[LONG_BYTES / 8];

static long check(long result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static int open_socket(unsigned int host)
{
	const char *algorithm = getenv("CONGESTION") ?: "cubic";
	int fd, on = 1;

	enter_host(host);
	fd = check(socket(AF_INET, SOCK_STREAM, 0), "socket");
	check(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "TCP_NODELAY");
	check(setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, algorithm, strlen(algorithm)), algorithm);
	return fd;
}

static void connect_hosts(const char *ip, int *client, int *server)
{
	struct sockaddr_in address = { AF_INET, 0, { inet_addr(ip) } };
	socklen_t length = sizeof(address);
	int listener = open_socket(1);

	check(bind(listener, (void *)&address, length), "bind");
	check(listen(listener, 1), "listen");
	check(getsockname(listener, (void *)&address, &length), "getsockname");
	*client = open_socket(0);
	check(connect(*client, (void *)&address, length), "connect");
	*server = check(accept(listener, NULL, NULL), "accept");
	close(listener);
}

static void open_pair(void)
{
	connect_hosts("10.0.1.2", &ends[0], &ends[1]);
}

static __always_inline bool try_send(int end, const void *payload, size_t length)
{
	ssize_t done = send(ends[end], payload + written, length - written, MSG_DONTWAIT);

	if (done < 0 && errno == EAGAIN)
		return false;
	written = (written + check(done, "send")) % length;
	return !written;
}

static __always_inline void try_receive(int end, size_t length)
{
	size_t room = sizeof(inbox) - sizeof(inbox) % length, used = 0;
	ssize_t done = recv(ends[end], (char *)inbox + filled, room - filled, MSG_DONTWAIT);

	if (done < 0 && errno == EAGAIN)
		return;
	for (filled += check(done, "recv"); filled - used >= length; used += length)
		arrived((char *)inbox + used, length);
	filled -= used;
	if (filled && used && used < room)
		memmove(inbox, (char *)inbox + used, filled);
}

static void prepare_star(void)
{
	for (unsigned int rank = 1; rank <= PROBER; rank++) {
		connect_hosts("10.0.2.1", &spokes[rank], &hub[rank].fd);
		hub[rank].events = POLLIN;
	}
	hub[0].fd = -1;
}

static void join_star(unsigned int rank)
{
	own = spokes[rank];
}

static void send_to_hub(const void *payload, size_t length)
{
	check(send(own, payload, length, 0), "send");
}

static void await_echo(void *payload)
{
	check(recv(own, payload, PROBE_BYTES, MSG_WAITALL), "recv");
}

static void serve_once(void)
{
	check(poll(hub, PROBER + 1, -1), "poll");
	for (unsigned int rank = 1; rank <= PROBER; rank++) {
		size_t room = rank == PROBER ? PROBE_BYTES :
					       BULK_BYTES - bulk_bytes[rank] % BULK_BYTES;
		size_t length;

		if (!hub[rank].revents)
			continue;
		length = check(recv(hub[rank].fd, inbox, room, 0), "recv");
		if (rank == PROBER)
			check(send(hub[rank].fd, inbox, length, 0), "send");
		else
			bulk_arrived(rank, inbox, length);
	}
}
