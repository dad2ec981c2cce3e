// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ranks as real processes at full speed: floods, the largest payload, and collectives. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "plain.h"
#include "ranks.h"

#define FLOOD	  100000
#define MAX_RANKS 100

enum {
	QUESTION,
	ANSWER
};

/* One or two tops, a full first level, and a second and a third level. */
static const unsigned int group_sizes[] = { 1, 2, 3, 7, 10, 11, 19, MAX_RANKS };

static struct ringway_endpoint *endpoint;
static unsigned int rank, size;
static unsigned int heard[2][MAX_RANKS];

static void start(unsigned int ranks, size_t ring_bytes)
{
	struct membership group = plain_group(ranks, ring_bytes);

	size = ranks;
	rank = fork_ranks(size);
	endpoint = plain_endpoint(group, rank);
}

static size_t flood_length(unsigned int number, uintptr_t kind)
{
	return number % 997 ? (number / 5 % 3 ? 8 : number % 300 * (1 + kind)) : 20000;
}

static void on_flood(struct ringway_endpoint *self, unsigned int from, const void *payload,
		     size_t length, void *arg)
{
	uintptr_t kind = (uintptr_t)arg;
	unsigned int number = heard[kind][from]++;
	static char answer[20000];

	if (length != flood_length(number, kind) || !is_pattern(payload, length, number))
		ck_abort_msg("message %u from rank %u is wrong", number, from);
	length = flood_length(number, ANSWER);
	if (kind == QUESTION)
		must(ringway_am_send(self, from, ANSWER, fill_pattern(answer, length, number),
				     length));
}

START_TEST(ranks_that_flood_each_other_and_answer_never_deadlock)
{
	static char question[20000];

	start(2 + _i / 2, _i % 2 ? 4096 : 0);
	must(ringway_am_set_handler(endpoint, QUESTION, on_flood, (void *)QUESTION));
	must(ringway_am_set_handler(endpoint, ANSWER, on_flood, (void *)ANSWER));
	for (unsigned int number = 0; number < FLOOD; number++) {
		size_t length = flood_length(number, QUESTION);

		fill_pattern(question, length, number);
		for (unsigned int to = 0; to < size; to++)
			must(ringway_am_send(endpoint, to, QUESTION, question, length));
	}
	for (unsigned int from = 0; from < size; from++)
		while (heard[ANSWER][from] < FLOOD)
			must(ringway_am_wait(endpoint, RINGWAY_FOREVER));
	must(ringway_am_barrier(endpoint));
	end_ranks(rank);
}
END_TEST

START_TEST(a_gibibyte_arrives_between_its_short_neighbours)
{
	const size_t lengths[] = { 8, RINGWAY_AM_MAX_PAYLOAD, 8 };
	char *data = malloc(RINGWAY_AM_MAX_PAYLOAD);
	struct ringway_am_envelope envelope;

	start(2, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (rank) {
			must(ringway_am_send(endpoint, 0, i, fill_pattern(data, lengths[i], i),
					     lengths[i]));
			continue;
		}
		must(ringway_am_receive(endpoint, 1, RINGWAY_AM_ANY, data, RINGWAY_AM_MAX_PAYLOAD,
					&envelope, RINGWAY_FOREVER));
		ck_assert(envelope.handler == i && envelope.length == lengths[i]);
		ck_assert(is_pattern(data, lengths[i], i));
	}
	end_ranks(rank);
}
END_TEST

START_TEST(no_rank_passes_a_barrier_before_all_have_come)
{
	uint64_t *arrivals = (void *)plain_group(1, 0).channels;

	start(group_sizes[_i], 0);
	for (uint64_t round = 1; round <= 50; round++) {
		if (rank == round * 7 % size)
			usleep(300);
		__atomic_add_fetch(arrivals, 1, __ATOMIC_RELAXED);
		must(ringway_am_barrier(endpoint));
		if (ringway_am_peek(arrivals) < round * size)
			ck_abort_msg("rank %u passed too soon", rank);
	}
	end_ranks(rank);
}
END_TEST

START_TEST(a_broadcast_reaches_every_rank_from_any_root)
{
	static const size_t lengths[] = { 0, 1, 8, 241, 300001 };
	static char data[300001];

	start(group_sizes[_i], 0);
	for (unsigned int round = 0; round < 15; round++) {
		size_t length = lengths[round % ARRAY_SIZE(lengths)];
		unsigned int root = round * 13 % size;

		fill_pattern(data, length, rank == root ? round : 99);
		must(ringway_am_broadcast(endpoint, root, data, length));
		if (!is_pattern(data, length, round))
			ck_abort_msg("rank %u got a wrong broadcast", rank);
	}
	end_ranks(rank);
}
END_TEST

union number {
	int64_t int64;
	uint64_t uint64;
	double real;
};

/* The doubles are whole and small, so that their sum is exact in any order. */
static union number contribution(unsigned int from, size_t index, enum ringway_am_type type)
{
	uint64_t seed = index * MAX_RANKS + from;
	union number number = { .uint64 = next_random(&seed) };

	if (type == RINGWAY_AM_DOUBLE)
		number.real = number.int64 % 1000000;
	return number;
}

static union number expected(size_t index, enum ringway_am_type type, enum ringway_am_op op)
{
	union number all = contribution(0, index, type);

	for (unsigned int from = 1; from < size; from++) {
		union number one = contribution(from, index, type);
		bool less[] = { one.int64 < all.int64, one.uint64 < all.uint64,
				one.real < all.real };

		if (op != RINGWAY_AM_SUM)
			all = less[type] == (op == RINGWAY_AM_MIN) ? one : all;
		else if (type == RINGWAY_AM_DOUBLE)
			all.real += one.real;
		else
			all.uint64 += one.uint64;
	}
	return all;
}

static void check_reduction(size_t count, enum ringway_am_type type, enum ringway_am_op op,
			    unsigned int root)
{
	static union number values[5000], at_root[5000];

	for (size_t i = 0; i < count; i++)
		values[i] = contribution(rank, i, type);
	must(ringway_am_reduce(endpoint, root, values, rank == root ? at_root : NULL, count, type,
			       op));
	must(ringway_am_allreduce(endpoint, values, values, count, type, op));
	for (size_t i = 0; i < count; i += 1 + i / 8)
		if (values[i].uint64 != expected(i, type, op).uint64)
			ck_abort_msg("element %zu of operation %d over type %d is wrong", i, op,
				     type);
	if (rank == root)
		ck_assert(!memcmp(values, at_root, count * sizeof(*values)));
}

START_TEST(reductions_agree_with_a_serial_loop)
{
	static const size_t counts[] = { 1, 0, 31, 5000 };

	start(group_sizes[_i], 0);
	for (unsigned int round = 0; round < 9 * ARRAY_SIZE(counts); round++)
		check_reduction(counts[round / 9], round % 3, round / 3 % 3, round % size);
	end_ranks(rank);
}
END_TEST

START_TEST(a_sum_of_doubles_has_the_same_bits_whoever_is_late)
{
	uint64_t seed, first = 0;
	double value;

	start(19, 0);
	seed = rank;
	value = (double)(int64_t)next_random(&seed) / (1ULL << next_random(&seed) % 20) / 3;
	for (int round = 0; round < 30; round++) {
		union number sum;

		usleep(next_random(&seed) % 500);
		must(ringway_am_allreduce(endpoint, &value, &sum, 1, RINGWAY_AM_DOUBLE,
					  RINGWAY_AM_SUM));
		if (!round) {
			first = sum.uint64;
			must(ringway_am_broadcast(endpoint, 0, &first, sizeof(first)));
		}
		ck_assert_uint_eq(sum.uint64, first);
	}
	end_ranks(rank);
}
END_TEST

/* Long arrays go in slices and in several rounds, and short ones along the trees. */
START_TEST(a_long_sum_has_the_same_bits_as_short_ones)
{
	static const unsigned int sizes[] = { 2, 5, 21 };
	static double values[66001], sums[ARRAY_SIZE(values)], at_root[ARRAY_SIZE(values)];
	const size_t count = ARRAY_SIZE(values), piece = sizes[_i] * 511;
	uint64_t seed;

	start(sizes[_i], 0);
	seed = rank;
	for (size_t i = 0; i < count; i++)
		values[i] = (double)(int64_t)next_random(&seed) / 3;
	must(ringway_am_allreduce(endpoint, values, sums, count, RINGWAY_AM_DOUBLE,
				  RINGWAY_AM_SUM));
	must(ringway_am_reduce(endpoint, size - 1, values, at_root, count, RINGWAY_AM_DOUBLE,
			       RINGWAY_AM_SUM));
	for (size_t i = 0; i < count; i += piece)
		must(ringway_am_allreduce(endpoint, values + i, values + i, MIN(piece, count - i),
					  RINGWAY_AM_DOUBLE, RINGWAY_AM_SUM));
	for (size_t i = 0; i < count; i++)
		if (sums[i] != values[i] || at_root[i] != (rank == size - 1 ? values[i] : 0))
			ck_abort_msg("element %zu differs", i);
	end_ranks(rank);
}
END_TEST

START_TEST(a_nan_from_any_rank_wins)
{
	start(4, 0);
	for (unsigned int round = 0; round < 3 * size; round++) {
		double value = rank == round / 3 ? NAN : rank;
		double values[] = { 1, value, 1, 1, value };

		must(ringway_am_allreduce(endpoint, &value, &value, 1, RINGWAY_AM_DOUBLE,
					  round % 3));
		must(ringway_am_allreduce(endpoint, values, values, ARRAY_SIZE(values),
					  RINGWAY_AM_DOUBLE, round % 3));
		ck_assert(isnan(value) && isnan(values[1]) && !isnan(values[2]) &&
			  isnan(values[4]));
	}
	end_ranks(rank);
}
END_TEST

START_TEST(ranks_in_different_collectives_are_told)
{
	int64_t value = 0;

	start(2, 0);
	must_fail(rank ? ringway_am_barrier(endpoint) :
			 ringway_am_allreduce(endpoint, &value, &value, 1, RINGWAY_AM_INT64,
					      RINGWAY_AM_SUM),
		  -EPROTO, "another collective");
	end_ranks(rank);
}
END_TEST

void add_tests(TCase *tests)
{
	add_loop_test(tests, ranks_that_flood_each_other_and_answer_never_deadlock, 4);
	add_test(tests, a_gibibyte_arrives_between_its_short_neighbours);
	add_loop_test(tests, no_rank_passes_a_barrier_before_all_have_come,
		      ARRAY_SIZE(group_sizes));
	add_loop_test(tests, a_broadcast_reaches_every_rank_from_any_root, ARRAY_SIZE(group_sizes));
	add_loop_test(tests, reductions_agree_with_a_serial_loop, ARRAY_SIZE(group_sizes));
	add_test(tests, a_sum_of_doubles_has_the_same_bits_whoever_is_late);
	add_loop_test(tests, a_long_sum_has_the_same_bits_as_short_ones, 3);
	add_test(tests, a_nan_from_any_rank_wins);
	add_test(tests, ranks_in_different_collectives_are_told);
}
