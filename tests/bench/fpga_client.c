// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The peer of the FPGA benchmark: a plain socket client with the policy of
 * tensorflow-fpga's host library. For each board, one thread sends a datagram and
 * sleeps 50 microseconds, and another receives. A job is sent again after a fixed
 * time, up to ten times in all.
 *
 * Its ARGs are the time-out in milliseconds, the timer slack in microseconds, and
 * the boards' addresses. Unlike the original, it takes no lock, allocates nothing
 * for a job, and starts the time-out only when the job is sent.
 */
#include <arpa/inet.h>
#include <sys/prctl.h>

#include "fpga_cases.h"

#define PREAMBLE       0xE1E4C312
#define DATAGRAM_WORDS 256
#define MAX_SENDS      10
#define MAX_BOARDS     2
#define MAX_PENDING    65536

struct job {
	uint64_t sent;
	uint32_t sends;
	bool done;
};

/* The jobs from @next to @end are its share. @pending is in the order of sending. */
struct board {
	int socket;
	uint32_t next;
	uint32_t end;
	uint32_t pending[MAX_PENDING];
	uint16_t head;
	uint16_t tail;
	pthread_t sender;
};

static struct board boards[MAX_BOARDS];
static unsigned int board_count;
static uint64_t timeout;
static struct job *jobs;
static uint32_t module;

/* Returns the next job to send, or -1. */
static long choose_job(struct board *board, uint64_t now)
{
	while (board->head != board->tail) {
		uint32_t id = board->pending[board->head];
		bool done = __atomic_load_n(&jobs[id].done, __ATOMIC_ACQUIRE);

		if (!done && now - jobs[id].sent < timeout)
			break;
		board->head++;
		if (!done && jobs[id].sends < MAX_SENDS)
			return id;
	}
	return board->next < board->end ? (long)board->next++ : -1;
}

static uint32_t *put_frame(uint32_t *at, uint32_t id)
{
	const uint32_t *request = requests + (size_t)id * job_words;
	uint32_t sum = id + module;

	*at++ = htonl(PREAMBLE);
	*at++ = htonl(id);
	*at++ = htonl(module);
	for (uint32_t i = 0, words = job_words; i < words; i++) {
		sum += request[i];
		*at++ = htonl(request[i]);
	}
	*at++ = htonl(-sum);
	return at;
}

static void *send_jobs(void *argument)
{
	uint32_t stream[2048], *start = stream, *end = stream;
	struct board *board = argument;

	while (board->next < board->end || board->head != board->tail) {
		uint64_t now = now_ns();
		long id, words;

		if (end - start < DATAGRAM_WORDS) {
			memmove(stream, start, 4 * (end - start));
			end = stream + (end - start);
			start = stream;
		}
		while (end - start < DATAGRAM_WORDS && (id = choose_job(board, now)) >= 0) {
			end = put_frame(end, id);
			jobs[id].sent = now;
			jobs[id].sends++;
			board->pending[board->tail++] = id;
		}
		words = end - start < DATAGRAM_WORDS ? end - start : DATAGRAM_WORDS;
		if (words)
			send(board->socket, start, 4 * words, 0);
		start += words;
		usleep(50);
	}
	return NULL;
}

/* Returns how many words it is done with. */
static size_t take_replies(const uint32_t *words, size_t count)
{
	size_t at = 0, length = job_words;

	while (count - at >= 3) {
		uint32_t id = ntohl(words[at + 1]), sum = id + module, *reply;

		if (words[at] != htonl(PREAMBLE) || words[at + 2] != htonl(module) ||
		    id >= job_count || jobs[id].done) {
			at++;
			continue;
		}
		if (count - at < length + 4)
			break;
		reply = replies + id * length;
		for (size_t i = 0; i < length; i++) {
			reply[i] = ntohl(words[at + 3 + i]);
			sum += reply[i];
		}
		sum += ntohl(words[at + 3 + length]);
		__atomic_store_n(&jobs[id].done, !sum, __ATOMIC_RELEASE);
		at += sum ? 3 : length + 4;
	}
	return at;
}

static void *receive_replies(void *argument)
{
	const struct board *board = argument;
	uint32_t words[2048];
	size_t count = 0;
	ssize_t length;

	while ((length = recv(board->socket, words + count, 1472, 0)) >= 0) {
		size_t used = take_replies(words, count + length / 4);

		count += length / 4 - used;
		if (used)
			memmove(words, words + used, 4 * count);
	}
	err(1, "recv");
}

static void set_up(char **arguments)
{
	module = job_words == 4 ? 0xF218E0A2 : 0x2CB31E7C;
	jobs = malloc(job_count * sizeof(*jobs));
	explicit_bzero(jobs, job_count * sizeof(*jobs));
	timeout = atoi(arguments[0]) * 1000000ULL;
	prctl(PR_SET_TIMERSLACK, atoi(arguments[1]) * 1000 ?: 1);

	for (arguments += 2; *arguments && board_count < MAX_BOARDS; arguments++) {
		struct sockaddr_in address = { AF_INET, htons(1234), { inet_addr(*arguments) } };
		struct board *board = &boards[board_count++];
		pthread_t receiver;

		board->socket = socket(AF_INET, SOCK_DGRAM, 0);
		if (connect(board->socket, &address, sizeof(address)))
			err(1, "%s", *arguments);
		pthread_create(&receiver, NULL, receive_replies, board);
	}
}

static void run_jobs(void)
{
	for (unsigned int i = 0; i < board_count; i++) {
		boards[i].next = job_count * i / board_count;
		boards[i].end = job_count * (i + 1) / board_count;
		pthread_create(&boards[i].sender, NULL, send_jobs, &boards[i]);
	}
	for (unsigned int i = 0; i < board_count; i++)
		pthread_join(boards[i].sender, NULL);
}
