/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Millions of samples fall into a few hundred classes. Two samples of one event and class agree on
 * every flag and choice that comes from their registers, and on which latencies are valid; so what
 * depends on no more than that can be worked out once for a class.
 */
#ifndef ZIBS_DECODE_CLASS_H
#define ZIBS_DECODE_CLASS_H

#include "lib/decode/decode.h"
#include "lib/decode/registers.h"
#include "lib/decode/wall.h"

/* The flags of op_data3 that any access has, and those that mean something only after a miss. */
#define OP_ACCESS_FLAGS 0x27e1b7
#define OP_L1_TLB_MISS_FLAGS 0x080048 /* the L2 TLB's miss and page size */
#define OP_DC_MISS_FLAGS 0x100000     /* L2Miss */

/* Junk is masked, or it would multiply the classes. There is no branch here to mispredict. */
static inline uint64_t op_class(const struct zibs_sample *s)
{
	uint64_t memory = -(bits(s, OP_LD_OP) | bits(s, OP_ST_OP));
	uint64_t far = -(bits(s, OP_LD_OP) & (bits(s, OP_DC_MISS) | bits(s, OP_UC_MEM_ACC)));
	uint64_t valid = OP_ACCESS_FLAGS | (OP_L1_TLB_MISS_FLAGS & -bits(s, OP_L1_TLB_MISS)) |
			 (OP_DC_MISS_FLAGS & -bits(s, OP_DC_MISS));
	uint64_t access = s->regs[ZIBS_OP_DATA3] & valid & memory;
	uint64_t source = s->regs[ZIBS_OP_DATA2] & ((0x2ff & far) | bits(s, OP_ST_OP) << 8);
	uint64_t retire = s->regs[ZIBS_OP_DATA] >> 34 & (0x60 | (0xf & -bits(s, OP_BRN_RET)));

	return access | source << 22 | retire << 32 | (uint64_t)s->reg_mask << 40;
}

static inline uint64_t zibs_sample_class(const struct zibs_sample *s)
{
	switch (s->event->kind) {
	case ZIBS_EVENT_OP:
		return op_class(s);
	case ZIBS_EVENT_FETCH:
		return s->regs[ZIBS_FETCH_CTL] >> 48 | (uint64_t)s->reg_mask << 16 |
		       (uint64_t)!s->regs[ZIBS_FETCH_LIN_ADDR] << 32;
	case ZIBS_EVENT_OTHER:
		/* perf leaves the top byte of a data source unused. */
		return s->regs[ZIBS_FOREIGN_DATA_SRC] << 8 | (uint8_t)s->reg_mask;
	case ZIBS_EVENT_WALL:
		return zibs_sample_state(s);
	default:
		return 0;
	}
}

#endif
