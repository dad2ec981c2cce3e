// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Releases, grants, counters and health. */
#include <endian.h>
#include <string.h>

#include "netlink.h"
#include "nvme/pci.h"

/* In the SMART / Health Information log page. */
#define LOG_SIZE	      512
#define LOG_CRITICAL_WARNING  0
#define LOG_TEMPERATURE	      1
#define LOG_SPARE	      3
#define LOG_SPARE_THRESHOLD   4
#define LOG_USED	      5
#define LOG_UNITS_READ	      32
#define LOG_UNITS_WRITTEN     48
#define LOG_POWER_CYCLES      112
#define LOG_POWER_ON_HOURS    128
#define LOG_UNSAFE_SHUTDOWNS  144
#define LOG_MEDIA_ERRORS      160
#define LOG_ERROR_LOG_ENTRIES 176
#define BYTES_PER_UNIT	      512000

/* Sends @command for the controller at @pci. This fills in the first of @arguments. */
static int call_about(const char *pci, const char *verb, int command, struct argument *arguments,
		      reply_handler handler, void *data)
{
	struct target target;
	int err = ringway_target_parse(&target, verb, pci);

	if (err)
		return err;
	arguments[0] = (struct argument){ RINGWAY_A_PCI, true, 8, target.address };
	return ringway_netlink_call(command, arguments, handler, data, target.action);
}

int ringway_nvme_release(const char *pci)
{
	struct argument arguments[2] = {};

	return call_about(pci, "release", RINGWAY_CMD_NVME_RELEASE, arguments, NULL, NULL);
}

static int change_grants(const struct ringway_grant *grant, bool add)
{
	struct argument arguments[] = {
		{},
		{ RINGWAY_A_UID, grant->uid != RINGWAY_NO_ID, 4, grant->uid },
		{ RINGWAY_A_GID, grant->gid != RINGWAY_NO_ID, 4, grant->gid },
		{ RINGWAY_A_NSID, grant->nsid, 4, grant->nsid },
		{ RINGWAY_A_FIRST_BLOCK, grant->blocks, 8, grant->first_block },
		{ RINGWAY_A_BLOCKS, grant->blocks, 8, grant->blocks },
		{ RINGWAY_A_WRITE, add && grant->write },
		{ RINGWAY_A_QUEUES, add && grant->max_queues, 4, grant->max_queues },
		{},
	};

	if (grant->first_block && !grant->blocks)
		return ringway_fail(-EINVAL, "a grant with a first block needs a count of blocks");
	if (grant->max_queues > RINGWAY_MAX_QUEUES)
		return ringway_fail(-EINVAL, "a grant allows at most %d queues",
				    RINGWAY_MAX_QUEUES);
	return call_about(grant->pci, add ? "add the grant on" : "revoke the grant on",
			  add ? RINGWAY_CMD_NVME_GRANT : RINGWAY_CMD_NVME_REVOKE, arguments, NULL,
			  NULL);
}

int ringway_nvme_grant(const struct ringway_grant *grant)
{
	return change_grants(grant, true);
}

int ringway_nvme_revoke(const struct ringway_grant *grant)
{
	return change_grants(grant, false);
}

int ringway_nvme_reset_counters(const char *pci, uint32_t queue_id)
{
	struct argument arguments[] = { {}, { RINGWAY_A_QUEUE_ID, queue_id, 4, queue_id }, {} };

	return call_about(pci, "reset the counters of", RINGWAY_CMD_NVME_RESET_COUNTERS, arguments,
			  NULL, NULL);
}

/* The log's counts have 128 bits. */
static uint64_t count_at(const uint8_t *log, size_t offset, uint64_t unit)
{
	uint64_t halves[2], count;

	memcpy(halves, log + offset, sizeof(halves));
	if (halves[1] || __builtin_mul_overflow(le64toh(halves[0]), unit, &count))
		return UINT64_MAX;
	return count;
}

static int parse_health(struct nlattr **attributes, void *data)
{
	const struct nlattr *attribute = attributes[RINGWAY_A_HEALTH_LOG];
	const uint8_t *log;

	if (!attribute || nla_len(attribute) < LOG_SIZE)
		return ringway_fail(-EPROTO, "the module sent no health log");
	log = nla_data(attribute);

	*(struct ringway_health *)data = (struct ringway_health){
		.critical_warning = log[LOG_CRITICAL_WARNING],
		.temperature_kelvin = log[LOG_TEMPERATURE] | log[LOG_TEMPERATURE + 1] << 8,
		.spare_percent = log[LOG_SPARE],
		.spare_threshold_percent = log[LOG_SPARE_THRESHOLD],
		.used_percent = log[LOG_USED],
		.read_bytes = count_at(log, LOG_UNITS_READ, BYTES_PER_UNIT),
		.written_bytes = count_at(log, LOG_UNITS_WRITTEN, BYTES_PER_UNIT),
		.power_cycles = count_at(log, LOG_POWER_CYCLES, 1),
		.power_on_hours = count_at(log, LOG_POWER_ON_HOURS, 1),
		.unsafe_shutdowns = count_at(log, LOG_UNSAFE_SHUTDOWNS, 1),
		.media_errors = count_at(log, LOG_MEDIA_ERRORS, 1),
		.error_log_entries = count_at(log, LOG_ERROR_LOG_ENTRIES, 1),
	};
	return 0;
}

int ringway_nvme_health(const char *pci, struct ringway_health *health)
{
	struct argument arguments[2] = {};

	return call_about(pci, "read the health of", RINGWAY_CMD_NVME_GET_HEALTH, arguments,
			  parse_health, health);
}
