// SPDX-License-Identifier: GPL-2.0-or-later
/* Which instructions go to the floating-point unit, how wide they are, and their arithmetic. */
#include "zen.h"

/* In the order of VEX's field. */
enum simd_prefix {
	SIMD_NONE,
	SIMD_66,
	SIMD_F3,
	SIMD_F2,
};

enum opcode_map {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A,
};

/* In the order of the tallies. */
enum arithmetic {
	FLOP_ADD,
	FLOP_MULTIPLY,
	FLOP_DIVIDE,
	FLOP_MULTIPLY_ADD,
	FLOP_KINDS,
};

struct encoding {
	enum simd_prefix prefix;
	enum opcode_map map;
	uint8_t opcode;
	bool vex, vex_long, vex_wide;
};

/* Returns false for the one-byte opcodes. @bytes follow the prefixes, which start at @start. */
static bool decode(struct encoding *code, const uint8_t *start, const uint8_t *bytes)
{
	*code = (struct encoding){ .map = MAP_0F };
	if (bytes[0] == 0xc4 || bytes[0] == 0xc5) {
		if (*bytes++ == 0xc4) {
			code->map = *bytes++ & 0x1f;
			code->vex_wide = *bytes >> 7;
		}
		code->vex = true;
		code->vex_long = *bytes & 4;
		code->prefix = *bytes & 3;
		code->opcode = bytes[1];
		return true;
	}
	for (; start < bytes; start++) {
		if (*start == 0xf2 || *start == 0xf3)
			code->prefix = *start == 0xf2 ? SIMD_F2 : SIMD_F3;
		else if (*start == 0x66 && !code->prefix)
			code->prefix = SIMD_66;
	}
	if (bytes[1] == 0x38 || bytes[1] == 0x3a)
		code->map = bytes[1] == 0x38 ? MAP_0F38 : MAP_0F3A;
	code->opcode = bytes[code->map == MAP_0F ? 1 : 2];
	return bytes[0] == 0x0f;
}

static bool is_multiply_add(const struct encoding *code)
{
	return code->vex && code->map == MAP_0F38 && code->opcode >= 0x90 && code->opcode < 0xc0 &&
	       (code->opcode & 0xf) >= 6;
}

/* One of the tallies of ops by width, or 0 for an instruction of the integer unit. */
static enum zen_event width_of(const struct encoding *code)
{
	enum zen_event vector = code->vex_long ? ZEN_EVENT_ops_256 : ZEN_EVENT_ops_128;
	enum zen_event integers = code->vex || code->prefix ? vector : ZEN_EVENT_ops_mmx;

	if (is_multiply_add(code))
		return (code->opcode & 9) == 9 ? ZEN_EVENT_ops_scalar : vector;
	if (code->map != MAP_0F)
		return code->opcode < 0xf0 ? integers : 0;
	switch (code->opcode) {
	case 0x10 ... 0x11:
	case 0x2a ... 0x2d:
	case 0x51 ... 0x5a:
	case 0x5c ... 0x5f:
	case 0xc2:
		return code->prefix >= SIMD_F3 ? ZEN_EVENT_ops_scalar : vector;
	case 0x2e ... 0x2f: /* comparisons that set the flags */
		return ZEN_EVENT_ops_scalar;
	case 0x12 ... 0x17:
	case 0x28 ... 0x29:
	case 0x50:
	case 0x5b:
	case 0xc6:
		return vector;
	case 0x60 ... 0x7f:
	case 0xc4 ... 0xc5:
	case 0xd0 ... 0xfe:
		return integers;
	default:
		return 0;
	}
}

/* Returns FLOP_KINDS if it does none. */
static enum arithmetic arithmetic_of(const struct encoding *code, bool *is_double)
{
	*is_double = code->prefix == SIMD_66 || code->prefix == SIMD_F2;
	if (is_multiply_add(code)) {
		*is_double = code->vex_wide;
		return FLOP_MULTIPLY_ADD;
	}
	switch (code->map == MAP_0F ? code->opcode : 0) {
	case 0x7c: /* hadd, hsub */
	case 0x7d:
	case 0xd0: /* addsub */
		*is_double = code->prefix == SIMD_66;
		return FLOP_ADD;
	case 0x58:
	case 0x5c:
		return FLOP_ADD;
	case 0x59:
		return FLOP_MULTIPLY;
	case 0x51: /* square root */
	case 0x5e:
		return FLOP_DIVIDE;
	default:
		return FLOP_KINDS;
	}
}

static void classify_x87(struct zen_insn *insn, const uint8_t *bytes)
{
	static const uint8_t by_extension[8] = {
		ZEN_EVENT_x87_add,
		ZEN_EVENT_x87_multiply,
		0,
		0,
		ZEN_EVENT_x87_add,
		ZEN_EVENT_x87_add,
		ZEN_EVENT_x87_divide,
		ZEN_EVENT_x87_divide,
	};
	bool moves = bytes[0] == 0xda && bytes[1] >= 0xc0;

	insn->width_event = ZEN_EVENT_ops_x87;
	insn->flop_event = bytes[0] % 2 || moves ? 0 : by_extension[extract32(bytes[1], 3, 3)];
	insn->flops = 1;
}

void zen_floating_classify(struct zen_insn *insn, const uint8_t *start, const uint8_t *bytes)
{
	struct encoding code;
	enum arithmetic kind;
	bool is_double, packed;

	if (bytes[0] >= 0xd8 && bytes[0] <= 0xdf)
		classify_x87(insn, bytes);
	if (!decode(&code, start, bytes))
		return;
	insn->width_event = width_of(&code);
	kind = arithmetic_of(&code, &is_double);
	if (kind == FLOP_KINDS)
		return;
	packed = insn->width_event != ZEN_EVENT_ops_scalar;
	insn->flop_event =
		ZEN_EVENT_scalar_single_add + (2 * is_double + packed) * FLOP_KINDS + kind;
	insn->flops = (packed ? (is_double ? 2 : 4) << code.vex_long : 1)
		      << (kind == FLOP_MULTIPLY_ADD);
}
