// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Finds the memory controllers' free-running counters. The uncore and EDAC
 * drivers bind the devices that have their addresses, so those are only looked at.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/topology.h>

#include "imc/registers.h"

/* In the host bridge's configuration space. */
#define CLIENT_BASE_LOW	 0x48
#define CLIENT_BASE_HIGH 0x4c
#define CLIENT_ENABLE	 BIT(0)
#define CLIENT_STRIDE	 0x10000

/* In that of a device in each socket. */
#define SERVER_DEVICE_ID    0x3451
#define SERVER_BASE	    0xd0
#define SERVER_BASE_MASK    GENMASK(28, 0)
#define SERVER_BASE_SHIFT   23
#define SERVER_OFFSET(i)    (0xd8 + 4 * (i))
#define SERVER_OFFSET_MASK  GENMASK(10, 0)
#define SERVER_OFFSET_SHIFT 12

#define MAX_SOCKETS 8

static const char disabled[] = "its memory controller's registers are disabled";

/* A hardware parameter, which lockdown forbids: it decides what physical addresses are read. */
static char *imc_devices[MAX_SOCKETS];
static unsigned int imc_device_count;
module_param_hw_array(imc_devices, charp, other, &imc_device_count, 0400);
MODULE_PARM_DESC(imc_devices, "PCI address of each socket's device, in place of 8086:3451");

/* All ones if it cannot be read, as from a device that is not there. */
static u32 read_config(struct pci_dev *device, int where)
{
	u32 value;

	return !device || pci_read_config_dword(device, where, &value) ? U32_MAX : value;
}

/* The functions that add controllers return NULL, or what is wrong. */
static const char *add_client(struct ringway_imc_registers *registers)
{
	struct pci_dev *bridge = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(0, 0));
	u32 low = read_config(bridge, CLIENT_BASE_LOW);
	u32 high = read_config(bridge, CLIENT_BASE_HIGH);
	phys_addr_t base = ((u64)high << 32 | low) & PAGE_MASK;
	const char *fault = NULL;
	unsigned int i;

	pci_dev_put(bridge);
	if (!(low & CLIENT_ENABLE) || high == U32_MAX || !base)
		return disabled;
	for (i = 0; !fault && i < registers->layout->controllers; i++)
		fault = ringway_imc_registers_add(registers, base + i * CLIENT_STRIDE, 0);
	return fault;
}

static const char *add_socket(struct ringway_imc_registers *registers, struct pci_dev *device,
			      unsigned int socket)
{
	u32 high = read_config(device, SERVER_BASE);
	phys_addr_t base = (u64)(high & SERVER_BASE_MASK) << SERVER_BASE_SHIFT;
	const char *fault = NULL;
	unsigned int i;

	if (high == U32_MAX || !base)
		return disabled;
	for (i = 0; !fault && i < registers->layout->controllers; i++) {
		u32 low = read_config(device, SERVER_OFFSET(i));

		if (low != U32_MAX)
			fault = ringway_imc_registers_add(registers,
							  base | (low & SERVER_OFFSET_MASK)
									  << SERVER_OFFSET_SHIFT,
							  socket);
	}
	return fault;
}

static struct pci_dev *get_named_device(const char *name)
{
	unsigned int domain, bus, slot, function;
	char rest;

	if (sscanf(name, "%x:%x:%x.%x%c", &domain, &bus, &slot, &function, &rest) != 4) {
		domain = 0;
		if (sscanf(name, "%x:%x.%x%c", &bus, &slot, &function, &rest) != 3)
			return NULL;
	}
	if (slot > 0x1f || function > 7)
		return NULL;
	return pci_get_domain_bus_and_slot(domain, bus, PCI_DEVFN(slot, function));
}

/* Puts @last, and gets the device of @socket. Firmware numbers the buses in the sockets' order. */
static struct pci_dev *get_socket_device(unsigned int socket, struct pci_dev *last)
{
	if (!imc_device_count)
		return pci_get_device(PCI_VENDOR_ID_INTEL, SERVER_DEVICE_ID, last);
	pci_dev_put(last);
	return socket < imc_device_count ? get_named_device(imc_devices[socket]) : NULL;
}

static const char *add_server(struct ringway_imc_registers *registers)
{
	struct pci_dev *device = NULL;
	unsigned int socket, cpu;

	for (socket = 0; (device = get_socket_device(socket, device)); socket++) {
		const char *fault = add_socket(registers, device, socket);

		if (fault) {
			pci_dev_put(device);
			return fault;
		}
	}
	if (socket < imc_device_count)
		return "imc_devices names a PCI device that does not exist";
	/* Part of the traffic must not pass for the whole. */
	for_each_online_cpu(cpu)
		if (topology_logical_package_id(cpu) >= socket)
			return "a socket's PCI device 8086:3451 is missing";
	return NULL;
}

/* By the time that a module loads, a real machine has read its memory. */
static bool has_counted(const struct ringway_imc_source *source)
{
	unsigned int i;

	for (i = 0; i < source->count; i++)
		if (source->counters[i].last[RINGWAY_READS])
			return true;
	return false;
}

/* Returns a source, ERR_PTR(-ENOMEM), or ERR_PTR(-ENODEV) with the reason in @fault. */
struct ringway_imc_source *ringway_imc_discover(const char **fault)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const struct ringway_imc_layout *layout = NULL;
	struct ringway_imc_registers *registers;
	struct ringway_imc_source *source;

	if (cpu->x86_vendor == X86_VENDOR_INTEL && cpu->x86 == 6)
		layout = ringway_imc_find_layout(cpu->x86_model);
	if (!layout) {
		*fault = "none are known for it; as root, try 'ringway mem attach'";
		return ERR_PTR(-ENODEV);
	}

	registers = ringway_imc_registers_create(layout);
	if (!registers)
		return ERR_PTR(-ENOMEM);
	source = &registers->source;
	*fault = layout->server ? add_server(registers) : add_client(registers);
	if (!*fault && !source->count)
		*fault = "its memory controller does not answer";
	if (!*fault && !ringway_imc_is_emulated() && !has_counted(source))
		*fault = "its memory controller's counters stay at zero";
	if (*fault) {
		source->ops->free(source);
		return ERR_PTR(-ENODEV);
	}
	return source;
}
