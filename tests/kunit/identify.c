// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Identify data and capabilities that QEMU's controller cannot produce. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "nvme/identify.c"
#include "nvme/quirks.c"

#define CAP(mqes, stride) ((u64)(stride) << 32 | (mqes))

struct fixture {
	struct nvme_id_ctrl controller;
	struct nvme_id_ns ns;
	struct nvme_id_ctrl_nvm limits;
	struct ringway_identity identity;
	struct ringway_drive_info info;
};

static int set_up(struct kunit *test)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	if (!fixture)
		return -ENOMEM;
	fixture->controller.mdts = 5;
	fixture->controller.oncs = cpu_to_le16(NVME_CTRL_ONCS_WRITE_ZEROES | NVME_CTRL_ONCS_DSM);
	fixture->ns.nsze = cpu_to_le64(1000);
	fixture->ns.lbaf[0].ds = 9;
	test->priv = fixture;
	return 0;
}

/* Returns the refusal, or "". */
static const char *parse(struct fixture *fixture, unsigned int quirks)
{
	memset(&fixture->info, 0, sizeof(fixture->info));
	ringway_parse_controller(&fixture->identity, &fixture->controller, quirks);
	ringway_parse_nvm_limits(&fixture->identity, &fixture->limits);
	return ringway_parse_namespace(&fixture->info, &fixture->ns, &fixture->identity) ?: "";
}

static void limits_are_in_blocks(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	KUNIT_EXPECT_STREQ(test, parse(fixture, 0), "");
	KUNIT_EXPECT_EQ(test, fixture->info.max_transfer_blocks, 256);
	KUNIT_EXPECT_EQ(test, fixture->info.max_zeroes_blocks, 256);
	KUNIT_EXPECT_EQ(test, fixture->info.max_deallocate_blocks, SZ_1G / 512);

	fixture->controller.mdts = 0;
	fixture->limits.wzsl = 1;
	fixture->limits.dmrsl = cpu_to_le32(77);
	parse(fixture, 0);
	KUNIT_EXPECT_EQ(test, fixture->info.max_transfer_blocks, 65536);
	KUNIT_EXPECT_EQ(test, fixture->info.max_zeroes_blocks, 16);
	KUNIT_EXPECT_EQ(test, fixture->info.max_deallocate_blocks, 77);
}

static void format_index_has_high_bits(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	fixture->ns.flbas = 0x43;
	fixture->ns.lbaf[35].ds = 12;
	KUNIT_EXPECT_STREQ(test, parse(fixture, 0), "a block format that it does not describe");
	fixture->ns.nlbaf = 35;
	KUNIT_EXPECT_STREQ(test, parse(fixture, 0), "");
	KUNIT_EXPECT_EQ(test, fixture->info.block_size, 4096);
}

static void atomic_unit_is_never_overstated(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	fixture->controller.awupf = cpu_to_le16(7);
	fixture->ns.nawupf = cpu_to_le16(1023);
	parse(fixture, 0);
	KUNIT_EXPECT_EQ(test, fixture->info.atomic_blocks, 8);

	fixture->ns.nsfeat = NVME_NS_FEAT_ATOMICS;
	fixture->ns.nabspf = cpu_to_le16(2047);
	parse(fixture, 0);
	KUNIT_EXPECT_EQ(test, fixture->info.atomic_blocks, 256);
	KUNIT_EXPECT_EQ(test, fixture->info.atomic_boundary_blocks, 2048);

	fixture->ns.nabo = cpu_to_le16(1);
	parse(fixture, 0);
	KUNIT_EXPECT_EQ(test, fixture->info.atomic_blocks, 1);
}

static void quirks_are_honoured(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	KUNIT_EXPECT_EQ(test, ringway_quirks(0x1b36, 0x0010), 0);
	KUNIT_EXPECT_EQ(test, ringway_quirks(0x1217, 0), 0);
	KUNIT_EXPECT_EQ(test, ringway_quirks(0x106b, 0x2005), RINGWAY_QUIRK_ODD_QUEUES);
	KUNIT_EXPECT_EQ(test, ringway_quirks(0x144d, 0xa822),
			RINGWAY_QUIRK_NO_ZEROES | RINGWAY_QUIRK_SLOW_DISABLE);

	fixture->limits.wzsl = 3;
	parse(fixture, RINGWAY_QUIRK_NO_ZEROES | RINGWAY_QUIRK_NO_PRP_LISTS);
	KUNIT_EXPECT_EQ(test, fixture->info.max_zeroes_blocks, 0);
	KUNIT_EXPECT_EQ(test, fixture->info.max_transfer_blocks, 8);
}

static void device_text_becomes_printable(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	memcpy(fixture->controller.sn, "a\033[2J\xff\" b           ",
	       sizeof(fixture->controller.sn));
	memset(fixture->controller.mn, 'm', sizeof(fixture->controller.mn));
	parse(fixture, 0);
	KUNIT_EXPECT_STREQ(test, fixture->identity.serial, "a?[2J?\" b");
	KUNIT_EXPECT_EQ(test, strlen(fixture->identity.model), 40);
}

static void random_data_gives_sound_limits_or_a_refusal(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	const struct ringway_drive_info *info = &fixture->info;
	struct rnd_state random;
	int round, i, accepted = 0;

	prandom_seed_state(&random, 4);
	for (round = 0; round < 500; round++) {
		prandom_bytes_state(&random, fixture, offsetof(struct fixture, identity));
		ringway_parse_command_set((const u8 *)&fixture->ns);
		fixture->ns.dps = 0;
		fixture->ns.nsze &= cpu_to_le64(U64_MAX >> round % 64);
		for (i = 0; i < ARRAY_SIZE(fixture->ns.lbaf); i++) {
			fixture->ns.lbaf[i].ms = 0;
			fixture->ns.lbaf[i].ds %= 20;
		}
		if (*parse(fixture, 0))
			continue;

		accepted++;
		KUNIT_ASSERT_TRUE(test, info->block_size >= 512 && info->block_size <= SZ_64K);
		KUNIT_ASSERT_TRUE(test, info->blocks && info->blocks <= S64_MAX / info->block_size);
		KUNIT_ASSERT_TRUE(test, info->max_transfer_blocks - 1 < SZ_64K);
		KUNIT_ASSERT_LE(test, info->max_zeroes_blocks, SZ_64K);
		KUNIT_ASSERT_LE(test, (u64)info->max_transfer_blocks * info->block_size, SZ_32M);
	}
	KUNIT_EXPECT_GT(test, accepted, 50);
}

static void doorbells_follow_the_stride(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ringway_doorbell_offset(CAP(1, 0), 0, true), 0x1004);
	KUNIT_EXPECT_EQ(test, ringway_doorbell_offset(CAP(1, 0), 512, false), 0x2000);
	KUNIT_EXPECT_EQ(test, ringway_doorbell_offset(CAP(1, 4), 3, true), 0x1000 + 7 * 64);
	KUNIT_EXPECT_EQ(test, ringway_doorbell_offset(CAP(1, 15), 1024, true),
			0x1000 + 2049 * SZ_128K);
}

static void queue_counts_are_zero_based_and_fit_the_bar(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ringway_queue_count(CAP(1, 0), 0, SZ_16K), 1);
	KUNIT_EXPECT_EQ(test, ringway_queue_count(CAP(1, 0), 0x0007001f, SZ_16K), 8);
	KUNIT_EXPECT_EQ(test, ringway_queue_count(CAP(1, 0), U32_MAX, SZ_1M), 1024);
	KUNIT_EXPECT_EQ(test, ringway_queue_count(CAP(1, 0), U32_MAX, SZ_8K), 511);
	KUNIT_EXPECT_EQ(test, ringway_queue_count(CAP(1, 10), U32_MAX, SZ_16K), 0);
	KUNIT_EXPECT_EQ(test, ringway_max_depth(CAP(1, 0)), 1);
	KUNIT_EXPECT_EQ(test, ringway_max_depth(CAP(0xffff, 0)), 65534);
}

static struct kunit_case cases[] = { KUNIT_CASE(limits_are_in_blocks),
				     KUNIT_CASE(format_index_has_high_bits),
				     KUNIT_CASE(atomic_unit_is_never_overstated),
				     KUNIT_CASE(quirks_are_honoured),
				     KUNIT_CASE(device_text_becomes_printable),
				     KUNIT_CASE(random_data_gives_sound_limits_or_a_refusal),
				     KUNIT_CASE(doorbells_follow_the_stride),
				     KUNIT_CASE(queue_counts_are_zero_based_and_fit_the_bar),
				     {} };

static struct kunit_suite suite = { .name = "ringway_identify",
				    .init = set_up,
				    .test_cases = cases };
kunit_test_suite(suite);
