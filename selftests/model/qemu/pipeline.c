// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The cycles and dispatch slots that the core counters see, worked out from the tallies. Stalls
 * last as long as they do for IBS, but between them several ops retire in a cycle: a core that took
 * one cycle for each would leave five slots in six empty, and every program would be bound alike.
 */
#include "zen.h"

#define WIDEST 8
#define MICROCODE_OPS 4
/* After a misprediction, the rest of its cycles dispatch the wrong path at full width. */
#define REFILL_CYCLES 4

/* Of twenty cycles without a stall, how many retire one op, two, and so on. */
static const uint8_t narrow_retirement[WIDEST] = { 1, 1, 2, 3, 4, 9 };
static const uint8_t wide_retirement[WIDEST] = { 1, 1, 1, 1, 1, 1, 2, 12 };
/* Likewise for eight cycles that dispatch loads or stores. */
static const uint8_t memory_dispatch[WIDEST] = { 1, 2, 5 };

unsigned int zen_pipeline_width(void)
{
	return zen_generation() >= 5 ? 8 : 6;
}

/* How many of the cycles that handle @count things in that @pattern handle at least @least. */
static uint64_t cycles_with(const uint8_t *pattern, uint64_t count, unsigned int least)
{
	unsigned int things = 0, cycles = 0;

	for (unsigned int size = 1; size <= WIDEST; size++) {
		things += size * pattern[size - 1];
		cycles += size >= least ? pattern[size - 1] : 0;
	}
	return count * cycles / things;
}

uint64_t zen_cycles_retiring(uint64_t ops, unsigned int least)
{
	return cycles_with(zen_generation() >= 5 ? wide_retirement : narrow_retirement, ops, least);
}

uint64_t zen_cycles_accessing(uint64_t accesses, unsigned int least)
{
	return cycles_with(memory_dispatch, accesses, least);
}

#define TALLY(name) tallies[ZEN_EVENT_##name]
#define TOTAL(name) zen_event_total(tallies, ZEN_EVENT_##name)

/* The slots that stay empty in cycles without a stall, for want of independent ops. */
static uint64_t dependency_slots(const uint64_t *tallies)
{
	const uint64_t many = 1000000;

	return muldiv64(TOTAL(ops), zen_pipeline_width() * zen_cycles_retiring(many, 1) - many,
			many);
}

static uint64_t wrong_path_cycles(const uint64_t *tallies)
{
	return TALLY(branches_mispredicted) * (ZEN_MISPREDICTION_CYCLES - REFILL_CYCLES);
}

/* An op cache miss loses a cycle's worth of slots, though never all those of one cycle. */
uint64_t zen_event_total(const uint64_t *tallies, enum zen_event event)
{
	switch (event) {
	case ZEN_EVENT_ops:
		return TALLY(retired) - TALLY(fused) + TALLY(microcoded) * (MICROCODE_OPS - 1);
	case ZEN_EVENT_microcode_ops:
		return TALLY(microcoded) * MICROCODE_OPS;
	case ZEN_EVENT_dispatched:
		return TOTAL(ops) + wrong_path_cycles(tallies) * zen_pipeline_width();
	case ZEN_EVENT_dispatched_from_op_cache:
		return TOTAL(dispatched) - TALLY(decoded);
	case ZEN_EVENT_dispatched_floating:
		return TALLY(ops_x87) + TALLY(ops_mmx) + TALLY(ops_scalar) + TALLY(ops_128) +
		       TALLY(ops_256);
	case ZEN_EVENT_dispatched_integer:
		return TOTAL(dispatched) - TOTAL(dispatched_floating);
	case ZEN_EVENT_starved_cycles:
		return TALLY(fetch_stall_cycles) + TALLY(branches_mispredicted) * REFILL_CYCLES;
	case ZEN_EVENT_stalled_cycles:
		return TALLY(load_stall_cycles) + TALLY(other_stall_cycles);
	case ZEN_EVENT_incomplete_cycles:
		return TOTAL(backend_slots) / zen_pipeline_width();
	case ZEN_EVENT_frontend_slots:
		return (TOTAL(starved_cycles) + TALLY(op_cache_misses)) * zen_pipeline_width();
	case ZEN_EVENT_backend_slots:
		return TOTAL(stalled_cycles) * zen_pipeline_width() + dependency_slots(tallies);
	case ZEN_EVENT_core_cycles:
		return (TOTAL(frontend_slots) + TOTAL(backend_slots) + TOTAL(dispatched)) /
		       zen_pipeline_width();
	default:
		return tallies[event];
	}
}
