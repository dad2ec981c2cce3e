// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "boards.h"

/* The model gets times that are far apart, so its rate plays no part. */
void board_take(struct fake_board *board, uint32_t *words, size_t count)
{
	board_model_receive(&board->model, (uint8_t *)words, 4 * count, board->model.input_free);
}

void board_ignore(struct fake_board *board, uint32_t *words, size_t count)
{
}

static void *serve(void *argument)
{
	struct fake_board *board = argument;
	socklen_t size = sizeof(board->host);
	uint32_t words[BOARD_DATAGRAM_BYTES / 4];

	if (recvfrom(board->socket, NULL, 0, MSG_PEEK, &board->host, &size) < 0 ||
	    connect(board->socket, &board->host, size))
		abort();
	for (;;) {
		ssize_t length = recv(board->socket, words, sizeof(words), 0);
		board_script script = board->script;

		if (length > 0)
			script(board, words, length / 4);
		while (!board->mute && (length = board_model_send(&board->model, (uint8_t *)words,
								  board->model.output_free)))
			send(board->socket, words, length, 0);
	}
	return NULL;
}

struct fake_board *start_board(struct ringway_board_settings settings)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct fake_board *board = calloc(1, sizeof(*board));
	socklen_t size = sizeof(address);
	pthread_t thread;

	board->script = board_take;
	board->model.rate = RINGWAY_FPGA_DEFAULT_RATE;
	board->socket = socket(AF_INET, SOCK_DGRAM, 0);
	ck_assert(!bind(board->socket, &address, size) &&
		  !getsockname(board->socket, &address, &size) &&
		  !setsockopt(board->socket, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ 8 << 20 }, 4));
	pthread_create(&thread, NULL, serve, board);

	must(ringway_address_from_socket((struct sockaddr *)&address, &settings.address));
	board->id = must(ringway_fpga_add(&settings));
	wait_until(board_record(board->id).up);
	return board;
}

struct ringway_board_record board_record(uint32_t id)
{
	struct ringway_board_record *records, record = {};

	for (int i = must(ringway_fpga_list_boards(&records)); i--;)
		if (records[i].id == id)
			record = records[i];
	free(records);
	ck_assert_uint_eq(record.id, id);
	return record;
}

void remove_boards(void)
{
	struct ringway_board_record *records;

	for (int i = must(ringway_fpga_list_boards(&records)); i--;)
		must(ringway_fpga_remove(records[i].id));
	free(records);
}

struct client *open_client(const char *module, unsigned int depth)
{
	struct client *client = calloc(1, sizeof(*client));
	uint64_t seed = getpid();
	size_t words;

	must(ringway_open(&client->context));
	must(ringway_jobs_create(client->context, depth, &client->jobs));
	must(ringway_fpga_find_module(module, &client->module));
	words = (size_t)depth * client->module.request_words;
	must(ringway_buffer_alloc(client->context, 8 * words, &client->job.request));
	client->job.reply = client->job.request;
	client->job.module = &client->module;
	client->requests = ringway_buffer_data(client->job.request);
	client->replies = client->requests + words;
	for (size_t i = 0; i < words; i++)
		client->requests[i] = next_random(&seed);
	memset(client->replies, UNTOUCHED, 4 * words);
	return client;
}

void enqueue_job(struct client *client, uint64_t number)
{
	struct ringway_job job = client->job;

	job.tag = number;
	job.request_offset = 4 * number * client->module.request_words;
	job.reply_offset = job.request_offset + 4 * (client->replies - client->requests);
	must(ringway_jobs_enqueue(client->jobs, &job));
}

bool is_echoed(const struct client *client, uint64_t number)
{
	size_t words = client->module.request_words;

	return !memcmp(client->requests + number * words, client->replies + number * words,
		       4 * words);
}

bool is_untouched(const struct client *client, uint64_t number)
{
	size_t words = client->module.request_words;
	const uint8_t *reply = (uint8_t *)(client->replies + number * words);

	return *reply == UNTOUCHED && !memcmp(reply, reply + 1, 4 * words - 1);
}

struct ringway_job_completion wait_for_job(struct client *client)
{
	struct ringway_job_completion completion;

	if (must(ringway_jobs_wait(client->jobs, &completion, 1, 120000)) != 1)
		ck_abort_msg("no job completed");
	return completion;
}

struct ringway_job_completion run_job(struct client *client)
{
	enqueue_job(client, 0);
	return wait_for_job(client);
}
