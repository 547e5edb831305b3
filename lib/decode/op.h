/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When the bits of an Op sample mean something, and what. Outside these rules they hold junk. */
#ifndef ZIBS_DECODE_OP_H
#define ZIBS_DECODE_OP_H

#include "lib/decode/registers.h"

#define NO_LEVEL (-1)

/* Values of DataSrc. Zen 1 to 3 have the first eight codes, and read 2 and 4 their own way. */
enum op_source {
	SOURCE_NONE = 0,
	SOURCE_CCX = 1,
	SOURCE_NODE = 2,
	SOURCE_DRAM = 3,
	SOURCE_OLD_REMOTE_CACHE = 4,
	SOURCE_REMOTE_CACHE = 5,
	SOURCE_PMEM = 6,
	SOURCE_IO = 7,
	SOURCE_CXL = 8,
	SOURCE_PEER_AGENT = 12,
};

static inline bool op_accesses_memory(const struct zibs_sample *s)
{
	return bits(s, OP_LD_OP) | bits(s, OP_ST_OP);
}

static inline bool op_cacheable(const struct zibs_sample *s)
{
	return op_accesses_memory(s) && !bits(s, OP_UC_MEM_ACC);
}

static inline bool op_missed_l1(const struct zibs_sample *s)
{
	return op_cacheable(s) && bits(s, OP_DC_MISS);
}

/* Erratum 1293 spoils L2Miss, the count of open misses and all of op_data2. */
static inline bool op_spoiled(const struct zibs_sample *s)
{
	return (bits(s, OP_SW_PF) | bits(s, OP_NO_MAB_ALLOC)) && has_erratum(s, ZIBS_ERRATUM_1293);
}

static inline bool op_miss_described(const struct zibs_sample *s)
{
	return op_missed_l1(s) && !op_spoiled(s);
}

static inline bool op_has_lin_addr(const struct zibs_sample *s)
{
	return op_accesses_memory(s) && bits(s, OP_LIN_ADDR_VALID);
}

static inline bool op_has_phys_addr(const struct zibs_sample *s)
{
	return op_accesses_memory(s) && bits(s, OP_PHY_ADDR_VALID) &&
	       (bits(s, OP_LIN_ADDR_VALID) || !has_cap(s, ZIBS_CAP_ZEN4));
}

static inline bool op_has_tlb(const struct zibs_sample *s)
{
	return op_has_lin_addr(s) &&
	       (bits(s, OP_PHY_ADDR_VALID) || !has_cap(s, ZIBS_CAP_PAGE_SIZE));
}

static inline bool op_has_tlb_refill(const struct zibs_sample *s)
{
	return op_has_tlb(s) && bits(s, OP_L1_TLB_MISS) &&
	       (bits(s, OP_PHY_ADDR_VALID) || !has_cap(s, ZIBS_CAP_ZEN4));
}

/* In bytes; 0 if unknown. No op moves more than 64. */
static inline uint64_t op_width(const struct zibs_sample *s)
{
	uint64_t code = bits(s, OP_MEM_WIDTH);

	return op_accesses_memory(s) && code <= 7 ? (1ULL << code) >> 1 : 0;
}

static inline uint64_t op_size_of_hit(const struct zibs_sample *s, enum ibs_bits hit_1g,
				      enum ibs_bits hit_2m)
{
	if (bits(s, hit_1g))
		return GIB(1);
	return bits(s, hit_2m) ? MIB(2) : KIB(4);
}

/* In bytes; 0 if unknown. Before Zen 5 only a TLB hit tells. */
static inline uint64_t op_page_size(const struct zibs_sample *s)
{
	static const uint64_t sizes[4] = { KIB(4), MIB(2), GIB(1), 0 };

	if (!op_accesses_memory(s))
		return 0;
	if (has_cap(s, ZIBS_CAP_PAGE_SIZE))
		return bits(s, OP_PHY_ADDR_VALID) ? sizes[bits(s, OP_PAGE_SIZE)] : 0;
	if (!bits(s, OP_LIN_ADDR_VALID))
		return 0;
	if (!bits(s, OP_L1_TLB_MISS))
		return op_size_of_hit(s, OP_L1_TLB_HIT_1G, OP_L1_TLB_HIT_2M);
	return bits(s, OP_L2_TLB_MISS) ? 0 : op_size_of_hit(s, OP_L2_TLB_HIT_1G, OP_L2_TLB_HIT_2M);
}

/* DataSrc where it can be trusted: in loads that went past L2. */
static inline enum op_source op_source(const struct zibs_sample *s)
{
	uint64_t source = bits(s, OP_DATA_SRC_LOW);

	if (!bits(s, OP_LD_OP) || op_spoiled(s))
		return SOURCE_NONE;
	if (has_cap(s, ZIBS_CAP_ZEN4))
		source |= bits(s, OP_DATA_SRC_HIGH) << 3;
	if (bits(s, OP_UC_MEM_ACC))
		return source == SOURCE_IO ? SOURCE_IO : SOURCE_NONE;
	return bits(s, OP_DC_MISS) && bits(s, OP_L2_MISS) ? (enum op_source)source : SOURCE_NONE;
}

static inline int op_source_level(const struct zibs_sample *s)
{
	bool zen4 = has_cap(s, ZIBS_CAP_ZEN4);

	switch (op_source(s)) {
	case SOURCE_CCX:
		return zen4 ? ZIBS_LEVEL_L3 : NO_LEVEL;
	case SOURCE_NODE:
		return zen4 ? ZIBS_LEVEL_PEER_CACHE : ZIBS_LEVEL_NODE_CACHE;
	case SOURCE_DRAM:
		return ZIBS_LEVEL_DRAM;
	case SOURCE_OLD_REMOTE_CACHE:
		return zen4 ? NO_LEVEL : ZIBS_LEVEL_REMOTE_CACHE;
	case SOURCE_REMOTE_CACHE:
		return zen4 ? ZIBS_LEVEL_REMOTE_CACHE : NO_LEVEL;
	case SOURCE_PMEM:
		return zen4 ? ZIBS_LEVEL_PMEM : NO_LEVEL;
	case SOURCE_IO:
		return ZIBS_LEVEL_IO;
	case SOURCE_CXL:
		return ZIBS_LEVEL_CXL;
	case SOURCE_PEER_AGENT:
		return ZIBS_LEVEL_PEER_AGENT;
	default:
		return NO_LEVEL;
	}
}

/* An enum zibs_level, or NO_LEVEL. */
static inline int op_level(const struct zibs_sample *s)
{
	int level;

	if (!op_accesses_memory(s))
		return NO_LEVEL;
	if (bits(s, OP_UC_MEM_ACC))
		return op_source(s) == SOURCE_IO ? ZIBS_LEVEL_IO : ZIBS_LEVEL_UNCACHED;
	if (!bits(s, OP_DC_MISS))
		return ZIBS_LEVEL_L1;
	if (!op_spoiled(s)) {
		if (!bits(s, OP_L2_MISS))
			return ZIBS_LEVEL_L2;
		level = op_source_level(s);
		/* A load's absent op_data2 might have named a source. */
		if (level != NO_LEVEL || (bits(s, OP_LD_OP) && !has_reg(s, ZIBS_OP_DATA2)))
			return level;
	}
	return bits(s, OP_NO_MAB_ALLOC) ? ZIBS_LEVEL_MISS_BUFFER : NO_LEVEL;
}

static inline bool op_has_hit_state(const struct zibs_sample *s)
{
	enum op_source source = op_source(s);

	if (has_cap(s, ZIBS_CAP_ZEN4))
		return source == SOURCE_CCX || source == SOURCE_NODE ||
		       source == SOURCE_REMOTE_CACHE;
	return source == SOURCE_NODE && !has_erratum(s, ZIBS_QUIRK_NO_HITM);
}

#endif
