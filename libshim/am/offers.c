// SPDX-License-Identifier: GPL-2.0 OR MIT
/* This machine's addresses, and which of them a job's other machines can best reach. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netlink/addr.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <ringway/address.h>

#include "join.h"

#define V4_PREFIX 96

/* For an interface that does not say. */
#define GUESSED_MEGABITS 10000

static bool contains(const struct offer *subnet, const __be32 *ip)
{
	for (unsigned int word = 0; word * 32 < subnet->prefix; word++) {
		unsigned int bits = MIN(subnet->prefix - word * 32, 32);

		if (ntohl(subnet->ip[word % 4] ^ ip[word % 4]) >> (32 - bits))
			return false;
	}
	return true;
}

static bool is_v4(const struct offer *offer)
{
	return IN6_IS_ADDR_V4MAPPED(offer->ip);
}

/* Returns false if @text is not an address, with or without a prefix length. */
static bool parse_subnet(const char *text, struct offer *subnet)
{
	struct ringway_address address;
	struct sockaddr_storage socket;
	socklen_t length = sizeof(socket);
	struct nl_addr *parsed;
	bool valid;

	if (!strpbrk(text, ".:") ||
	    nl_addr_parse(text, strchr(text, ':') ? AF_INET6 : AF_INET, &parsed))
		return false;
	valid = !nl_addr_fill_sockaddr(parsed, (void *)&socket, &length) &&
		!ringway_address_from_socket((void *)&socket, &address);
	if (valid) {
		memcpy(subnet->ip, address.ip, sizeof(subnet->ip));
		subnet->prefix = nl_addr_get_prefixlen(parsed) + (is_v4(subnet) ? V4_PREFIX : 0);
	}
	nl_addr_put(parsed);
	return valid && subnet->prefix <= 128;
}

static unsigned int megabits_of(const char *name)
{
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };
	struct ifreq request = { .ifr_data = (void *)&settings };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	__u32 speed;

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	speed = ioctl(fd, SIOCETHTOOL, &request) ? 0 : ethtool_cmd_speed(&settings);
	close(fd);
	return speed && speed != (__u32)SPEED_UNKNOWN ? speed : GUESSED_MEGABITS;
}

/* A link-local address means nothing to a machine that does not know the interface. */
static bool make_offer(const struct ifaddrs *entry, struct offer *offer)
{
	struct ringway_address address, mask;

	if (!entry->ifa_addr || !(entry->ifa_flags & IFF_UP) ||
	    ringway_address_from_socket(entry->ifa_addr, &address) ||
	    ringway_address_from_socket(entry->ifa_netmask, &mask) ||
	    IN6_IS_ADDR_LINKLOCAL(address.ip))
		return false;
	memcpy(offer->ip, address.ip, sizeof(offer->ip));
	offer->prefix = is_v4(offer) ? V4_PREFIX : 0;
	for (unsigned int word = offer->prefix / 32; word < 4; word++)
		offer->prefix += __builtin_popcount(mask.ip[word]);
	return true;
}

/* 169.254/16 is commonly the link to a server's own management controller. */
static bool is_likely(const struct ifaddrs *entry, const struct offer *offer)
{
	return (entry->ifa_flags & (IFF_LOOPBACK | IFF_RUNNING)) == IFF_RUNNING &&
	       !(is_v4(offer) && ntohl(offer->ip[3]) >> 16 == 0xa9fe);
}

/* Adds the addresses that @word names, or without one the likely ones. */
static void add_offers(const struct ifaddrs *entry, const char *word, struct offers *offers)
{
	struct offer subnet = {};
	bool is_subnet = word && parse_subnet(word, &subnet);

	for (; entry && offers->count < MAX_OFFERS; entry = entry->ifa_next) {
		struct offer offer;

		if (!make_offer(entry, &offer))
			continue;
		if (word ? !strcmp(word, entry->ifa_name) ||
				    (is_subnet && is_v4(&subnet) == is_v4(&offer) &&
				     contains(&subnet, offer.ip)) :
			   is_likely(entry, &offer)) {
			offer.megabits = megabits_of(entry->ifa_name);
			offers->at[offers->count++] = offer;
		}
	}
}

/* @wanted lists interfaces and subnets, the best first, or is NULL. */
int ringway_am_find_offers(const char *wanted, struct offers *offers)
{
	char *words = strdup(wanted ?: ""), *rest = words, *word;
	struct ifaddrs *entries;

	if (!words || getifaddrs(&entries)) {
		free(words);
		return ringway_fail_errno("cannot list the network interfaces");
	}
	if (!wanted)
		add_offers(entries, NULL, offers);
	while ((word = strtok_r(rest, ", \t\r\n", &rest)))
		add_offers(entries, word, offers);
	freeifaddrs(entries);
	free(words);

	if (offers->count)
		return 0;
	if (wanted)
		return ringway_fail(-EADDRNOTAVAIL,
				    "no interface that is up has an address in '%s'", wanted);
	return ringway_fail(-EADDRNOTAVAIL,
			    "no interface but the loopback is up and has an address");
}

enum closeness {
	SAME_SUBNET,
	SAME_FAMILY
};

/* An address that two machines have, such as a container bridge's, leads to neither. */
static bool is_unique(const struct offer *offer, const struct offers *machine,
		      const struct offers *const *machines, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		for (unsigned int k = 0; machines[i] != machine && k < machines[i]->count; k++)
			if (!memcmp(machines[i]->at[k].ip, offer->ip, sizeof(offer->ip)))
				return false;
	return true;
}

static bool is_close(const struct offer *model, const struct offer *offer, enum closeness closeness)
{
	return is_v4(model) == is_v4(offer) &&
	       (closeness == SAME_FAMILY || contains(model, offer->ip));
}

static bool all_have_one_like(const struct offer *model, enum closeness closeness,
			      const struct offers *const *machines, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		unsigned int k = 0;

		while (k < machines[i]->count && !is_close(model, &machines[i]->at[k], closeness))
			k++;
		if (k == machines[i]->count)
			return false;
	}
	return true;
}

/*
 * Chooses among @own, which is one of the @count @machines: in the first subnet
 * of the first machine that all share, or else of the first family that all have.
 */
int ringway_am_choose_offer(const struct offers *const *machines, unsigned int count,
			    const struct offers *own, struct offer *choice)
{
	for (enum closeness closeness = SAME_SUBNET; closeness <= SAME_FAMILY; closeness++) {
		for (unsigned int i = 0; i < machines[0]->count; i++) {
			const struct offer *model = &machines[0]->at[i];

			if (!is_unique(model, machines[0], machines, count) ||
			    !all_have_one_like(model, closeness, machines, count))
				continue;
			for (unsigned int k = 0; k < own->count; k++) {
				*choice = own->at[k];
				if (is_close(model, choice, closeness) &&
				    is_unique(choice, own, machines, count))
					return 0;
			}
		}
	}
	return ringway_fail(
		-EADDRNOTAVAIL,
		"the machines do not each have an address of their own, all IPv4 or all IPv6");
}
