// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <netlink/genl/genl.h>
#include <string.h>

#include "netlink.h"

/* The longest is RINGWAY_CMD_MEM_ATTACH. */
#define MAX_REQUEST_SIZE 16384

struct call {
	reply_handler handler;
	void *data;
	const char *action;
	int error; /* once it has been explained */
};

static int on_reply(struct nl_msg *message, void *data)
{
	struct nlattr *attributes[__RINGWAY_A_COUNT];
	struct call *call = data;

	if (genlmsg_parse(nlmsg_hdr(message), 0, attributes, __RINGWAY_A_COUNT - 1, NULL))
		call->error = ringway_fail(-EPROTO, "cannot %s: malformed reply", call->action);
	else if (call->handler)
		call->error = call->handler(attributes, call->data);
	return call->error ? NL_STOP : NL_OK;
}

static int on_error(struct sockaddr_nl *sender, struct nlmsgerr *error, void *data)
{
	struct nlmsghdr *header = (struct nlmsghdr *)((char *)error - NLMSG_HDRLEN);
	struct nlattr *reason = nlmsg_find_attr(header, sizeof(*error), NLMSGERR_ATTR_MSG);
	struct call *call = data;

	call->error = ringway_fail(error->error, "cannot %s: %s", call->action,
				   reason ? nla_get_string(reason) : strerror(-error->error));
	return NL_STOP;
}

/* A dump that fails midway says so here, where it would pass for the end of the list. */
static int on_finish(struct nl_msg *message, void *data)
{
	int error = *(int *)nlmsg_data(nlmsg_hdr(message));
	struct call *call = data;

	if (error < 0)
		call->error = ringway_fail(error, "cannot %s: %s", call->action, strerror(-error));
	return NL_STOP;
}

static int put_arguments(struct nl_msg *message, const struct argument *argument)
{
	int err = 0;

	/* The host is little-endian, so the first bytes of the value are its low ones. */
	for (; !err && argument && argument->attribute; argument++)
		if (argument->present)
			err = nla_put(message, argument->attribute, argument->size,
				      argument->bytes ?: &argument->value);
	return err;
}

/* Returns libnl's own error codes. */
static int exchange(struct nl_sock *socket, int family, int command,
		    const struct argument *arguments, struct call *call)
{
	struct nl_msg *message = nlmsg_alloc_size(MAX_REQUEST_SIZE);
	int err = -NLE_NOMEM;

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_reply, call);
	nl_socket_modify_cb(socket, NL_CB_FINISH, NL_CB_CUSTOM, on_finish, call);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, call);

	if (message && genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0,
				   arguments ? 0 : NLM_F_DUMP, command, RINGWAY_GENL_VERSION))
		err = put_arguments(message, arguments) ?: nl_send_auto(socket, message);
	nlmsg_free(message);
	return err < 0 ? err : nl_recvmsgs_default(socket);
}

static int take_family(struct nlattr **attributes, void *family)
{
	*(int *)family = nla_get_u16(attributes[CTRL_ATTR_FAMILY_ID]);
	return 0;
}

/*
 * Returns the family or libnl's error code, unless it sets @call's error.
 * genl_ctrl_resolve() would report any failure, a lack of memory too, as a missing family.
 */
static int find_family(struct nl_sock *socket, struct call *call)
{
	static const struct argument name[] = {
		{ CTRL_ATTR_FAMILY_NAME, true, sizeof(RINGWAY_GENL_NAME), 0, RINGWAY_GENL_NAME }, {}
	};
	int family = -NLE_FAILURE, err;
	struct call lookup = { take_family, &family, call->action };

	err = exchange(socket, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, name, &lookup);
	if (err >= 0 && !lookup.error)
		err = nl_wait_for_ack(socket);
	call->error = lookup.error;
	if (call->error == -ENOENT)
		ringway_explain("cannot %s: the ringway module is not loaded", call->action);
	return err < 0 ? err : family;
}

static int connect_and_exchange(struct nl_sock *socket, int command,
				const struct argument *arguments, struct call *call)
{
	int family, on = 1, err = genl_connect(socket);

	if (err)
		return err;
	/* Reasons, right after the error and without an echo of the request. */
	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));

	family = find_family(socket, call);
	if (family < 0 || call->error)
		return family;
	return exchange(socket, family, command, arguments, call);
}

int ringway_netlink_call(int command, const struct argument *arguments, reply_handler handler,
			 void *data, const char *action)
{
	struct call call = { handler, data, action };
	struct nl_sock *socket = nl_socket_alloc();
	int err = socket ? connect_and_exchange(socket, command, arguments, &call) : -NLE_NOMEM;

	nl_socket_free(socket);
	if (call.error || err >= 0)
		return call.error;
	return ringway_fail(err == -NLE_NOMEM ? -ENOMEM : -EIO, "cannot %s: netlink: %s", action,
			    nl_geterror(err));
}
