/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the IBS registers keep their bits, under AMD's names. Nothing here knows what is valid. */
#ifndef ZIBS_REGISTERS_H
#define ZIBS_REGISTERS_H

#include "lib/recording.h"

#define SPAN(reg, high, low) ((reg) << 16 | ((high) - (low) + 1) << 8 | (low))

enum ibs_bits {
	OP_MAX_CNT_LOW = SPAN(ZIBS_OP_CTL, 15, 0),
	OP_L3_MISS_ONLY = SPAN(ZIBS_OP_CTL, 16, 16),
	OP_EN = SPAN(ZIBS_OP_CTL, 17, 17),
	OP_VAL = SPAN(ZIBS_OP_CTL, 18, 18),
	OP_CNT_CTL = SPAN(ZIBS_OP_CTL, 19, 19),
	OP_MAX_CNT_HIGH = SPAN(ZIBS_OP_CTL, 26, 20),
	OP_CTL_RESERVED = SPAN(ZIBS_OP_CTL, 31, 27),
	OP_CUR_CNT = SPAN(ZIBS_OP_CTL, 58, 32),
	OP_LD_LAT_EN = SPAN(ZIBS_OP_CTL, 63, 63),

	OP_COMP_TO_RET = SPAN(ZIBS_OP_DATA, 15, 0),
	OP_TAG_TO_RET = SPAN(ZIBS_OP_DATA, 31, 16),
	OP_RETURN = SPAN(ZIBS_OP_DATA, 34, 34),
	OP_BRN_TAKEN = SPAN(ZIBS_OP_DATA, 35, 35),
	OP_BRN_MISP = SPAN(ZIBS_OP_DATA, 36, 36),
	OP_BRN_RET = SPAN(ZIBS_OP_DATA, 37, 37), /* a retired branch, not a return */
	OP_RIP_INVALID = SPAN(ZIBS_OP_DATA, 38, 38),
	OP_BRN_FUSE = SPAN(ZIBS_OP_DATA, 39, 39),
	OP_MICROCODE = SPAN(ZIBS_OP_DATA, 40, 40),

	OP_DATA_SRC_LOW = SPAN(ZIBS_OP_DATA2, 2, 0),
	OP_RMT_NODE = SPAN(ZIBS_OP_DATA2, 4, 4),
	OP_CACHE_HIT_ST = SPAN(ZIBS_OP_DATA2, 5, 5),
	OP_DATA_SRC_HIGH = SPAN(ZIBS_OP_DATA2, 7, 6),
	OP_STRM_ST = SPAN(ZIBS_OP_DATA2, 8, 8),
	OP_RMT_SOCKET = SPAN(ZIBS_OP_DATA2, 9, 9),

	OP_LD_OP = SPAN(ZIBS_OP_DATA3, 0, 0),
	OP_ST_OP = SPAN(ZIBS_OP_DATA3, 1, 1),
	OP_L1_TLB_MISS = SPAN(ZIBS_OP_DATA3, 2, 2),
	OP_L2_TLB_MISS = SPAN(ZIBS_OP_DATA3, 3, 3),
	OP_L1_TLB_HIT_2M = SPAN(ZIBS_OP_DATA3, 4, 4),
	OP_L1_TLB_HIT_1G = SPAN(ZIBS_OP_DATA3, 5, 5),
	OP_PAGE_SIZE = SPAN(ZIBS_OP_DATA3, 5, 4), /* in place of those two, from Zen 5 */
	OP_L2_TLB_HIT_2M = SPAN(ZIBS_OP_DATA3, 6, 6),
	OP_DC_MISS = SPAN(ZIBS_OP_DATA3, 7, 7),
	OP_MIS_ACC = SPAN(ZIBS_OP_DATA3, 8, 8),
	OP_WC_MEM_ACC = SPAN(ZIBS_OP_DATA3, 13, 13),
	OP_UC_MEM_ACC = SPAN(ZIBS_OP_DATA3, 14, 14),
	OP_LOCKED = SPAN(ZIBS_OP_DATA3, 15, 15),
	OP_NO_MAB_ALLOC = SPAN(ZIBS_OP_DATA3, 16, 16),
	OP_LIN_ADDR_VALID = SPAN(ZIBS_OP_DATA3, 17, 17),
	OP_PHY_ADDR_VALID = SPAN(ZIBS_OP_DATA3, 18, 18),
	OP_L2_TLB_HIT_1G = SPAN(ZIBS_OP_DATA3, 19, 19),
	OP_L2_MISS = SPAN(ZIBS_OP_DATA3, 20, 20),
	OP_SW_PF = SPAN(ZIBS_OP_DATA3, 21, 21),
	OP_MEM_WIDTH = SPAN(ZIBS_OP_DATA3, 25, 22),
	OP_OPEN_MEM_REQS = SPAN(ZIBS_OP_DATA3, 31, 26),
	OP_DC_MISS_LAT = SPAN(ZIBS_OP_DATA3, 47, 32),
	OP_TLB_REFILL_LAT = SPAN(ZIBS_OP_DATA3, 63, 48),

	FETCH_MAX_CNT = SPAN(ZIBS_FETCH_CTL, 15, 0),
	FETCH_CNT = SPAN(ZIBS_FETCH_CTL, 31, 16),
	FETCH_LAT = SPAN(ZIBS_FETCH_CTL, 47, 32),
	FETCH_EN = SPAN(ZIBS_FETCH_CTL, 48, 48),
	FETCH_VAL = SPAN(ZIBS_FETCH_CTL, 49, 49),
	FETCH_COMP = SPAN(ZIBS_FETCH_CTL, 50, 50),
	FETCH_IC_MISS = SPAN(ZIBS_FETCH_CTL, 51, 51),
	FETCH_PHY_ADDR_VALID = SPAN(ZIBS_FETCH_CTL, 52, 52),
	FETCH_PAGE_SIZE = SPAN(ZIBS_FETCH_CTL, 54, 53),
	FETCH_L1_TLB_MISS = SPAN(ZIBS_FETCH_CTL, 55, 55),
	FETCH_L2_TLB_MISS = SPAN(ZIBS_FETCH_CTL, 56, 56),
	FETCH_RAND_EN = SPAN(ZIBS_FETCH_CTL, 57, 57),
	FETCH_L2_MISS = SPAN(ZIBS_FETCH_CTL, 58, 58),
	FETCH_L3_MISS_ONLY = SPAN(ZIBS_FETCH_CTL, 59, 59),
	FETCH_OC_MISS = SPAN(ZIBS_FETCH_CTL, 60, 60),
	FETCH_L3_MISS = SPAN(ZIBS_FETCH_CTL, 61, 61),
	FETCH_CTL_RESERVED = SPAN(ZIBS_FETCH_CTL, 63, 62),

	FETCH_ITLB_REFILL_LAT = SPAN(ZIBS_FETCH_EXTD_CTL, 15, 0),
};

#undef SPAN

#define KIB(count) ((uint64_t)(count) << 10)
#define MIB(count) ((uint64_t)(count) << 20)
#define GIB(count) ((uint64_t)(count) << 30)

/* A register that is absent reads 0, so a set bit needs no has_reg(). */
static inline uint64_t bits(const struct zibs_sample *s, enum ibs_bits span)
{
	return s->regs[span >> 16] >> (span & 0xff) & ((1ULL << (span >> 8 & 0xff)) - 1);
}

static inline bool has_reg(const struct zibs_sample *s, unsigned int reg)
{
	return s->reg_mask >> reg & 1;
}

static inline bool has_cap(const struct zibs_sample *s, uint32_t cap)
{
	return s->event->recording->cpu.ibs_caps & cap;
}

static inline bool has_erratum(const struct zibs_sample *s, uint32_t erratum)
{
	return s->event->recording->cpu.errata & erratum;
}

/* Without the bit that marks encrypted memory: 47 or 51, both above any real memory. */
static inline uint64_t phys_addr(const struct zibs_sample *s, unsigned int reg)
{
	return s->regs[reg] & ((1ULL << (has_cap(s, ZIBS_CAP_ZEN4) ? 51 : 47)) - 1);
}

static inline enum zibs_tlb tlb_level(const struct zibs_sample *s, enum ibs_bits l1_miss,
				      enum ibs_bits l2_miss)
{
	if (!bits(s, l1_miss))
		return ZIBS_TLB_L1;
	return bits(s, l2_miss) ? ZIBS_TLB_MISS : ZIBS_TLB_L2;
}

#endif
