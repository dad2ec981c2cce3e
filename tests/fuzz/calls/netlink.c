// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sends one netlink message of the module's family: a sound one, with a few changes. */
#include <err.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>

#include <linux/ringway_netlink.h>

#include "fuzz.h"

/* An attribute that is often left out. */
#define MAYBE 0x100

#define COMMAND(command, weight, who, ...)         \
	{                                          \
#command, command, weight, who, 0, \
		{                                  \
			__VA_ARGS__                \
		}                                  \
	}
#define DUMP(command, weight)                                 \
	{                                                     \
#command, command, weight, ANYONE, NLM_F_DUMP \
	}

static const struct command {
	const char *name;
	uint8_t number;
	unsigned int weight;
	enum expectation expectation;
	int flags;
	int attributes[6];
} commands[] = {
	COMMAND(RINGWAY_CMD_NVME_CLAIM, 8, ADMINISTRATOR, RINGWAY_A_PCI, RINGWAY_A_WRITE,
		RINGWAY_A_UNUSED | MAYBE),
	COMMAND(RINGWAY_CMD_NVME_RELEASE, 1, ADMINISTRATOR, RINGWAY_A_PCI),
	COMMAND(RINGWAY_CMD_NVME_GRANT, 8, ADMINISTRATOR, RINGWAY_A_PCI, RINGWAY_A_UID,
		RINGWAY_A_FIRST_BLOCK, RINGWAY_A_BLOCKS, RINGWAY_A_WRITE, RINGWAY_A_QUEUES | MAYBE),
	COMMAND(RINGWAY_CMD_NVME_REVOKE, 3, ADMINISTRATOR, RINGWAY_A_PCI, RINGWAY_A_UID,
		RINGWAY_A_NSID | MAYBE),
	COMMAND(RINGWAY_CMD_NVME_RESET_COUNTERS, 2, ADMINISTRATOR, RINGWAY_A_PCI,
		RINGWAY_A_QUEUE_ID | MAYBE),
	COMMAND(RINGWAY_CMD_NVME_GET_HEALTH, 2, ANYONE, RINGWAY_A_PCI),
	DUMP(RINGWAY_CMD_NVME_GET_CONTROLLERS, 1),
	DUMP(RINGWAY_CMD_NVME_GET_NAMESPACES, 1),
	DUMP(RINGWAY_CMD_NVME_GET_GRANTS, 1),
	DUMP(RINGWAY_CMD_NVME_GET_QUEUES, 3),
	DUMP(RINGWAY_CMD_AM_GET_RANKS, 3),
	COMMAND(RINGWAY_CMD_CC_SET, 3, ADMINISTRATOR, RINGWAY_A_ALGORITHM, RINGWAY_A_NAME | MAYBE,
		RINGWAY_A_VALUE | MAYBE),
	DUMP(RINGWAY_CMD_CC_GET_ALGORITHMS, 1),
	DUMP(RINGWAY_CMD_CC_GET_PARAMETERS, 1),
	DUMP(RINGWAY_CMD_CC_GET_COUNTERS, 1),
	DUMP(RINGWAY_CMD_NET_GET_FLOWS, 3),
	DUMP(RINGWAY_CMD_NET_GET_TOTALS, 1),
	/* The guest's memory controller has registers, and so takes no perf events. */
	COMMAND(RINGWAY_CMD_MEM_ATTACH, 1, NOT_HERE, RINGWAY_A_MEM_EVENTS),
	COMMAND(RINGWAY_CMD_MEM_DETACH, 1, NOT_HERE),
	COMMAND(RINGWAY_CMD_FPGA_ADD, 8, ADMINISTRATOR, RINGWAY_A_ADDRESS, RINGWAY_A_NAME | MAYBE,
		RINGWAY_A_FPGA_RATE | MAYBE, RINGWAY_A_FPGA_RUNS | MAYBE,
		RINGWAY_A_FPGA_MODULES | MAYBE),
	COMMAND(RINGWAY_CMD_FPGA_REMOVE, 3, ADMINISTRATOR, RINGWAY_A_FPGA_BOARD),
	DUMP(RINGWAY_CMD_FPGA_GET_BOARDS, 4),
};

static int family;
static __thread struct nl_sock *connection;
static __thread uint32_t board_seen = 1;

static struct nl_sock *connect_netlink(void)
{
	struct nl_sock *socket = nl_socket_alloc();

	if (!socket || genl_connect(socket))
		errx(EXIT_FAILURE, "cannot open a netlink socket");
	return socket;
}

void set_up_netlink(void)
{
	family = genl_ctrl_resolve(connect_netlink(), RINGWAY_GENL_NAME);
	if (family < 0)
		errx(EXIT_FAILURE, "the module is not loaded");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		expect(commands[i].name, commands[i].expectation);
}

static uint32_t any_u32(int type)
{
	if (type == RINGWAY_A_UID || type == RINGWAY_A_GID)
		return USER;
	return type == RINGWAY_A_FPGA_BOARD ? board_seen : 1 + below(2);
}

static void put_attribute(struct nl_msg *message, int type)
{
	static const struct ringway_fpga_module modules[] = RINGWAY_FPGA_KNOWN_MODULES;
	static const struct ringway_mem_event events[] = { { 4, 14, 0, 64, 0, 0 },
							   { 5, 14, 0, 64, 0, 1 } };
	struct ringway_address board = loopback(RINGWAY_FPGA_PORT);

	switch (type) {
	case RINGWAY_A_WRITE:
	case RINGWAY_A_UNUSED:
		nla_put_flag(message, type);
		break;
	case RINGWAY_A_PCI:
		nla_put_u64(message, type, privileged || one_in(2) ? SPARE_DRIVE : GUARDED_DRIVE);
		break;
	case RINGWAY_A_FIRST_BLOCK:
	case RINGWAY_A_BLOCKS:
	case RINGWAY_A_VALUE:
		nla_put_u64(message, type, 1 + below(GRANTED));
		break;
	case RINGWAY_A_FPGA_RATE:
		nla_put_u64(message, type, RINGWAY_FPGA_MIN_RATE << below(8));
		break;
	case RINGWAY_A_ALGORITHM:
		nla_put_string(message, type, one_in(2) ? "delay" : "rtt");
		break;
	case RINGWAY_A_NAME:
		nla_put_string(message, type, one_in(2) ? "queued" : "ai");
		break;
	case RINGWAY_A_ADDRESS:
	case RINGWAY_A_LOCAL_ADDRESS:
		nla_put(message, type, sizeof(board), &board);
		break;
	case RINGWAY_A_FPGA_MODULES:
		nla_put(message, type, (1 + below(4)) * sizeof(*modules), modules);
		break;
	case RINGWAY_A_MEM_EVENTS:
		nla_put(message, type, sizeof(events), events);
		break;
	default:
		nla_put_u32(message, type, any_u32(type));
	}
}

static struct nl_msg *any_message(void)
{
	const struct command *command = choose_lacking(commands, ARRAY_SIZE(commands));
	struct nl_msg *message = nlmsg_alloc();
	struct nlmsghdr *header = nlmsg_hdr(message);

	genlmsg_put(message, 0, 0, family, 0,
		    NLM_F_REQUEST | NLM_F_ACK | (command->flags ^ one_in(32) * NLM_F_DUMP),
		    command->number, RINGWAY_GENL_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(command->attributes) && command->attributes[i]; i++)
		if (!one_in(command->attributes[i] & MAYBE ? 2 : 32))
			put_attribute(message, command->attributes[i] & ~MAYBE);
	while (one_in(8))
		put_attribute(message, below(__RINGWAY_A_COUNT + 2));
	/* The outer header stays, so that no other family gets the message. */
	mutate(nlmsg_data(header), nlmsg_datalen(header));
	return message;
}

/* The kernel has answered by the time that a message is sent. Returns whether with success. */
static bool read_replies(int fd)
{
	static __thread uint32_t replies[8192];
	bool succeeded = false;
	int length;

	while ((length = recv(fd, replies, sizeof(replies), MSG_DONTWAIT)) > 0) {
		for (struct nlmsghdr *reply = (void *)replies; nlmsg_ok(reply, length);
		     reply = nlmsg_next(reply, &length)) {
			struct nlattr *board;

			if (reply->nlmsg_type != family) {
				succeeded = !*(int *)nlmsg_data(reply);
				continue;
			}
			board = nlmsg_find_attr(reply, GENL_HDRLEN, RINGWAY_A_FPGA_BOARD);
			if (board)
				board_seen = nla_get_u32(board);
		}
	}
	return succeeded;
}

void send_netlink(void)
{
	const uint64_t guarded = GUARDED_DRIVE;
	struct nl_msg *message = any_message();
	struct nlmsghdr *header = nlmsg_hdr(message);

	connection = connection ?: connect_netlink();
	if (!privileged || !memmem(header, header->nlmsg_len, &guarded, sizeof(guarded))) {
		bool succeeded = nl_send(connection, message) > 0 &&
				 read_replies(nl_socket_get_fd(connection));

		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			if (commands[i].number == genlmsg_hdr(header)->cmd)
				tally(commands[i].name, succeeded);
	}
	nlmsg_free(message);
}
