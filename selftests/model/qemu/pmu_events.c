// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a core counter's control word counts, as a total since power-on. Whatever is not an event of
 * this generation counts nothing.
 */
#include "zen.h"

#define EVENT_FLOPS 0x003
#define EVENT_MEMORY_OPS 0x029
#define EVENT_MISSES_IN_FLIGHT 0x05f
#define EVENT_DISPATCHED 0x0ab
#define EVENT_INSTRUCTIONS 0x0c0
#define EVENT_OPS 0x0c1
#define EVENT_NO_RETIRE 0x0d6
#define EVENT_P0_CYCLES 0x120
#define EVENT_EMPTY_SLOTS 0x1a0

/* In the order of the tallies of fills. */
#define LOADS BIT(0)
#define STORES BIT(1)
#define SOFTWARE BIT(2)
#define L1_PREFETCHER BIT(3)
#define L2_PREFETCHER BIT(4)
#define CODE BIT(5)
#define CAUSES 6
#define DATA (LOADS | STORES | SOFTWARE | L1_PREFETCHER)
#define READS (DATA & ~STORES)
#define ALL_CAUSES (BIT(CAUSES) - 1)

#define IN_L2 BIT(ZEN_FROM_L2)
#define IN_CCX BIT(ZEN_FROM_CCX)
#define ANYWHERE (BIT(ZEN_SOURCES) - 1)
#define PAST_L2 (ANYWHERE & ~IN_L2)
#define PAST_CCX (PAST_L2 & ~IN_CCX)
#define BY_MASK 0

/* A row counts on generations @first to @last, if the unit mask has all of @bits. */
struct event_row {
	enum zen_event event;
	uint16_t code;
	uint8_t first, last, bits;
	uint8_t causes, sources; /* instead of @event, for fills */
};

/* clang-format off */
#define ROW(code, first, last, bits, name) { ZEN_EVENT_##name, code, first, last, bits }
#define FILLS(code, first, last, bits, causes, sources) { 0, code, first, last, bits, causes, sources }

static const struct event_row event_rows[] = {
	ROW(0x002, 1, 6, 0x01, x87_add),
	ROW(0x002, 1, 6, 0x02, x87_multiply),
	ROW(0x002, 1, 6, 0x04, x87_divide),
	ROW(0x008, 4, 6, 0x01, ops_x87),
	ROW(0x008, 4, 6, 0x02, ops_mmx),
	ROW(0x008, 4, 6, 0x04, ops_scalar),
	ROW(0x008, 4, 6, 0x08, ops_128),
	ROW(0x008, 4, 6, 0x10, ops_256),
	ROW(0x024, 2, 6, 0x02, loads_blocked),
	ROW(0x025, 1, 6, 0x01, bus_locks),
	ROW(0x029, 1, 6, 0x01, loads),
	ROW(0x029, 1, 6, 0x02, stores),
	ROW(0x029, 1, 6, 0x04, load_stores),
	ROW(0x02c, 2, 6, 0x00, interrupts),
	ROW(0x035, 1, 6, 0x00, loads_forwarded),
	ROW(0x040, 1, 3, 0x00, loads),
	ROW(0x040, 1, 3, 0x00, stores),
	ROW(0x040, 1, 3, 0x00, load_stores),
	FILLS(0x043, 1, 6, 0x00, LOADS | STORES, BY_MASK),
	FILLS(0x044, 3, 6, 0x00, DATA, BY_MASK),
	ROW(0x045, 1, 6, 0x01, dtlb_l2_hits_4k),
	ROW(0x045, 1, 6, 0x04, dtlb_l2_hits_2m),
	ROW(0x045, 1, 6, 0x08, dtlb_l2_hits_1g),
	ROW(0x045, 1, 6, 0x10, dtlb_walks_4k),
	ROW(0x045, 1, 6, 0x40, dtlb_walks_2m),
	ROW(0x045, 1, 6, 0x80, dtlb_walks_1g),
	ROW(0x047, 1, 2, 0x00, loads_across_lines),
	ROW(0x047, 1, 2, 0x00, loads_across_pages),
	ROW(0x047, 3, 6, 0x01, loads_across_lines),
	ROW(0x047, 3, 6, 0x02, loads_across_pages),
	ROW(0x04b, 1, 6, 0x01, prefetches),
	ROW(0x04b, 1, 6, 0x02, prefetches_for_writing),
	ROW(0x04b, 1, 6, 0x04, prefetches_non_temporal),
	ROW(0x052, 1, 6, 0x01, prefetches_in_l1),
	ROW(0x052, 1, 6, 0x02, prefetches_in_flight),
	FILLS(0x059, 1, 6, 0x00, SOFTWARE, BY_MASK),
	FILLS(0x05a, 1, 6, 0x00, L1_PREFETCHER, BY_MASK),
	ROW(0x05f, 3, 6, 0x00, miss_cycles),
	FILLS(0x060, 1, 6, 0x02, L2_PREFETCHER, ANYWHERE),
	FILLS(0x060, 1, 6, 0x10, CODE, ANYWHERE),
	FILLS(0x060, 1, 6, 0x40, STORES, ANYWHERE),
	FILLS(0x060, 1, 6, 0x80, READS, ANYWHERE),
	FILLS(0x064, 1, 6, 0x01, CODE, PAST_L2),
	FILLS(0x064, 1, 6, 0x02, CODE, IN_L2),
	FILLS(0x064, 1, 6, 0x08, DATA, PAST_L2),
	FILLS(0x064, 1, 6, 0x10, STORES, IN_L2),
	FILLS(0x064, 1, 6, 0x40, READS, IN_L2),
	FILLS(0x070, 1, 6, 0x01, L2_PREFETCHER, IN_L2),
	FILLS(0x070, 4, 6, 0x20, L1_PREFETCHER, IN_L2),
	FILLS(0x071, 1, 6, 0x01, L2_PREFETCHER, IN_CCX),
	FILLS(0x071, 4, 6, 0x20, L1_PREFETCHER, IN_CCX),
	FILLS(0x072, 1, 6, 0x01, L2_PREFETCHER, PAST_CCX),
	FILLS(0x072, 4, 6, 0x20, L1_PREFETCHER, PAST_CCX),
	ROW(0x076, 1, 6, 0x00, core_cycles),
	ROW(0x080, 1, 3, 0x00, op_cache_misses),
	FILLS(0x081, 1, 3, 0x00, CODE, ANYWHERE),
	FILLS(0x082, 1, 6, 0x00, CODE, IN_L2),
	FILLS(0x083, 1, 6, 0x00, CODE, PAST_L2),
	ROW(0x084, 1, 6, 0x00, itlb_l2_hits),
	ROW(0x085, 1, 1, 0x00, itlb_walks_4k),
	ROW(0x085, 1, 1, 0x00, itlb_walks_2m),
	ROW(0x085, 1, 1, 0x00, itlb_walks_1g),
	ROW(0x085, 2, 6, 0x01, itlb_walks_4k),
	ROW(0x085, 2, 6, 0x02, itlb_walks_2m),
	ROW(0x085, 2, 6, 0x04, itlb_walks_1g),
	ROW(0x087, 1, 3, 0x01, stalled_cycles),
	ROW(0x087, 1, 3, 0x02, starved_cycles),
	ROW(0x094, 1, 1, 0x00, itlb_hits_4k),
	ROW(0x094, 1, 1, 0x00, itlb_hits_2m),
	ROW(0x094, 1, 1, 0x00, itlb_hits_1g),
	ROW(0x094, 2, 6, 0x01, itlb_hits_4k),
	ROW(0x094, 2, 6, 0x02, itlb_hits_2m),
	ROW(0x094, 2, 6, 0x04, itlb_hits_1g),
	ROW(0x096, 4, 4, 0x00, restarts),
	ROW(0x09f, 5, 6, 0x01, restarts),
	ROW(0x09f, 5, 6, 0x02, branches_mispredicted),
	ROW(0x0a9, 2, 6, 0x00, starved_cycles),
	ROW(0x0aa, 1, 2, 0x01, decoded),
	ROW(0x0aa, 1, 2, 0x02, dispatched_from_op_cache),
	ROW(0x0aa, 4, 6, 0x01, decoded),
	ROW(0x0aa, 4, 6, 0x02, dispatched_from_op_cache),
	ROW(0x0ab, 3, 6, 0x04, dispatched_floating),
	ROW(0x0ab, 3, 6, 0x08, dispatched_integer),
	ROW(0x0ae, 2, 6, 0x02, load_stall_cycles),
	ROW(0x0af, 1, 1, 0x40, stalled_cycles),
	ROW(0x0af, 2, 5, 0x20, stalled_cycles),
	ROW(0x0af, 6, 6, 0x80, stalled_cycles),
	ROW(0x0c0, 1, 6, 0x00, retired),
	ROW(0x0c1, 1, 6, 0x00, ops),
	ROW(0x0c2, 1, 6, 0x00, branches),
	ROW(0x0c3, 1, 6, 0x00, branches_mispredicted),
	ROW(0x0c4, 1, 6, 0x00, taken),
	ROW(0x0c5, 1, 6, 0x00, taken_mispredicted),
	ROW(0x0c6, 1, 6, 0x00, far_branches),
	ROW(0x0c7, 1, 3, 0x00, restarts),
	ROW(0x0c8, 1, 6, 0x00, returns),
	ROW(0x0c9, 1, 6, 0x00, returns_mispredicted),
	ROW(0x0ca, 1, 6, 0x00, indirects_mispredicted),
	ROW(0x0cc, 3, 6, 0x00, indirects),
	ROW(0x0d1, 1, 6, 0x00, conditionals),
	ROW(0x0d2, 2, 2, 0x00, conditionals_mispredicted),
	ROW(0x0d6, 4, 6, 0x01, starved_cycles),
	ROW(0x0d6, 4, 6, 0x02, incomplete_cycles),
	ROW(0x0d6, 4, 6, 0xa2, load_stall_cycles),
	ROW(0x120, 4, 6, 0x01, core_cycles),
	FILLS(0x165, 5, 6, 0x00, ALL_CAUSES, BY_MASK),
	FILLS(0x175, 6, 6, 0x01, ALL_CAUSES, BIT(ZEN_FROM_NEAR_DRAM)),
	FILLS(0x175, 6, 6, 0x02, ALL_CAUSES, BIT(ZEN_FROM_FAR_DRAM)),
	ROW(0x175, 6, 6, 0x04, lines_streamed),
	ROW(0x175, 6, 6, 0x40, lines_dirtied),
	ROW(0x18e, 3, 5, 0x07, icache_hits),
	FILLS(0x18e, 3, 5, 0x18, CODE, ANYWHERE),
	ROW(0x1a0, 4, 6, 0x01, frontend_slots),
	ROW(0x1a0, 4, 6, 0x1e, backend_slots),
	ROW(0x1c2, 4, 6, 0x00, microcode_ops),
	ROW(0x1c7, 3, 6, 0x00, conditionals_mispredicted),
	ROW(0x28f, 3, 6, 0x03, op_cache_hits),
	ROW(0x28f, 3, 6, 0x04, op_cache_misses),
};
/* clang-format on */

static unsigned int sources_in(unsigned int code, unsigned int mask)
{
	/* Before Zen 3 the other CCXs of the node share a bit with the own one. */
	const uint8_t bits[ZEN_SOURCES] = { 0x01, 0x02, zen_generation() >= 3 ? 0x04 : 0x02,
					    0x08, 0x10, 0x40 };
	unsigned int sources = 0;

	for (int source = 0; source < ZEN_SOURCES; source++)
		sources |= mask & bits[source] ? BIT(source) : 0;
	/* That event counts what enters L2. */
	return code == 0x165 ? sources & PAST_L2 : sources;
}

static uint64_t sum_fills(const uint64_t *tallies, unsigned int causes, unsigned int sources)
{
	uint64_t sum = 0;

	for (int i = 0; i < CAUSES * ZEN_SOURCES; i++)
		if ((causes & BIT(i / ZEN_SOURCES)) && (sources & BIT(i % ZEN_SOURCES)))
			sum += tallies[ZEN_EVENT_load_from_l2 + i];
	return sum;
}

/* The types are scalar single, packed single, scalar double and packed double. */
static uint64_t sum_flops(const uint64_t *tallies, unsigned int mask)
{
	uint64_t sum = 0;

	for (unsigned int type = 0; type < 4; type++) {
		unsigned int kinds = zen_generation() == 1 && type >= 2 ? mask >> 4 : mask;

		if (zen_generation() >= 5 && mask >> 5 && mask >> 5 != type + 2)
			continue;
		for (int kind = 0; kind < 4; kind++)
			if (kinds & BIT(kind))
				sum += tallies[ZEN_EVENT_scalar_single_add + 4 * type + kind];
	}
	return sum;
}

static uint64_t sum_rows(const uint64_t *tallies, unsigned int code, unsigned int mask)
{
	/* These masks are numbers, not sets of bits. */
	bool exact = code == EVENT_EMPTY_SLOTS || code == EVENT_NO_RETIRE;
	unsigned int generation = zen_generation();
	const struct event_row *row = event_rows;
	uint64_t sum = 0;

	for (; row < event_rows + ARRAY_SIZE(event_rows) && row->code <= code; row++) {
		if (row->code != code || generation < row->first || generation > row->last ||
		    (exact ? mask : mask & row->bits) != row->bits)
			continue;
		if (row->causes)
			sum += sum_fills(tallies, row->causes,
					 row->sources ?: sources_in(code, mask));
		else
			sum += zen_event_total(tallies, row->event);
	}
	return sum;
}

/* Two events of Zen 3 count otherwise than they do later. */
static uint64_t as_zen3_counts(const uint64_t *tallies, unsigned int code, unsigned int mask,
			       bool merged, uint64_t total)
{
	const unsigned int integer = 0x08, as_retirement = 0x80;

	if (code == EVENT_MISSES_IN_FLIGHT && !merged)
		return total / 4;
	/* Without bit 7 it counts ops as IBS does, which here is one for an instruction or pair. */
	if (code == EVENT_DISPATCHED && (mask & (integer | as_retirement)) == integer)
		return total - zen_event_total(tallies, ZEN_EVENT_ops) +
		       tallies[ZEN_EVENT_retired] - tallies[ZEN_EVENT_fused];
	return total;
}

/* The cycles in which an event that came @total times came at least @least times. */
static uint64_t cycles_with_least(const uint64_t *tallies, unsigned int code, unsigned int mask,
				  uint64_t total, unsigned int least)
{
	if (code == EVENT_INSTRUCTIONS || code == EVENT_OPS)
		return zen_cycles_retiring(total, least);
	if (code == EVENT_MEMORY_OPS)
		return zen_cycles_accessing(total, least);
	if (code != EVENT_EMPTY_SLOTS)
		return least == 1 ? total : 0;
	if (!total || least > zen_pipeline_width())
		return 0;
	return zen_event_total(tallies,
			       mask == 1 ? ZEN_EVENT_starved_cycles : ZEN_EVENT_stalled_cycles);
}

unsigned int zen_pmu_event_code(uint64_t ctl)
{
	return field_get(ctl, PMC_EVENT_LOW) | field_get(ctl, PMC_EVENT_HIGH) << 8;
}

uint64_t zen_pmu_source(const struct zen_cpu *cpu, enum zen_mode mode, uint64_t ctl, bool merged)
{
	unsigned int code = zen_pmu_event_code(ctl), mask = field_get(ctl, PMC_UNIT_MASK);
	unsigned int least = field_get(ctl, PMC_COUNTER_MASK);
	const uint64_t *tallies = cpu->event_tallies[mode];
	uint64_t total;

	if (ctl & PMC_EDGE)
		return 0;
	/* A lone counter adds at most 15 a cycle. Here it always loses half, so that tests notice.
	 */
	total = code == EVENT_FLOPS ? sum_flops(tallies, mask) >> !merged :
				      sum_rows(tallies, code, mask);
	if (zen_generation() == 3)
		total = as_zen3_counts(tallies, code, mask, merged, total);
	if (code == EVENT_P0_CYCLES)
		total = total * 100 / zen_clock_percent(cpu);
	if (!least)
		return total;
	total = cycles_with_least(tallies, code, mask, total, least);
	return ctl & PMC_INVERT ? zen_event_total(tallies, ZEN_EVENT_core_cycles) - total : total;
}
