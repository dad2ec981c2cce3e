// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds the memory controller's free-running counters. */
#include <asm/processor.h>
#include <linux/io.h>
#include <linux/pci.h>
#include <xen/xen.h>

#include "imc/discovery.h"

/* In the host bridge's configuration space. */
#define BASE_LOW    0x48
#define BASE_HIGH   0x4c
#define BASE_ENABLE BIT(0)

/* Sandy Bridge to Rocket Lake. */
static const struct ringway_imc_layout client_32 = { .reads = 0x5050,
						     .writes = 0x5054,
						     .bits = 32 };

/* Models of Intel's family 6. The facts are from Linux's arch/x86/events/intel/uncore*.c. */
static const struct {
	u8 models[20];
	const struct ringway_imc_layout *layout;
} known[] = {
	{ { 0x2a, 0x3a, 0x3c, 0x45, 0x46, 0x3d, 0x47, 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x7d,
	    0x7e, 0x9d, 0xa7 },
	  &client_32 },
};

static const struct ringway_imc_layout *find_layout(const struct cpuinfo_x86 *cpu)
{
	size_t i;

	if (cpu->x86_vendor != X86_VENDOR_INTEL || cpu->x86 != 6 || !cpu->x86_model)
		return NULL;
	for (i = 0; i < ARRAY_SIZE(known); i++)
		if (memchr(known[i].models, cpu->x86_model, sizeof(known[i].models)))
			return known[i].layout;
	return NULL;
}

bool ringway_imc_is_emulated(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR) && !xen_initial_domain();
}

/* The uncore and EDAC drivers bind the host bridge, so it is only looked at. Returns 0 if off. */
static phys_addr_t read_base(void)
{
	struct pci_dev *bridge = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(0, 0));
	u32 low = 0, high = 0;

	if (bridge && (pci_read_config_dword(bridge, BASE_LOW, &low) ||
		       pci_read_config_dword(bridge, BASE_HIGH, &high)))
		low = 0;
	pci_dev_put(bridge);

	if (!(low & BASE_ENABLE) || high == U32_MAX)
		return 0;
	return ((u64)high << 32 | low) & PAGE_MASK;
}

u64 ringway_imc_read(const struct ringway_imc_controller *controller, u32 offset)
{
	return readl(controller->page + offset_in_page(offset));
}

/* Returns NULL, or what is wrong. */
static const char *add_controller(struct ringway_imc *imc, phys_addr_t base)
{
	struct ringway_imc_controller *controller = &imc->controllers[imc->count];
	const struct ringway_imc_layout *layout = imc->layout;
	phys_addr_t page = base + (layout->reads & PAGE_MASK);

	if (!base)
		return "its memory controller's registers are disabled";
	if (page_is_ram(PHYS_PFN(page)))
		return "its memory controller's base address points into RAM";
	controller->page = ioremap(page, PAGE_SIZE);
	if (!controller->page)
		return "its memory controller's registers cannot be mapped";

	controller->reads.last = ringway_imc_read(controller, layout->reads);
	controller->writes.last = ringway_imc_read(controller, layout->writes);
	/* One live counter passes through all ones, but hardly both at this moment. */
	if (controller->reads.last == U32_MAX && controller->writes.last == U32_MAX) {
		iounmap(controller->page);
		return "its memory controller does not answer";
	}
	imc->count++;
	return NULL;
}

/* Fills in the zeroed @imc. Finding nothing is no error: @imc->absence says why. */
void ringway_imc_discover(struct ringway_imc *imc)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const char *fault = "this model's counters are not known";

	imc->layout = find_layout(cpu);
	if (imc->layout)
		fault = add_controller(imc, read_base());
	if (fault)
		snprintf(imc->absence, sizeof(imc->absence),
			 "no DRAM counters on this %s (%.12s family %#x model %#x): %s",
			 ringway_imc_is_emulated() ? "virtual machine" : "CPU", cpu->x86_vendor_id,
			 cpu->x86, cpu->x86_model, fault);
}

void ringway_imc_forget(struct ringway_imc *imc)
{
	while (imc->count)
		iounmap(imc->controllers[--imc->count].page);
}
