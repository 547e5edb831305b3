// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decoded fields as the word by which `perf mem` and `perf c2c` class an access. */
#include "lib/decode/decode.h"
#include "lib/decode/foreign.h"
#include "lib/perfdata/describe.h"

#define HIT(level) (PERF_MEM_LVL_HIT | PERF_MEM_LVL_##level)

/* Both ways to name a level, as Linux gives them for IBS. */
static const struct {
	uint16_t flags;
	uint8_t number;
} levels[] = {
	[ZIBS_LEVEL_L1] = { HIT(L1), ZIBS_PERF_LEVEL_L1 },
	[ZIBS_LEVEL_L2] = { HIT(L2), ZIBS_PERF_LEVEL_L2 },
	[ZIBS_LEVEL_L3] = { HIT(L3), ZIBS_PERF_LEVEL_L3 },
	[ZIBS_LEVEL_PEER_CACHE] = { HIT(REM_CCE1), ZIBS_PERF_LEVEL_ANY_CACHE },
	[ZIBS_LEVEL_NODE_CACHE] = { HIT(L3) | PERF_MEM_LVL_REM_CCE1, ZIBS_PERF_LEVEL_ANY_CACHE },
	[ZIBS_LEVEL_REMOTE_CACHE] = { HIT(REM_CCE2), ZIBS_PERF_LEVEL_ANY_CACHE },
	[ZIBS_LEVEL_DRAM] = { HIT(LOC_RAM), ZIBS_PERF_LEVEL_RAM },
	[ZIBS_LEVEL_PMEM] = { 0, ZIBS_PERF_LEVEL_PMEM },
	[ZIBS_LEVEL_CXL] = { 0, ZIBS_PERF_LEVEL_CXL },
	[ZIBS_LEVEL_IO] = { HIT(IO), ZIBS_PERF_LEVEL_IO },
	[ZIBS_LEVEL_PEER_AGENT] = { PERF_MEM_LVL_NA, PERF_MEM_LVLNUM_NA },
	[ZIBS_LEVEL_UNCACHED] = { HIT(UNC), ZIBS_PERF_LEVEL_UNCACHED },
	[ZIBS_LEVEL_MISS_BUFFER] = { HIT(LFB), ZIBS_PERF_LEVEL_MISS_BUFFER },
};

static const uint8_t tlbs[] = {
	[ZIBS_TLB_L1] = PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT,
	[ZIBS_TLB_L2] = PERF_MEM_TLB_L2 | PERF_MEM_TLB_HIT,
	[ZIBS_TLB_MISS] = PERF_MEM_TLB_L2 | PERF_MEM_TLB_MISS,
};

static bool is_set(const struct zibs_sample *sample, enum zibs_field flag)
{
	uint64_t value;

	return zibs_sample_get(sample, flag, &value) && value;
}

static void set_level(union perf_mem_data_src *source, const struct zibs_sample *sample)
{
	uint64_t level;

	if (!zibs_sample_get(sample, ZIBS_FIELD_LEVEL, &level) || level >= ARRAY_SIZE(levels))
		return;
	source->mem_lvl = levels[level].flags;
	source->mem_lvl_num = levels[level].number;
	source->mem_remote = level == ZIBS_LEVEL_PEER_CACHE;
	if (level == ZIBS_LEVEL_PEER_CACHE || level == ZIBS_LEVEL_NODE_CACHE) {
		source->val |= PERF_MEM_S(HOPS, 0);
	} else if (level == ZIBS_LEVEL_REMOTE_CACHE ||
		   (level != ZIBS_LEVEL_L3 && is_set(sample, ZIBS_FIELD_REMOTE))) {
		source->mem_remote = 1;
		source->val |= PERF_MEM_S(HOPS, 1);
		if (level == ZIBS_LEVEL_DRAM)
			source->mem_lvl = HIT(REM_RAM1);
	}
}

uint64_t zibs_perf_data_source(const struct zibs_sample *sample)
{
	union perf_mem_data_src source = { .mem_op = PERF_MEM_OP_NA,
					   .mem_lvl = PERF_MEM_LVL_NA,
					   .mem_lvl_num = PERF_MEM_LVLNUM_NA,
					   .mem_snoop = PERF_MEM_SNOOP_NA,
					   .mem_lock = PERF_MEM_LOCK_NA,
					   .mem_dtlb = PERF_MEM_TLB_NA };
	uint64_t tlb;

	if (sample->event->kind == ZIBS_EVENT_OTHER)
		return sample->regs[ZIBS_FOREIGN_DATA_SRC];
	if (is_set(sample, ZIBS_FIELD_LOAD))
		source.mem_op = PERF_MEM_OP_LOAD;
	else if (is_set(sample, ZIBS_FIELD_STORE))
		source.mem_op = PERF_MEM_OP_STORE;
	else
		return source.val;
	set_level(&source, sample);
	if (is_set(sample, ZIBS_FIELD_HITM))
		source.mem_snoop = PERF_MEM_SNOOP_HITM;
	if (is_set(sample, ZIBS_FIELD_LOCKED))
		source.mem_lock = PERF_MEM_LOCK_LOCKED;
	if (zibs_sample_get(sample, ZIBS_FIELD_TLB, &tlb))
		source.mem_dtlb = tlbs[tlb];
	return source.val;
}
