// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/decode/foreign.h"
#include "lib/perf_abi.h"
#include "lib/util.h"

#define UNKNOWN (-1)

#define REMOTE_CACHES (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)
#define REMOTE_RAM (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)

static const struct {
	unsigned int number;
	unsigned int flags; /* the older way to say the same */
	enum zibs_level level;
} levels[] = {
	{ ZIBS_PERF_LEVEL_L1, PERF_MEM_LVL_L1, ZIBS_LEVEL_L1 },
	{ ZIBS_PERF_LEVEL_MISS_BUFFER, PERF_MEM_LVL_LFB, ZIBS_LEVEL_MISS_BUFFER },
	{ ZIBS_PERF_LEVEL_L2, PERF_MEM_LVL_L2, ZIBS_LEVEL_L2 },
	{ ZIBS_PERF_LEVEL_ANY_CACHE, REMOTE_CACHES, ZIBS_LEVEL_REMOTE_CACHE },
	{ ZIBS_PERF_LEVEL_L3, PERF_MEM_LVL_L3, ZIBS_LEVEL_L3 },
	{ ZIBS_PERF_LEVEL_RAM, PERF_MEM_LVL_LOC_RAM | REMOTE_RAM, ZIBS_LEVEL_DRAM },
	{ ZIBS_PERF_LEVEL_PMEM, 0, ZIBS_LEVEL_PMEM },
	{ ZIBS_PERF_LEVEL_CXL, 0, ZIBS_LEVEL_CXL },
	{ ZIBS_PERF_LEVEL_IO, PERF_MEM_LVL_IO, ZIBS_LEVEL_IO },
	{ ZIBS_PERF_LEVEL_UNCACHED, PERF_MEM_LVL_UNC, ZIBS_LEVEL_UNCACHED },
};

static union perf_mem_data_src source_of(const struct zibs_sample *s)
{
	return (union perf_mem_data_src){ .val = s->regs[ZIBS_FOREIGN_DATA_SRC] };
}

static bool on_zen(const struct zibs_sample *s)
{
	return s->event->recording->cpu.zen;
}

static bool accesses_memory(const struct zibs_sample *s)
{
	return source_of(s).mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE | PERF_MEM_OP_PFETCH);
}

/* IBS says "not available" of an op that is neither; other PMUs, when they cannot tell. */
static int is_op(const struct zibs_sample *s, unsigned int op)
{
	if (accesses_memory(s) || (on_zen(s) && source_of(s).mem_op))
		return !!(source_of(s).mem_op & op);
	return UNKNOWN;
}

int zibs_foreign_load(const struct zibs_sample *s)
{
	return is_op(s, PERF_MEM_OP_LOAD);
}

int zibs_foreign_store(const struct zibs_sample *s)
{
	return is_op(s, PERF_MEM_OP_STORE);
}

static int named_level(union perf_mem_data_src source)
{
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (source.mem_lvl_num == levels[i].number)
			return levels[i].level;
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (source.mem_lvl & levels[i].flags)
			return levels[i].level;
	return UNKNOWN;
}

/* Tells apart the caches of other cores, which share one level number. */
static int other_cache(const struct zibs_sample *s)
{
	union perf_mem_data_src source = source_of(s);

	if (on_zen(s) && (source.mem_lvl & PERF_MEM_LVL_REM_CCE1))
		return source.mem_lvl & PERF_MEM_LVL_L3 ? ZIBS_LEVEL_NODE_CACHE :
							  ZIBS_LEVEL_PEER_CACHE;
	if (zibs_perf_hops(source) == PERF_MEM_HOPS_0)
		return ZIBS_LEVEL_PEER_CACHE;
	if (source.mem_remote || (source.mem_lvl & REMOTE_CACHES))
		return ZIBS_LEVEL_REMOTE_CACHE;
	return ZIBS_LEVEL_NODE_CACHE;
}

int zibs_foreign_level(const struct zibs_sample *s)
{
	union perf_mem_data_src source = source_of(s);
	int level = named_level(source);

	/* A level that was missed is not where the data came from. */
	if ((source.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS)
		return UNKNOWN;
	if (level == ZIBS_LEVEL_REMOTE_CACHE ||
	    (source.mem_remote && (level == ZIBS_LEVEL_L2 || level == ZIBS_LEVEL_L3)))
		return other_cache(s);
	return level;
}

int zibs_foreign_l1_miss(const struct zibs_sample *s)
{
	int level = zibs_foreign_level(s);

	if (level == ZIBS_LEVEL_UNCACHED || level == ZIBS_LEVEL_IO)
		return UNKNOWN;
	if (level != UNKNOWN)
		return level != ZIBS_LEVEL_L1;
	if (source_of(s).mem_lvl & PERF_MEM_LVL_MISS)
		return 1;
	/* Of IBS's accesses, only those that went past L2 can lack a level. */
	return on_zen(s) && accesses_memory(s) ? 1 : UNKNOWN;
}

int zibs_foreign_remote(const struct zibs_sample *s)
{
	switch (zibs_foreign_level(s)) {
	case ZIBS_LEVEL_L3:
	case ZIBS_LEVEL_PEER_CACHE:
	case ZIBS_LEVEL_NODE_CACHE:
		return 0;
	case ZIBS_LEVEL_REMOTE_CACHE:
		return 1;
	case ZIBS_LEVEL_DRAM:
	case ZIBS_LEVEL_PMEM:
	case ZIBS_LEVEL_CXL:
		return source_of(s).mem_remote || (source_of(s).mem_lvl & REMOTE_RAM);
	default:
		return UNKNOWN;
	}
}

int zibs_foreign_hitm(const struct zibs_sample *s)
{
	unsigned int snoop = source_of(s).mem_snoop;

	return snoop & ~PERF_MEM_SNOOP_NA ? !!(snoop & PERF_MEM_SNOOP_HITM) : UNKNOWN;
}

int zibs_foreign_tlb(const struct zibs_sample *s)
{
	unsigned int tlb = source_of(s).mem_dtlb;

	if (tlb & PERF_MEM_TLB_WK)
		return ZIBS_TLB_MISS;
	switch (tlb) {
	case PERF_MEM_TLB_HIT | PERF_MEM_TLB_L1:
		return ZIBS_TLB_L1;
	case PERF_MEM_TLB_HIT | PERF_MEM_TLB_L2:
		return ZIBS_TLB_L2;
	case PERF_MEM_TLB_MISS | PERF_MEM_TLB_L2:
	case PERF_MEM_TLB_MISS | PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2:
		return ZIBS_TLB_MISS;
	default: /* such as Intel's "hit in L1 or L2" */
		return UNKNOWN;
	}
}

int zibs_foreign_locked(const struct zibs_sample *s)
{
	unsigned int lock = source_of(s).mem_lock;

	if (lock & PERF_MEM_LOCK_LOCKED)
		return 1;
	return accesses_memory(s) && (on_zen(s) || !lock) ? 0 : UNKNOWN;
}
