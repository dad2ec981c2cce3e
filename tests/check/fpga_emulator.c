// SPDX-License-Identifier: GPL-2.0 OR MIT
/* ringway fpga emulate, on the loopback address and without the module. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "board_model.h"
#include "harness.h"

#define MAX_WORDS 2048
#define IDLE_WORD 0xE3303001

static struct sockaddr_in address = { AF_INET };
static FILE *output;

static pid_t spawn(const char *listen)
{
	int ends[2];
	pid_t child;

	ck_assert(!pipe(ends));
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execl("build/ringway", "ringway", "fpga", "emulate", "--listen", listen, NULL);
		_exit(127);
	}
	close(ends[1]);
	output = fdopen(ends[0], "r");
	return child;
}

static pid_t start_emulator(void)
{
	pid_t child = spawn("localhost:0");
	unsigned int port;

	ck_assert_int_eq(fscanf(output, "listening on 127.0.0.1:%u", &port), 1);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	address.sin_port = htons(port);
	return child;
}

static int connect_client(void)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	ck_assert(!connect(fd, &address, sizeof(address)));
	return fd;
}

static size_t words_of(char *line, uint32_t *words)
{
	size_t count = 0;

	for (char *word = strtok(line + 1, " \r\n"); word; word = strtok(NULL, " \r\n"))
		words[count++] = htonl(strtoul(word, NULL, 16));
	return count;
}

static void expect(int fd, const uint32_t *words, size_t count)
{
	uint32_t got[MAX_WORDS + BOARD_DATAGRAM_BYTES];
	size_t have = 0;

	while (have < count) {
		ssize_t length;

		ck_assert_int_eq(poll(&(struct pollfd){ fd, POLLIN }, 1, 60000), 1);
		length = recv(fd, got + have, 4 * BOARD_DATAGRAM_BYTES, 0);
		ck_assert(length >= 4 && length <= BOARD_DATAGRAM_BYTES && length % 4 == 0);
		have += length / 4;
	}
	ck_assert_uint_eq(have, count);
	ck_assert_mem_eq(got, words, 4 * count);
}

/* In whole datagrams, and in ones that cut words. A new client each time must get the answer. */
START_TEST(the_transcripts_are_reproduced_word_for_word)
{
	const size_t piece = _i ? 333 : 1024;
	FILE *file = fopen("tests/data/board-transcripts.txt", "r");
	static uint32_t words[MAX_WORDS];
	int fd = -1, transcripts = 0;
	char *line = NULL;
	size_t size;

	start_emulator();
	ck_assert_ptr_nonnull(file);
	while (getline(&line, &size, file) > 0) {
		size_t bytes = *line == '>' || *line == '<' ? 4 * words_of(line, words) : 0;

		if (*line == '>') {
			fd = connect_client();
			for (size_t at = 0; at < bytes; at += piece)
				send(fd, (char *)words + at,
				     bytes - at < piece ? bytes - at : piece, 0);
		} else if (*line == '<') {
			expect(fd, words, bytes / 4);
			/* Nothing more is to come, and the board is idle again. */
			send(fd, "0000", 4, 0);
			expect(fd, &(uint32_t){ htonl(IDLE_WORD) }, 1);
			transcripts++;
			usleep(2000);
		}
	}
	ck_assert_int_eq(transcripts, 15);
}
END_TEST

START_TEST(it_binds_only_its_address_and_shares_it_with_nobody)
{
	pid_t emulator = start_emulator(), second;
	FILE *first_output = output;
	char text[200];

	snprintf(text, sizeof(text), "127.0.0.1:%u", ntohs(address.sin_port));
	second = spawn(text);
	ck_assert(fgets(text, sizeof(text), output) && strstr(text, "already in use"));
	ck_assert_int_eq(wait_for(second), 1);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
	ck_assert(!bind(socket(AF_INET, SOCK_DGRAM, 0), &address, sizeof(address)));

	kill(emulator, SIGTERM);
	ck_assert_int_eq(wait_for(emulator), 0);
	ck_assert_int_eq(fscanf(first_output, " %199[^\n]", text), 1);
	ck_assert_str_eq(text,
			 "0 jobs, 0 with a bad checksum, 0 words dropped, 0 datagrams overtaken");
}
END_TEST

START_TEST(the_input_buffer_holds_64_words_and_replies_keep_the_rate)
{
	static struct board_model board = { .rate = 100000000 };
	uint8_t data[BOARD_DATAGRAM_BYTES] = {};
	const uint64_t start = 1000000, word = 320;

	/* 1,024 bytes take 87.2 microseconds. */
	board_model_receive(&board, data, 1024, start);
	board_model_receive(&board, data, 1024, start + 87200 - 64 * word);
	ck_assert_uint_eq(board.dropped_words, 0);
	board_model_receive(&board, data, 1024, start + 2 * 87200 - 74 * word);
	ck_assert_uint_eq(board.dropped_words, 10);

	ck_assert_uint_eq(board_model_send(&board, data, start), 1472);
	ck_assert_uint_eq(board_model_send(&board, data, start + 123000), 0);
	ck_assert_uint_eq(board_model_send(&board, data, start + 123040), 1472);
	ck_assert_uint_eq(board_model_send(&board, data, start + 2 * 123040), 4 * (758 - 2 * 368));
	board_model_receive(&board, data, 4, start + 300000);
	ck_assert_uint_eq(board_model_next_send(&board), start + 2 * 123040 + 120000);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, the_transcripts_are_reproduced_word_for_word, 2);
	add_test(tests, it_binds_only_its_address_and_shares_it_with_nobody);
	add_test(tests, the_input_buffer_holds_64_words_and_replies_keep_the_rate);
}
