// SPDX-License-Identifier: GPL-2.0 OR MIT
/* PCI addresses as text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nvme/pci.h"

#define BLANKS	   " \t\r\n"
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Takes a number up to @max, and @separator unless that is '\0'. sscanf() would allow a sign. */
static bool take_field(const char **text, unsigned long max, char separator, unsigned long *value)
{
	size_t digits = strspn(*text, HEX_DIGITS);
	char *end;

	*value = strtoul(*text, &end, 16);
	if (!digits || end != *text + digits || *value > max || (separator && *end != separator))
		return false;
	*text = separator ? end + 1 : end;
	return true;
}

static bool parse_address(const char *text, uint64_t *address)
{
	unsigned long domain = 0, bus, device, function;

	text += strspn(text, BLANKS);
	if (strchr(text, ':') != strrchr(text, ':') && !take_field(&text, INT32_MAX, ':', &domain))
		return false;
	if (!take_field(&text, 0xff, ':', &bus) || !take_field(&text, 0x1f, '.', &device) ||
	    !take_field(&text, 7, '\0', &function) || text[strspn(text, BLANKS)])
		return false;
	*address = RINGWAY_PCI_ADDRESS(domain, bus, device, function);
	return true;
}

void ringway_pci_format(uint64_t address, char name[RINGWAY_PCI_NAME_SIZE])
{
	snprintf(name, RINGWAY_PCI_NAME_SIZE, "%04x:%02x:%02x.%x", (unsigned int)(address >> 16),
		 (unsigned int)(address >> 8 & 0xff), (unsigned int)(address >> 3 & 0x1f),
		 (unsigned int)(address & 7));
}

int ringway_target_parse(struct target *target, const char *verb, const char *pci)
{
	if (!parse_address(pci, &target->address))
		return ringway_fail(-EINVAL, "'%s' is not a PCI address such as 0000:01:00.0", pci);
	ringway_pci_format(target->address, target->name);
	snprintf(target->action, sizeof(target->action), "%s %s", verb, target->name);
	return 0;
}

int ringway_pci_name(const char *text, char name[RINGWAY_PCI_NAME_SIZE])
{
	struct target target;
	int err = ringway_target_parse(&target, "", text);

	if (!err)
		ringway_pci_format(target.address, name);
	return err;
}
