// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads free-running counters. Other drivers use the same registers, so none is claimed. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "imc/registers.h"

/* A 32-bit counter takes 2.7 s to wrap at 100 GB/s, which is more than its CPUs can move. */
#define NARROW_WRAP_NS (BIT_ULL(32) * RINGWAY_BYTES_PER_COUNT / 100)
#define NARROW_JIFFIES HZ

static struct ringway_imc_registers *to_registers(struct ringway_imc_source *source)
{
	return container_of(source, struct ringway_imc_registers, source);
}

static bool is_narrow(const struct ringway_imc_layout *layout)
{
	return layout->bits == 32;
}

static u64 load(const struct ringway_imc_layout *layout, void __iomem *page, unsigned int kind)
{
	void __iomem *counter = page + offset_in_page(layout->offsets[kind]);

	return is_narrow(layout) ? readl(counter) : readq(counter);
}

static u64 all_ones(const struct ringway_imc_layout *layout)
{
	return is_narrow(layout) ? U32_MAX : U64_MAX;
}

static int read_all(struct ringway_imc_registers *registers, unsigned int index, u64 elapsed_ns)
{
	const struct ringway_imc_layout *layout = registers->layout;
	unsigned int kinds = layout->flags & RINGWAY_MEM_REQUESTS ? RINGWAY_KINDS :
								    RINGWAY_DIRECTIONS;
	struct ringway_counters *counters = &registers->source.counters[index];
	u64 values[RINGWAY_KINDS], common = U64_MAX;
	unsigned int kind;

	for (kind = 0; kind < kinds; kind++) {
		values[kind] = load(layout, registers->pages[index], kind);
		common &= values[kind];
	}
	/* A live counter passes through all ones, but not at the same moment as all the others. */
	if (common == all_ones(layout)) {
		counters->has_baseline = false;
		return -EIO;
	}
	if (!ringway_counters_advance(counters, values, kinds, layout->bits, elapsed_ns) ||
	    (is_narrow(layout) && elapsed_ns > NARROW_WRAP_NS))
		registers->source.gaps++;
	return 0;
}

/* Each load is slow, so this leaves the requests out. It gives up unless both counters just rose. */
static bool read_directions(struct ringway_imc_registers *registers, unsigned int index)
{
	const struct ringway_imc_layout *layout = registers->layout;
	struct ringway_counters *counters = &registers->source.counters[index];
	void __iomem *page = registers->pages[index];
	u64 absent = all_ones(layout);
	u64 reads = load(layout, page, RINGWAY_READS);
	u64 writes = load(layout, page, RINGWAY_WRITES);

	return reads != absent && ringway_counters_rise(counters, reads, writes);
}

static int registers_read(struct ringway_imc_source *source, bool all, u64 elapsed_ns)
{
	struct ringway_imc_registers *registers = to_registers(source);
	unsigned int i;
	int err = 0;

	for (i = 0; i < source->count; i++)
		if ((all || !read_directions(registers, i)) && read_all(registers, i, elapsed_ns))
			err = -EIO;
	return err;
}

static void registers_forget(struct ringway_imc_source *source)
{
	unsigned int i;

	for (i = 0; i < source->count; i++)
		source->counters[i].has_baseline = false;
}

static void registers_free(struct ringway_imc_source *source)
{
	struct ringway_imc_registers *registers = to_registers(source);

	while (source->count)
		iounmap(registers->pages[--source->count]);
	kvfree(registers);
}

static const struct ringway_imc_source_ops registers_ops = {
	.read = registers_read,
	.forget = registers_forget,
	.free = registers_free,
};

/* With no controllers yet. Returns NULL if there is no memory. */
struct ringway_imc_registers *ringway_imc_registers_create(const struct ringway_imc_layout *layout)
{
	struct ringway_imc_registers *registers = kvzalloc(sizeof(*registers), GFP_KERNEL);

	if (!registers)
		return NULL;
	registers->layout = layout;
	registers->source.ops = &registers_ops;
	registers->source.flags = layout->flags;
	registers->source.unwatched_jiffies = is_narrow(layout) ? NARROW_JIFFIES :
								  RINGWAY_IMC_SLOW_JIFFIES;
	return registers;
}

/* Adds the controller at @base, unless it is absent. Returns NULL, or what is wrong. */
const char *ringway_imc_registers_add(struct ringway_imc_registers *registers, phys_addr_t base,
				      unsigned int socket)
{
	const struct ringway_imc_layout *layout = registers->layout;
	phys_addr_t address = base + (layout->offsets[RINGWAY_READS] & PAGE_MASK);
	struct ringway_imc_source *source = &registers->source;
	void __iomem *page;
	unsigned int i;

	/* The unused entries of a server's table may all lead to its first controller. */
	for (i = 0; i < source->count; i++)
		if (registers->bases[i] == base)
			return NULL;
	if (source->count == RINGWAY_MEM_MAX_CONTROLLERS)
		return "it has too many memory controllers";
	if (address < base || address >> boot_cpu_data.x86_phys_bits)
		return "its memory controller's base address is impossible";
	if (page_is_ram(PHYS_PFN(address)))
		return "its memory controller's base address points into RAM";
	page = ioremap(address, PAGE_SIZE);
	if (!page)
		return "its memory controller's registers cannot be mapped";

	if ((load(layout, page, RINGWAY_READS) & load(layout, page, RINGWAY_WRITES)) ==
	    all_ones(layout)) {
		iounmap(page);
		return NULL;
	}
	registers->bases[i] = base;
	registers->pages[i] = page;
	source->sockets[i] = socket;
	source->count++;
	read_all(registers, i, 0);
	return NULL;
}
