// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The netlink commands: adding, removing and listing boards. */
#include <linux/ctype.h>

#include "core/dump.h"
#include "fpga/admin.h"
#include "fpga/job.h"

/* Serialises changes to ringway_boards. It nests outside the FPGA lock. */
static DEFINE_MUTEX(admin_lock);
static u32 last_id;

const struct nla_policy ringway_fpga_add_policy[RINGWAY_A_FPGA_MODULES + 1] = {
	[RINGWAY_A_ADDRESS] = NLA_POLICY_EXACT_LEN(sizeof(struct ringway_address)),
	[RINGWAY_A_LOCAL_ADDRESS] = NLA_POLICY_EXACT_LEN(sizeof(struct ringway_address)),
	[RINGWAY_A_NAME] = { .type = NLA_NUL_STRING, .len = RINGWAY_FPGA_NAME_SIZE - 1 },
	[RINGWAY_A_FPGA_RATE] = { .type = NLA_U64 },
	[RINGWAY_A_FPGA_RUNS] = NLA_POLICY_MAX(NLA_U32, RINGWAY_FPGA_RUNS_TWO),
	[RINGWAY_A_FPGA_MODULES] = { .type = NLA_BINARY },
};

const struct nla_policy ringway_fpga_remove_policy[RINGWAY_A_FPGA_BOARD + 1] = {
	[RINGWAY_A_FPGA_BOARD] = { .type = NLA_U32 },
};

static bool is_plain_v4(const struct ringway_address *address)
{
	return ringway_address_is_v4(address) && !address->interface && !address->reserved;
}

static int read_addresses(struct ringway_address *peer, struct ringway_address *local,
			  struct genl_info *info)
{
	if (!info->attrs[RINGWAY_A_ADDRESS])
		return ringway_refuse(info->extack, -EINVAL, "a board needs an address");
	nla_memcpy(peer, info->attrs[RINGWAY_A_ADDRESS], sizeof(*peer));
	if (info->attrs[RINGWAY_A_LOCAL_ADDRESS])
		nla_memcpy(local, info->attrs[RINGWAY_A_LOCAL_ADDRESS], sizeof(*local));

	if (!is_plain_v4(peer) || !is_plain_v4(local))
		return ringway_refuse(info->extack, -EAFNOSUPPORT, "boards speak only IPv4");
	if (!peer->ip[3] || !peer->port)
		return ringway_refuse(info->extack, -EINVAL,
				      "neither its address nor its port can be 0");
	return 0;
}

static int read_modules(struct ringway_modules *modules, struct genl_info *info)
{
	const struct nlattr *given = info->attrs[RINGWAY_A_FPGA_MODULES];
	const char *fault;

	if (!given) {
		*modules = ringway_known_modules;
		return 0;
	}
	if (!nla_len(given) || nla_len(given) > sizeof(modules->list) ||
	    nla_len(given) % sizeof(*modules->list))
		return ringway_refuse(info->extack, -EINVAL, "a board has 1 to 16 modules");
	modules->count = nla_memcpy(modules->list, given, sizeof(modules->list)) /
			 sizeof(*modules->list);

	fault = ringway_modules_check(modules);
	if (!fault)
		return 0;
	if (info->extack)
		info->extack->_msg = fault;
	return -EINVAL;
}

static int read_settings(struct ringway_board *board, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	const char *letter;

	board->rate = attrs[RINGWAY_A_FPGA_RATE] ? nla_get_u64(attrs[RINGWAY_A_FPGA_RATE]) :
						   RINGWAY_FPGA_DEFAULT_RATE;
	if (board->rate < RINGWAY_FPGA_MIN_RATE || board->rate > RINGWAY_FPGA_MAX_RATE)
		return ringway_refuse(info->extack, -ERANGE,
				      "the rate must be from 1 Mbit/s to 10 Gbit/s");
	if (attrs[RINGWAY_A_FPGA_RUNS])
		board->runs = nla_get_u32(attrs[RINGWAY_A_FPGA_RUNS]);
	if (attrs[RINGWAY_A_NAME])
		nla_strscpy(board->name, attrs[RINGWAY_A_NAME], sizeof(board->name));
	for (letter = board->name; *letter; letter++)
		if (!isascii(*letter) || !isgraph(*letter))
			return ringway_refuse(info->extack, -EINVAL,
					      "a board's name is printable ASCII without blanks");
	return read_modules(&board->modules, info);
}

static bool is_same_board(const struct ringway_board *a, const struct ringway_board *b)
{
	return net_eq(sock_net(a->udp.socket->sk), sock_net(b->udp.socket->sk)) &&
	       !memcmp(&a->path.peer, &b->path.peer, sizeof(a->path.peer));
}

/* Gives @board a slot and an id, unless it clashes with another. */
static int admit(struct ringway_board *board, struct netlink_ext_ack *extack)
{
	int slot, vacant = -1;

	for (slot = RINGWAY_FPGA_MAX_BOARDS - 1; slot >= 0; slot--) {
		const struct ringway_board *other = ringway_boards[slot];

		if (!other)
			vacant = slot;
		else if (is_same_board(board, other))
			return ringway_refuse(extack, -EEXIST, "it has been added already");
		else if (!ringway_modules_agree(&board->modules, &other->modules))
			return ringway_refuse(
				extack, -EINVAL,
				"a module has the id or the name of another board's, and differs from it");
	}
	if (vacant < 0 || last_id == INT_MAX)
		return ringway_refuse(extack, -ENOSPC, "there are 64 boards already");
	board->slot = vacant;
	board->id = ++last_id;
	return 0;
}

static int reply_with_id(struct genl_info *info, u32 id)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size(sizeof(id)), GFP_KERNEL);
	void *header;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &ringway_family, 0, RINGWAY_CMD_FPGA_ADD);
	if (!header || nla_put_u32(reply, RINGWAY_A_FPGA_BOARD, id)) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

int ringway_fpga_do_add(struct sk_buff *skb, struct genl_info *info)
{
	struct ringway_address local = { .ip[2] = htonl(0xffff) };
	int err = ringway_netlink_require_admin(skb, info);
	struct ringway_board *board;

	if (err)
		return err;
	board = kvzalloc(sizeof(*board), GFP_KERNEL_ACCOUNT);
	if (!board)
		return -ENOMEM;

	/* Held until the board starts, so that the id in the reply is valid for any command. */
	mutex_lock(&admin_lock);
	err = read_addresses(&board->path.peer, &local, info) ?: read_settings(board, info);
	if (!err)
		err = ringway_board_open(board, &local, info->extack);
	if (!err)
		err = admit(board, info->extack) ?: reply_with_id(info, board->id);
	if (!err)
		ringway_board_start(board);
	mutex_unlock(&admin_lock);

	if (err)
		ringway_board_free(board);
	return err;
}

/* The board with the lowest id from @id on, or NULL. */
static struct ringway_board *find_from(u32 id)
{
	struct ringway_board *found = NULL;
	int slot;

	lockdep_assert_held(&admin_lock);
	for (slot = 0; slot < RINGWAY_FPGA_MAX_BOARDS; slot++) {
		struct ringway_board *board = ringway_boards[slot];

		if (board && board->id >= id && (!found || board->id < found->id))
			found = board;
	}
	return found;
}

static void remove_board(struct ringway_board *board)
{
	ringway_board_stop(board);
	ringway_board_free(board);
}

int ringway_fpga_do_remove(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *given = info->attrs[RINGWAY_A_FPGA_BOARD];
	int err = ringway_netlink_require_admin(skb, info);
	u32 id = given ? nla_get_u32(given) : 0;
	struct ringway_board *board;

	if (err)
		return err;
	mutex_lock(&admin_lock);
	board = find_from(id);
	if (board && board->id == id)
		remove_board(board);
	else
		err = ringway_refuse(info->extack, -ENODEV, "there is no such board");
	mutex_unlock(&admin_lock);
	return err;
}

void ringway_fpga_remove_all(void)
{
	struct ringway_board *board;

	mutex_lock(&admin_lock);
	while ((board = find_from(0)))
		remove_board(board);
	mutex_unlock(&admin_lock);
}

static int put_settings(struct sk_buff *skb, const struct ringway_board *board)
{
	const struct ringway_modules *modules = &board->modules;

	return nla_put_u32(skb, RINGWAY_A_FPGA_BOARD, board->id) ||
	       nla_put_string(skb, RINGWAY_A_NAME, board->name) ||
	       nla_put(skb, RINGWAY_A_ADDRESS, sizeof(board->path.peer), &board->path.peer) ||
	       nla_put(skb, RINGWAY_A_LOCAL_ADDRESS, sizeof(board->udp.address),
		       &board->udp.address) ||
	       ringway_put_u64(skb, RINGWAY_A_FPGA_RATE, board->rate) ||
	       nla_put(skb, RINGWAY_A_FPGA_MODULES, modules->count * sizeof(*modules->list),
		       modules->list);
}

static int put_state(struct sk_buff *skb, const struct ringway_board *board)
{
	const struct ringway_link *link = &board->link;
	int err;

	ringway_fpga_lock();
	err = (link->up && nla_put_flag(skb, RINGWAY_A_FPGA_UP)) ||
	      nla_put_u32(skb, RINGWAY_A_FPGA_RUNS,
			  board->twice ? RINGWAY_FPGA_RUNS_TWO : RINGWAY_FPGA_RUNS_ONE) ||
	      ringway_put_u64(skb, RINGWAY_A_FPGA_ROUND_TRIP, link->srtt) ||
	      nla_put_u32(skb, RINGWAY_A_FPGA_WAITING, ringway_count_waiting(board)) ||
	      nla_put_u32(skb, RINGWAY_A_FPGA_RUNNING, link->tail - link->head) ||
	      nla_put(skb, RINGWAY_A_FPGA_COUNTERS, sizeof(link->counters), &link->counters);
	ringway_fpga_unlock();
	return err;
}

static enum ringway_row put_board(struct sk_buff *skb, struct ringway_cursor *at)
{
	enum ringway_row row = RINGWAY_ROWS_END;
	const struct ringway_board *board;

	if (mutex_lock_killable(&admin_lock))
		return RINGWAY_ROWS_KILLED;
	board = find_from(at->inner);
	if (board) {
		at->inner = board->id;
		row = ringway_row(put_settings(skb, board) || put_state(skb, board));
	}
	mutex_unlock(&admin_lock);
	return row;
}

int ringway_fpga_dump_boards(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ringway_dump(skb, cb, put_board);
}
