// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the provider declares, and whether that meets a program's hints. */
#include "provider.h"

#define KINDS	   (FI_MSG | FI_TAGGED)
#define DIRECTIONS (FI_SEND | FI_RECV)
#define REACH	   (FI_LOCAL_COMM | FI_REMOTE_COMM)
#define CAPS	   (KINDS | DIRECTIONS | REACH | FI_DIRECTED_RECV)

/* What a program may count on. Queues grow beyond it. */
#define QUEUE_SIZE 65536
#define OBJECTS	   1024

static struct fi_tx_attr tx_attr = {
	.msg_order = FI_ORDER_SAS,
	.inject_size = INJECT_BYTES,
	.size = QUEUE_SIZE,
	.iov_limit = 1,
};

static struct fi_rx_attr rx_attr = {
	.msg_order = FI_ORDER_SAS,
	.size = QUEUE_SIZE,
	.iov_limit = 1,
};

static struct fi_ep_attr ep_attr = {
	.type = FI_EP_RDM,
	.protocol = FI_PROV_SPECIFIC,
	.protocol_version = WIRE_VERSION,
	.max_msg_size = SSIZE_MAX,
	.mem_tag_format = 0xaaaaaaaaaaaaaaaa, /* 64 fields of one bit: any mask will do */
	.tx_ctx_cnt = 1,
	.rx_ctx_cnt = 1,
};

static struct fi_domain_attr domain_attr = {
	.name = PROVIDER_NAME,
	.threading = FI_THREAD_SAFE,
	.control_progress = FI_PROGRESS_AUTO,
	.data_progress = FI_PROGRESS_MANUAL,
	.resource_mgmt = FI_RM_ENABLED,
	.cq_data_size = sizeof(uint32_t),
	.cq_cnt = OBJECTS,
	.ep_cnt = OBJECTS,
	.tx_ctx_cnt = OBJECTS,
	.rx_ctx_cnt = OBJECTS,
	.max_ep_tx_ctx = 1,
	.max_ep_rx_ctx = 1,
	.mr_iov_limit = 1,
};

static struct fi_fabric_attr fabric_attr = { .name = PROVIDER_NAME };

static const struct fi_info declared = {
	.tx_attr = &tx_attr,
	.rx_attr = &rx_attr,
	.ep_attr = &ep_attr,
	.domain_attr = &domain_attr,
	.fabric_attr = &fabric_attr,
};

/* Each of these sets @unmet to the name of a hint that cannot be met. */
#define NEED(attr, field, condition) \
	(unmet = hint->field && !(condition) ? #attr "." #field : unmet)
#define AT_MOST(attr, field)	  NEED(attr, field, hint->field <= (attr).field)
#define SAME(attr, field)	  NEED(attr, field, hint->field == (attr).field)
#define WITHIN(attr, field, bits) NEED(attr, field, !(hint->field & ~(bits)))

static const char *unmet_tx(const struct fi_tx_attr *hint, const char *unmet)
{
	WITHIN(tx_attr, caps, CAPS);
	WITHIN(tx_attr, op_flags, SEND_DEFAULTS);
	WITHIN(tx_attr, msg_order, FI_ORDER_SAS);
	SAME(tx_attr, comp_order);
	AT_MOST(tx_attr, inject_size);
	AT_MOST(tx_attr, size);
	AT_MOST(tx_attr, iov_limit);
	AT_MOST(tx_attr, rma_iov_limit);
	return unmet;
}

static const char *unmet_rx(const struct fi_rx_attr *hint, const char *unmet)
{
	WITHIN(rx_attr, caps, CAPS);
	WITHIN(rx_attr, op_flags, FI_COMPLETION);
	WITHIN(rx_attr, msg_order, FI_ORDER_SAS);
	SAME(rx_attr, comp_order);
	AT_MOST(rx_attr, size);
	AT_MOST(rx_attr, iov_limit);
	return unmet;
}

static const char *unmet_ep(const struct fi_ep_attr *hint, const char *unmet)
{
	SAME(ep_attr, type);
	SAME(ep_attr, protocol);
	AT_MOST(ep_attr, protocol_version);
	AT_MOST(ep_attr, max_msg_size);
	AT_MOST(ep_attr, max_order_raw_size);
	AT_MOST(ep_attr, max_order_war_size);
	AT_MOST(ep_attr, max_order_waw_size);
	AT_MOST(ep_attr, tx_ctx_cnt);
	AT_MOST(ep_attr, rx_ctx_cnt);
	AT_MOST(ep_attr, auth_key_size);
	return unmet;
}

static const char *unmet_domain(const struct fi_domain_attr *hint, const char *unmet)
{
	NEED(domain_attr, name, !strcasecmp(hint->name, PROVIDER_NAME));
	WITHIN(domain_attr, caps, REACH);
	SAME(domain_attr, data_progress);
	AT_MOST(domain_attr, cq_data_size);
	AT_MOST(domain_attr, cq_cnt);
	AT_MOST(domain_attr, ep_cnt);
	AT_MOST(domain_attr, max_ep_tx_ctx);
	AT_MOST(domain_attr, max_ep_rx_ctx);
	AT_MOST(domain_attr, max_ep_stx_ctx);
	AT_MOST(domain_attr, max_ep_srx_ctx);
	AT_MOST(domain_attr, cntr_cnt);
	AT_MOST(domain_attr, mr_iov_limit);
	AT_MOST(domain_attr, auth_key_size);
	return unmet;
}

/* Names one of @hint's fields that cannot be met, or returns NULL. */
const char *unmet_hint(const struct fi_info *hint)
{
	const char *unmet = NULL;

	WITHIN(info, caps, CAPS);
	NEED(info, addr_format, false);
	NEED(info, src_addr, false);
	NEED(info, dest_addr, hint->dest_addrlen == sizeof(struct ringway_am_ticket));
	if (hint->fabric_attr && hint->fabric_attr->name &&
	    strcasecmp(hint->fabric_attr->name, PROVIDER_NAME) != 0)
		unmet = "fabric_attr.name";
	if (hint->ep_attr)
		unmet = unmet_ep(hint->ep_attr, unmet);
	if (hint->tx_attr)
		unmet = unmet_tx(hint->tx_attr, unmet);
	if (hint->rx_attr)
		unmet = unmet_rx(hint->rx_attr, unmet);
	if (hint->domain_attr)
		unmet = unmet_domain(hint->domain_attr, unmet);
	return unmet;
}

/* Where a program names nothing of a group, it gets all of it. */
uint64_t granted_caps(uint64_t wanted)
{
	return (wanted & KINDS ?: KINDS) | (wanted & DIRECTIONS ?: DIRECTIONS) | FI_LOCAL_COMM |
	       (wanted & REACH ?: REACH) | (wanted & FI_DIRECTED_RECV);
}

static void follow_domain_hints(struct fi_domain_attr *attr, const struct fi_domain_attr *hint)
{
	attr->threading = hint->threading ?: attr->threading;
	attr->control_progress = hint->control_progress ?: attr->control_progress;
	attr->resource_mgmt = hint->resource_mgmt ?: attr->resource_mgmt;
	attr->av_type = hint->av_type;
	if (hint->mr_mode == FI_MR_BASIC || hint->mr_mode == FI_MR_SCALABLE)
		attr->mr_mode = hint->mr_mode;
}

static void follow_hints(struct fi_info *info, const struct fi_info *hints)
{
	if (hints->tx_attr)
		info->tx_attr->op_flags = hints->tx_attr->op_flags;
	if (hints->rx_attr)
		info->rx_attr->op_flags = hints->rx_attr->op_flags;
	if (hints->ep_attr && hints->ep_attr->mem_tag_format)
		info->ep_attr->mem_tag_format = hints->ep_attr->mem_tag_format;
	if (hints->domain_attr)
		follow_domain_hints(info->domain_attr, hints->domain_attr);
}

static int check_module(void)
{
	struct ringway_context *context;

	if (ringway_open(&context))
		return refuse(-FI_ENODATA, "%s", ringway_last_error());
	ringway_close(context);
	return 0;
}

int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
	     const struct fi_info *hints, struct fi_info **result)
{
	const char *unmet = node || service ? "node and service" : hints ? unmet_hint(hints) : NULL;
	struct fi_info model = declared, *info;

	/* This is no warning, because libfabric's utility providers try every core one. */
	if (unmet) {
		FI_INFO(&provider, FI_LOG_CORE, "cannot meet the hint %s\n", unmet);
		return -FI_ENODATA;
	}
	if (check_module())
		return -FI_ENODATA;

	if (hints && hints->dest_addr) {
		model.dest_addr = hints->dest_addr;
		model.dest_addrlen = hints->dest_addrlen;
	}
	info = fi_dupinfo(&model);
	if (!info)
		return -FI_ENOMEM;
	info->caps = hints && hints->caps ? granted_caps(hints->caps) : CAPS;
	info->tx_attr->caps = info->caps & (KINDS | FI_SEND);
	info->rx_attr->caps = info->caps & (KINDS | FI_RECV | FI_DIRECTED_RECV);
	info->domain_attr->caps = info->caps & REACH;
	if (FI_VERSION_LT(version, FI_VERSION(1, 5)))
		info->domain_attr->mr_mode = FI_MR_SCALABLE;
	if (hints)
		follow_hints(info, hints);
	*result = info;
	return 0;
}
