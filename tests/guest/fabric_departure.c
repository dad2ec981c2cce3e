// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The provider, when a peer closes, dies or misbehaves. */
#include <sys/mman.h>
#include <unistd.h>

#include <ringway/am_peers.h>

#include "fabric_ends.h"

static char out[4 * MIB], in[4 * MIB];

START_TEST(all_that_depends_on_a_closed_peer_fails_and_the_rest_goes_on)
{
	uint64_t failed = 0;

	open_ends(3);
	send_to(1, 0, "kept", 5, 1);
	send_to(1, 0, out, MIB, 2);
	send_to(1, 0, out, MIB, 3);
	peek(0, 1, 3, NULL, 0);
	post(0, 1, in, MIB, 3);
	post(0, 1, in, 8, 4);
	send_to(0, 1, out, MIB, 5);
	ok(send_flagged(0, 1, out, 8, 6, FI_DELIVERY_COMPLETE));
	post(0, FI_ADDR_UNSPEC, in, 8, 7);
	close_end(1);

	for (unsigned int i = 0; i < 4; i++) {
		struct fi_cq_err_entry entry = completion(0);

		ck_assert_int_eq(entry.err, FI_EHOSTUNREACH);
		failed |= 1 << (uintptr_t)entry.op_context;
	}
	ck_assert_uint_eq(failed, 0xf << 3);
	ck_assert_ptr_nonnull(
		strstr(fi_cq_strerror(ends[0].cq, FI_EHOSTUNREACH, NULL, NULL, 0), "peer"));

	post(0, 1, in, 8, 1);
	expect(0, 1, 0);
	ck_assert_str_eq(in, "kept");
	post(0, FI_ADDR_UNSPEC, in, MIB, 2);
	expect(0, 2, FI_EHOSTUNREACH);
	post(0, 1, in, 8, 8);
	expect(0, 8, FI_EHOSTUNREACH);
	ok(receive_flagged(0, 1, NULL, 0, 9, NULL, FI_PEEK));
	expect(0, 0, FI_EHOSTUNREACH);
	send_to(0, 1, out, 8, 10);
	expect(0, 10, FI_EHOSTUNREACH);
	ck_assert_int_eq(fi_tinject(ends[0].ep, out, 8, 1, 0), -FI_EHOSTUNREACH);

	send_to(2, 0, out, 8, 7);
	expect(0, 7, 0);
	close_end(0);
}
END_TEST

/* Runs @work as end 1 in a process that is then killed. End 0 knows it as address 0. */
static void run_and_kill(void (*work)(void))
{
	char *name = mmap(NULL, FI_NAME_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
			  0);
	pid_t child;

	open_end(0, usual_hints(), 0);
	child = fork();
	if (!child) {
		ends[0].cq = NULL;
		open_end(1, usual_hints(), 0);
		memcpy(name, ends[1].name, FI_NAME_MAX);
		insert(1, ends[0].name);
		work();
		raise(SIGKILL);
	}
	ck_assert_int_eq(wait_for(child), 128 + SIGKILL);
	insert(0, name);
}

static void complete_three_sends(void)
{
	for (unsigned int i = 0; i < 3; i++) {
		send_to(1, 0, out + i, 5000, i);
		expect(1, i, 0);
	}
}

START_TEST(completed_sends_outlive_their_process)
{
	fill_pattern(out, 6000, 1);
	run_and_kill(complete_three_sends);
	for (unsigned int i = 0; i < 3; i++) {
		post(0, 0, in, 5000, i);
		expect(0, i, 0);
		ck_assert_mem_eq(in, out + i, 5000);
	}
	post(0, 0, in, 8, 3);
	expect(0, 3, FI_EHOSTUNREACH);
}
END_TEST

/* A sender made of the library alone, which can stop or go wrong at any record. */
static struct ringway_endpoint *raw;

static void open_raw(void)
{
	struct ringway_am_ticket ticket;
	struct ringway_context *context;

	open_end(0, usual_hints(), 0);
	must(ringway_open(&context));
	must(ringway_am_open(context, NULL, 0, &raw));
	must(ringway_am_ticket(raw, 0, &ticket));
	insert(0, &ticket);
	memcpy(&ticket, ends[0].name, sizeof(ticket));
	ck_assert_int_eq(ringway_am_connect(raw, &ticket), 1);
}

START_TEST(half_a_message_is_an_error)
{
	struct announcement start[2] = { { { 1, 0, FI_TAGGED }, 1000 } };

	open_raw();
	if (_i)
		post(0, FI_ADDR_UNSPEC, in, 1000, 1);
	post(0, 0, in, 8, 2);
	must(ringway_am_send(raw, 1, START, start, sizeof(start)));
	ringway_am_leave(raw);
	if (!_i) {
		expect(0, 2, FI_EHOSTUNREACH);
		post(0, FI_ADDR_UNSPEC, in, 1000, 1);
	}
	ck_assert_uint_eq(expect(0, 1, FI_EHOSTUNREACH).len, 0);
}
END_TEST

static const struct {
	enum record_type type;
	size_t length;
	uint64_t words[6];
} bad_records[] = {
	{ WHOLE, 8 },
	{ START, 32, { 0, 0, EAGER_BYTES + 1 } },
	{ START, 48, { 0, 0, 8 } },
	{ MORE, 8 },
	{ REPORT + 1, 8 },
	{ OFFER, 24 },
	{ ACCEPT, 16, { 0, 0 } },
	{ ACCEPT, 16, { UINT64_MAX, 0 } },
	{ REPORT, 16, { 1, 0 } },
	{ REPORT, 16, { 0, 1 } },
};

START_TEST(a_bad_record_ends_the_conversation_at_both_ends)
{
	struct report report;

	open_raw();
	post(0, 0, in, 8, 1);
	must(ringway_am_send(raw, 1, bad_records[_i].type, bad_records[_i].words,
			     bad_records[_i].length));
	expect(0, 1, FI_EIO);
	must(ringway_am_receive(raw, 1, REPORT, &report, sizeof(report), NULL, RINGWAY_FOREVER));
	ck_assert(report.gave_up);
	close_end(0);
}
END_TEST

START_TEST(a_peer_that_was_gone_before_its_first_use_fails)
{
	struct fi_cq_err_entry entry;

	setenv(RINGWAY_ENV_PEER_TIMEOUT, "500", 1);
	open_ends(2);
	close_end(1);
	send_to(0, 1, out, MIB, 1);
	entry = completion(0);
	ck_assert_int_eq(entry.err, FI_EHOSTUNREACH);
}
END_TEST

void add_tests(TCase *tests)
{
	start_libfabric();
	add_test(tests, all_that_depends_on_a_closed_peer_fails_and_the_rest_goes_on);
	add_test(tests, completed_sends_outlive_their_process);
	add_test(tests, a_peer_that_was_gone_before_its_first_use_fails);
	if (getenv("ACROSS"))
		return;
	add_loop_test(tests, half_a_message_is_an_error, 2);
	add_loop_test(tests, a_bad_record_ends_the_conversation_at_both_ends,
		      ARRAY_SIZE(bad_records));
}
