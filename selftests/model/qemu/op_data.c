// SPDX-License-Identifier: GPL-2.0-or-later
/* What an Op sample says about memory: OP_DATA2, OP_DATA3 and the two data addresses. */
#include "zen.h"

enum data_source {
	SOURCE_OWN_CCX = 1,    /* from Zen 4 */
	SOURCE_NODE_CACHE = 2, /* another CCX of the node; before Zen 4, the own one too */
	SOURCE_DRAM = 3,
	SOURCE_REMOTE_CACHE = 4, /* before Zen 4 */
	SOURCE_FAR_CCX = 5,	 /* from Zen 4 */
	SOURCE_DEVICE = 7,
};

static void describe_page_size(uint64_t *data3, const struct zen_access *access)
{
	unsigned int size = zen_page_size_code(access);

	if (zen_has(CAP_PAGE_SIZE)) {
		field_put(data3, OP_DATA3_PAGE_SIZE, size);
		return;
	}
	/* Before Zen 5 only the TLB that hit tells the size. */
	field_put(data3, OP_DATA3_L1_TLB_2M, access->tlb_level == ZEN_TLB_L1 && size == 1);
	field_put(data3, OP_DATA3_L1_TLB_1G, access->tlb_level == ZEN_TLB_L1 && size == 2);
	field_put(data3, OP_DATA3_L2_TLB_2M, access->tlb_level == ZEN_TLB_L2 && size == 1);
	field_put(data3, OP_DATA3_L2_TLB_1G, access->tlb_level == ZEN_TLB_L2 && size == 2);
}

static void describe_addresses(struct zen_cpu *cpu, const struct zen_op *op)
{
	const struct zen_access *access = &op->load;
	uint64_t *data3 = &cpu->msrs[OP_DATA3];

	/* Real stores are seen with a physical address alone, which Zen 4 and later do not trust.
	 */
	if (!op->loads && access->mapped && zen_one_in(cpu, 128)) {
		*data3 |= OP_DATA3_PHYSICAL_VALID;
		if (!zen_has(CAP_ZEN4))
			cpu->msrs[DC_PHYSICAL] = access->physical;
		return;
	}
	if (!access->mapped)
		return;

	*data3 |= OP_DATA3_LINEAR_VALID | OP_DATA3_PHYSICAL_VALID;
	cpu->msrs[DC_LINEAR] = access->linear;
	cpu->msrs[DC_PHYSICAL] = access->physical;
	describe_page_size(data3, access);
	field_put(data3, OP_DATA3_L1_TLB_MISS, access->tlb_level != ZEN_TLB_L1);
	if (access->tlb_level != ZEN_TLB_L1) {
		field_put(data3, OP_DATA3_L2_TLB_MISS, access->tlb_level == ZEN_TLB_WALK);
		field_put(data3, OP_DATA3_TLB_LATENCY, access->tlb_cycles);
	}
}

static enum data_source source_of(const struct zen_access *access)
{
	if (access->level >= ZEN_DRAM)
		return access->level == ZEN_DRAM ? SOURCE_DRAM : SOURCE_DEVICE;
	if (access->remote_node)
		return zen_has(CAP_ZEN4) ? SOURCE_FAR_CCX : SOURCE_REMOTE_CACHE;
	return access->level == ZEN_L3 && zen_has(CAP_ZEN4) ? SOURCE_OWN_CCX : SOURCE_NODE_CACHE;
}

static void describe_source(uint64_t *data2, const struct zen_access *access)
{
	enum data_source source = source_of(access);

	/* Zen 3 does not implement the line's state, and its elders only within the node. */
	if (access->level < ZEN_DRAM && zen_generation() != 3 && source != SOURCE_REMOTE_CACHE)
		field_put(data2, OP_DATA2_OWNED, !access->modified);
	field_put(data2, OP_DATA2_SOURCE_LOW, source);
	field_put(data2, OP_DATA2_REMOTE_NODE, access->remote_node);
	if (zen_has(CAP_ZEN4))
		field_put(data2, OP_DATA2_SOURCE_HIGH, 0);
	if (zen_has(CAP_STREAMING))
		field_put(data2, OP_DATA2_REMOTE_SOCKET, access->remote_socket);
}

static void describe_miss(struct zen_cpu *cpu, const struct zen_op *op)
{
	const struct zen_access *access = &op->load;
	bool prefetch = op->insn->flags & ZEN_PREFETCH;
	uint64_t *data3 = &cpu->msrs[OP_DATA3];

	if (op->loads && !prefetch)
		field_put(data3, OP_DATA3_MISS_LATENCY, access->miss_cycles);
	if (zen_switch(erratum1293) && (prefetch || access->joined))
		return;
	field_put(data3, OP_DATA3_L2_MISS, access->level > ZEN_L2);
	field_put(data3, OP_DATA3_OPEN_MISSES, access->open_misses);
	if (op->loads && access->level > ZEN_L2)
		describe_source(&cpu->msrs[OP_DATA2], access);
}

static void describe_kind(struct zen_cpu *cpu, const struct zen_op *op)
{
	unsigned int bytes = op->loads ? op->insn->load_bytes : op->insn->store_bytes;
	unsigned int flags = op->insn->flags;
	const struct zen_access *access = &op->load;
	uint64_t *data3 = &cpu->msrs[OP_DATA3];

	field_put(data3, OP_DATA3_LOAD, op->loads);
	field_put(data3, OP_DATA3_STORE, op->stores);
	field_put(data3, OP_DATA3_WIDTH, flags & ZEN_PREFETCH ? 0 : 32 - clz32(bytes));
	field_put(data3, OP_DATA3_MISALIGNED,
		  access->linear % ZEN_LINE_BYTES + bytes > ZEN_LINE_BYTES);
	field_put(data3, OP_DATA3_LOCKED, !!(flags & ZEN_LOCKED));
	field_put(data3, OP_DATA3_PREFETCH, !!(flags & ZEN_PREFETCH));
	field_put(data3, OP_DATA3_WRITE_COMBINING, 0);
	field_put(data3, OP_DATA3_UNCACHED, access->level == ZEN_DEVICE);
	field_put(data3, OP_DATA3_MISS, access->level != ZEN_L1);
	field_put(data3, OP_DATA3_JOINED_MISS, access->joined);
	if (op->stores && zen_has(CAP_STREAMING))
		field_put(&cpu->msrs[OP_DATA2], OP_DATA2_STREAMING, !!(flags & ZEN_STREAMING));
}

void zen_op_describe_access(struct zen_cpu *cpu, const struct zen_op *op)
{
	cpu->msrs[OP_DATA2] = zen_random(cpu) & ZEN_BITS(9, 0);
	cpu->msrs[OP_DATA3] = zen_random(cpu) & ~(OP_DATA3_LOAD | OP_DATA3_STORE |
						  OP_DATA3_LINEAR_VALID | OP_DATA3_PHYSICAL_VALID);
	cpu->msrs[DC_LINEAR] = zen_junk_address(cpu);
	cpu->msrs[DC_PHYSICAL] = zen_random(cpu) & PHYSICAL_ADDRESS;
	if (!op->loads && !op->stores)
		return;

	describe_kind(cpu, op);
	describe_addresses(cpu, op);
	if (op->load.level != ZEN_L1)
		describe_miss(cpu, op);
}
