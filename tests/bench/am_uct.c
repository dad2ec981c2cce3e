// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Usage: am_uct CASE...
 *
 * UCX's lowest layer, between two pinned processes over its POSIX shared memory.
 * It carries up to one segment, and has no collectives.
 */
#include <sys/socket.h>
#include <uct/api/uct.h>
#include <unistd.h>

#include "am_cases.h"
#include "ranks.h"

enum {
	TINY,
	SHORT,
	LONG
};

struct address {
	char device[256];
	char interface[256];
};

static uct_worker_h worker;
static uct_iface_h interface;
static uct_ep_h endpoint;
static int side_channel;
static bool landed;

static __always_inline void check(ucs_status_t status)
{
	if (status != UCS_OK)
		errx(EXIT_FAILURE, "UCX: %s", ucs_status_string(status));
}

static ucs_status_t on_tiny(void *arg, void *payload, size_t length, unsigned int flags)
{
	arrive(payload, 8);
	return UCS_OK;
}

static ucs_status_t on_short(void *arg, void *payload, size_t length, unsigned int flags)
{
	arrive(payload, length);
	return UCS_OK;
}

static ucs_status_t on_long(void *arg, void *payload, size_t length, unsigned int flags)
{
	memcpy(landing, payload, length);
	landed = true;
	return UCS_OK;
}

static size_t pack(void *segment, void *length)
{
	memcpy(segment, landing, (size_t)length);
	return (size_t)length;
}

static __always_inline ucs_status_t try_transmit(const uint64_t *payload, size_t length)
{
	ssize_t packed;

	if (length <= LONGEST_SHORT)
		return uct_ep_am_short(endpoint, length > 8 ? SHORT : TINY, payload[0], payload + 1,
				       length - 8);
	packed = uct_ep_am_bcopy(endpoint, LONG, pack, (void *)length, 0);
	return packed < 0 ? packed : UCS_OK;
}

static __always_inline void transmit(const void *payload, size_t length)
{
	ucs_status_t status;

	while ((status = try_transmit(payload, length)) == UCS_ERR_NO_RESOURCE)
		uct_iface_progress(interface);
	check(status);
}

static __always_inline void collect(size_t length, uint64_t count)
{
	static uint64_t due;

	for (due += count; arrived < due;)
		uct_iface_progress(interface);
}

static __always_inline void collect_long(size_t length)
{
	while (!landed)
		uct_iface_progress(interface);
	landed = false;
}

static __always_inline int64_t sum_over_ranks(int64_t value)
{
	errx(EXIT_FAILURE, "UCT has no reductions");
}

static __always_inline void sum_arrays(const double *values, double *sums, size_t count)
{
	sum_over_ranks(0);
}

static void swap(void *data, size_t length)
{
	if (write(side_channel, data, length) < 0 || read(side_channel, data, length) <= 0)
		errx(EXIT_FAILURE, "the other rank has gone");
}

static __always_inline void barrier(void)
{
	swap(&(char){ 0 }, 1);
}

static uct_md_h open_posix_memory(void)
{
	uct_component_h *components;
	uct_md_config_t *config;
	unsigned int count;
	uct_md_h domain;

	check(uct_query_components(&components, &count));
	while (count--) {
		uct_component_attr_t about = { .field_mask = UCT_COMPONENT_ATTR_FIELD_NAME };

		check(uct_component_query(components[count], &about));
		if (strcmp(about.name, "posix") != 0)
			continue;
		check(uct_md_config_read(components[count], NULL, NULL, &config));
		check(uct_md_open(components[count], "posix", config, &domain));
		return domain;
	}
	errx(EXIT_FAILURE, "UCX lacks its posix component");
}

static void open_interface(void)
{
	uct_iface_params_t params = {
		.field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE,
		.open_mode = UCT_IFACE_OPEN_MODE_DEVICE,
		.mode.device = { "posix", "memory" },
	};
	uct_md_h domain = open_posix_memory();
	ucs_async_context_t *async;
	uct_iface_config_t *config;

	check(ucs_async_context_create(UCS_ASYNC_MODE_POLL, &async));
	check(uct_worker_create(async, UCS_THREAD_MODE_SINGLE, &worker));
	check(uct_md_iface_config_read(domain, "posix", NULL, NULL, &config));
	check(uct_iface_open(domain, worker, &params, config, &interface));
	check(uct_iface_set_am_handler(interface, TINY, on_tiny, NULL, 0));
	check(uct_iface_set_am_handler(interface, SHORT, on_short, NULL, 0));
	check(uct_iface_set_am_handler(interface, LONG, on_long, NULL, 0));
}

static void connect_to_other(void)
{
	struct address address = {};
	uct_ep_params_t params = {
		.field_mask = UCT_EP_PARAM_FIELD_IFACE | UCT_EP_PARAM_FIELD_DEV_ADDR |
			      UCT_EP_PARAM_FIELD_IFACE_ADDR,
		.iface = interface,
		.dev_addr = (void *)address.device,
		.iface_addr = (void *)address.interface,
	};

	check(uct_iface_get_device_address(interface, (void *)address.device));
	check(uct_iface_get_address(interface, (void *)address.interface));
	swap(&address, sizeof(address));
	check(uct_ep_create(&params, &endpoint));
}

int main(int argc, char **argv)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets))
		err(EXIT_FAILURE, "socketpair");
	my_rank = fork_ranks(2);
	if (ringway_pin_thread(my_rank) < 0)
		errx(EXIT_FAILURE, "%s", ringway_last_error());
	side_channel = sockets[my_rank];
	open_interface();
	connect_to_other();

	run_cases(argv + 1);
	barrier();
	end_ranks(my_rank);
	return EXIT_SUCCESS;
}
