// SPDX-License-Identifier: GPL-2.0-or-later
/* What kind of instruction an opcode is. Loads and stores come from QEMU instead (accesses.h). */
#include "zen.h"

#define DIVIDE_CYCLES 14
#define MICROCODE_CYCLES 30
#define PAUSE_CYCLES 64

static bool is_prefix(uint8_t byte)
{
	switch (byte) {
	case 0x26: /* segments */
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f: /* REX. In 32-bit code these are inc and dec, followed here by zeros. */
	case 0x64 ... 0x67:
	case 0xf0: /* lock */
	case 0xf2: /* rep */
	case 0xf3:
		return true;
	default:
		return false;
	}
}

static unsigned int modrm_extension(uint8_t modrm)
{
	return extract32(modrm, 3, 3);
}

static unsigned int one_byte_flags(uint8_t opcode, uint8_t modrm)
{
	static const uint16_t group5[8] = {
		[2] = ZEN_BRANCH | ZEN_INDIRECT | ZEN_CALL,
		[3] = ZEN_BRANCH | ZEN_MICROCODE,
		[4] = ZEN_BRANCH | ZEN_INDIRECT,
		[5] = ZEN_BRANCH | ZEN_MICROCODE,
	};

	switch (opcode) {
	case 0x70 ... 0x7f: /* jcc */
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		return ZEN_BRANCH | ZEN_CONDITIONAL;
	case 0xe8:
		return ZEN_BRANCH | ZEN_CALL;
	case 0xe9: /* jmp */
	case 0xeb:
		return ZEN_BRANCH;
	case 0xc2:
	case 0xc3:
		return ZEN_BRANCH | ZEN_RETURN;
	case 0xca: /* far ret */
	case 0xcb:
	case 0xcf: /* iret */
		return ZEN_BRANCH | ZEN_MICROCODE;
	case 0x6c ... 0x6f: /* strings */
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
	case 0xcc: /* int */
	case 0xcd:
	case 0xe4 ... 0xe7: /* in, out */
	case 0xec ... 0xef:
		return ZEN_MICROCODE;
	case 0xf4:
		return ZEN_MICROCODE | ZEN_HALT;
	case 0xff:
		return group5[modrm_extension(modrm)];
	default:
		return 0;
	}
}

static unsigned int two_byte_flags(uint8_t opcode, uint8_t modrm)
{
	bool memory = modrm < 0xc0;

	switch (opcode) {
	case 0x80 ... 0x8f: /* jcc */
		return ZEN_BRANCH | ZEN_CONDITIONAL;
	case 0x05: /* syscall */
	case 0x07: /* sysret */
		return ZEN_BRANCH | ZEN_MICROCODE;
	case 0x0d:
		return memory ? ZEN_PREFETCH | (modrm_extension(modrm) == 1 ? ZEN_FOR_WRITING : 0) :
				0;
	case 0x18:
		if (memory && !modrm_extension(modrm))
			return ZEN_PREFETCH | ZEN_NON_TEMPORAL;
		return memory && modrm_extension(modrm) < 4 ? ZEN_PREFETCH : 0;
	case 0xae: /* clflush, clflushopt */
		return memory && modrm_extension(modrm) == 7 ? ZEN_EVICT : 0;
	case 0x2b: /* movntps, movntpd */
	case 0xc3: /* movnti */
	case 0xe7: /* movntq, movntdq */
		return ZEN_STREAMING;
	case 0x00: /* system instructions */
	case 0x01:
	case 0x20 ... 0x23:
	case 0x30 ... 0x33:
	case 0xa2: /* cpuid */
		return ZEN_MICROCODE;
	default:
		return 0;
	}
}

static unsigned int one_byte_cycles(const uint8_t *bytes, const uint8_t *opcode)
{
	if ((*opcode & ~1) == 0xf6 && modrm_extension(opcode[1]) >= 6)
		return DIVIDE_CYCLES;
	return bytes[0] == 0xf3 && *opcode == 0x90 ? PAUSE_CYCLES : 0;
}

static enum zen_pairing one_byte_pairing(uint8_t opcode, uint8_t modrm)
{
	bool registers = modrm >= 0xc0;

	switch (opcode) {
	case 0x38 ... 0x3d: /* cmp */
	case 0x84 ... 0x85: /* test */
	case 0xa8 ... 0xa9:
		return ZEN_COMPARE;
	case 0xf6 ... 0xf7:
		return modrm_extension(modrm) ? ZEN_SINGLE : ZEN_COMPARE;
	case 0x80 ... 0x83: /* with a constant */
		if (modrm_extension(modrm) == 7)
			return ZEN_COMPARE;
		return registers ? ZEN_ARITHMETIC : ZEN_SINGLE;
	case 0x01: /* add, or, and, sub, xor */
	case 0x09:
	case 0x21:
	case 0x29:
	case 0x31:
	case 0xc1: /* shifts */
	case 0xd1:
		return registers ? ZEN_ARITHMETIC : ZEN_SINGLE;
	case 0x70 ... 0x7f:
		return ZEN_JUMP_IF;
	case 0x89:
	case 0x8b:
		return registers ? ZEN_MOVE : ZEN_SINGLE;
	default:
		return ZEN_SINGLE;
	}
}

int zen_insn_classify(struct zen_insn *insn, const uint8_t bytes[static ZEN_LONGEST_INSN + 4])
{
	const uint8_t *opcode = bytes;

	while (is_prefix(*opcode))
		opcode++;
	zen_floating_classify(insn, bytes, opcode); /* NOLINT(*-suspicious-call-argument) */

	if (*opcode == 0x0f) {
		opcode += 1;
	} else if (*opcode == 0xc5) { /* two-byte VEX */
		opcode += 2;
	} else if (*opcode == 0xc4 && (opcode[1] & 0x1f) == 1) { /* three-byte VEX, map 0F */
		opcode += 3;
	} else {
		insn->flags |= one_byte_flags(opcode[0], opcode[1]);
		insn->extra_cycles = one_byte_cycles(bytes, opcode);
		insn->pairing = one_byte_pairing(opcode[0], opcode[1]);
		return opcode + 1 - bytes;
	}
	insn->flags |= two_byte_flags(opcode[0], opcode[1]);
	if (insn->flags & ZEN_CONDITIONAL)
		insn->pairing = ZEN_JUMP_IF;
	if (insn->flags & ZEN_MICROCODE)
		insn->extra_cycles = MICROCODE_CYCLES;
	return opcode + 1 - bytes;
}
