// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Who is in a group, and what the ranks are shown of it. */

/* The tracepoints belong to ringway.ko. */
#define NOTRACE

#include <kunit/test.h>
#include <linux/prandom.h>

#include "am/roster.c"

#define RANKS 5
#define RING  4096

/* Their addresses name the holders of seats. */
static const char holders[RANKS], stranger;

KUNIT_DEFINE_ACTION_WRAPPER(destroy_roster, ringway_roster_destroy, struct ringway_roster *);

static struct ringway_roster *roster_with(struct kunit *test, u32 joined)
{
	struct ringway_roster *roster = ringway_roster_create(RANKS);
	u32 rank;

	KUNIT_ASSERT_NOT_NULL(test, roster);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_roster, roster), 0);
	for (rank = 0; rank < joined; rank++)
		KUNIT_ASSERT_EQ(test, ringway_roster_enter(roster, rank, RING, &holders[rank]), 0);
	return roster;
}

static void only_the_last_to_join_wakes_the_others(struct kunit *test)
{
	struct ringway_roster *roster = roster_with(test, RANKS - 2);
	struct ringway_am_doorbell *doorbell = &roster->control->doorbells[0];

	doorbell->asleep = 1;
	ringway_roster_enter(roster, RANKS - 1, RING, &holders[RANKS - 1]);
	KUNIT_EXPECT_TRUE(test, doorbell->asleep && !doorbell->rung);
	ringway_roster_enter(roster, RANKS - 2, RING, &holders[RANKS - 2]);
	KUNIT_EXPECT_TRUE(test, !doorbell->asleep && doorbell->rung);
	KUNIT_EXPECT_EQ(test, roster->control->roster.joined, RANKS);
	KUNIT_EXPECT_GT(test, roster->control->roster.cpus, 0);
}

static void the_ring_size_binds_only_while_someone_waits(struct kunit *test)
{
	struct ringway_roster *roster = roster_with(test, 1);

	KUNIT_EXPECT_EQ(test, ringway_roster_enter(roster, 1, 2 * RING, &holders[1]), -EEXIST);
	ringway_roster_leave(roster, 0, &holders[0]);
	KUNIT_EXPECT_EQ(test, ringway_roster_enter(roster, 1, 2 * RING, &holders[1]), 0);
}

static void a_rank_departs_once_and_only_through_its_holder(struct kunit *test)
{
	struct ringway_roster *roster = roster_with(test, RANKS);
	struct ringway_am_control *control = roster->control;

	control->doorbells[3].watched[RANKS - 1] = 1;
	ringway_roster_leave(roster, 3, &stranger);
	KUNIT_EXPECT_EQ(test, ringway_roster_dismiss(roster, 3), RANKS);
	KUNIT_EXPECT_EQ(test, control->roster.departed, 0);

	ringway_roster_leave(roster, 3, &holders[3]);
	ringway_roster_leave(roster, 3, &holders[3]);
	KUNIT_EXPECT_EQ(test, control->roster.departed, 1);
	KUNIT_EXPECT_TRUE(test, control->doorbells[3].gone);
	KUNIT_EXPECT_FALSE(test, control->doorbells[3].watched[RANKS - 1]);
	KUNIT_EXPECT_EQ(test, ringway_roster_enter(roster, 3, RING, &stranger), -EBUSY);
}

static void expect_consistent(struct kunit *test, struct ringway_roster *roster)
{
	const struct ringway_am_roster *shown = &roster->control->roster;
	u32 rank, present = 0, departed = 0;

	for (rank = 0; rank < RANKS; rank++) {
		const struct ringway_seat *seat = &roster->seats[rank];

		present += shown->present[rank];
		departed += seat->departed;
		if (seat->departed)
			KUNIT_ASSERT_EQ(test, shown->departures[seat->order], rank);
	}
	KUNIT_ASSERT_EQ(test, shown->joined, present);
	KUNIT_ASSERT_EQ(test, shown->departed, departed);
}

static void random_histories_keep_the_roster_consistent(struct kunit *test)
{
	struct ringway_roster *roster = NULL;
	struct rnd_state random;
	u32 step;

	prandom_seed_state(&random, 1);
	for (step = 0; step < 4000; step++) {
		u32 rank = prandom_u32_state(&random) % RANKS;
		u32 action = prandom_u32_state(&random) % 32;

		if (step % 40 == 0)
			roster = roster_with(test, 0);
		if (action == 0)
			ringway_roster_dismiss(roster, rank);
		else if (action < 8)
			ringway_roster_leave(roster, rank, &holders[rank]);
		else
			ringway_roster_enter(roster, rank, RING, &holders[rank]);
		expect_consistent(test, roster);
	}
}

static struct kunit_case roster_cases[] = {
	KUNIT_CASE(only_the_last_to_join_wakes_the_others),
	KUNIT_CASE(the_ring_size_binds_only_while_someone_waits),
	KUNIT_CASE(a_rank_departs_once_and_only_through_its_holder),
	KUNIT_CASE(random_histories_keep_the_roster_consistent),
	{}
};

static struct kunit_suite roster_suite = {
	.name = "ringway_am_roster",
	.test_cases = roster_cases,
};

kunit_test_suite(roster_suite);
