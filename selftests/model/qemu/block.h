/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of a block of instructions once it is translated.
 *
 * To be cheap, the model is called once a block, not once an instruction. Translated code leaves
 * the address of each load and store in X86CPU.zen_addresses, and the call at the start of the next
 * block plays the finished one through the model. A CPU that is not being sampled skips the call.
 */
#ifndef ZEN_BLOCK_H
#define ZEN_BLOCK_H

/* Half the length of X86CPU.zen_addresses: an instruction has a load slot and a store slot. */
#define ZEN_BLOCK_INSNS 64
#define ZEN_LONGEST_INSN 15

enum zen_insn_flag {
	ZEN_LOAD = 1 << 0,
	ZEN_STORE = 1 << 1,
	ZEN_LOCKED = 1 << 2,
	ZEN_PREFETCH = 1 << 3,
	ZEN_STREAMING = 1 << 4,
	ZEN_EVICT = 1 << 5,
	ZEN_BRANCH = 1 << 6,
	ZEN_CONDITIONAL = 1 << 7,
	ZEN_INDIRECT = 1 << 8,
	ZEN_CALL = 1 << 9,
	ZEN_RETURN = 1 << 10,
	ZEN_MICROCODE = 1 << 11,
	ZEN_HALT = 1 << 12,
	ZEN_FOR_WRITING = 1 << 13, /* kinds of prefetch */
	ZEN_NON_TEMPORAL = 1 << 14,
};

/* An instruction's part in fusion, where two neighbours become one op. */
enum zen_pairing {
	ZEN_SINGLE,
	ZEN_COMPARE, /* fuses with a ZEN_JUMP_IF after it */
	ZEN_JUMP_IF,
	ZEN_MOVE, /* between registers; fuses with a ZEN_ARITHMETIC on its result */
	ZEN_ARITHMETIC,
	ZEN_FUSED, /* stands for both. The second's entry follows, with a length of 0 */
};

struct zen_insn {
	uint16_t flags;
	uint8_t length;
	uint8_t extra_cycles;
	uint8_t load_bytes;
	uint8_t store_bytes;
	uint8_t pairing;
	/* The plain instructions that start here: see zen_block_find_runs(). */
	uint8_t run, run_ops, run_bytes;
	/* A bit for each general register. Vector registers and flags are not followed. */
	uint16_t reads, writes, address_reads;
	/* For the floating-point unit's: the tallies that get one op, and @flops; otherwise 0. */
	uint8_t width_event, flop_event;
	uint16_t flops;
};

/* It holds no address, for QEMU may run one translation at several. */
struct zen_block {
	uint8_t count;
	uint8_t mmu_index;
	bool halts;
	bool fused;    /* some instruction is ZEN_FUSED */
	bool floating; /* some instruction has a width_event */
	struct zen_insn insns[ZEN_BLOCK_INSNS];
};

/* Whether new translations call the model. */
extern bool zen_watching;

/* Where translated code finds the busy flag and the tally of instructions, from X86CPU.zen. */
extern const size_t zen_busy_offset, zen_instructions_offset;

/* Adds what the opcode tells to @insn. Returns the offset of the byte after the opcode. */
int zen_insn_classify(struct zen_insn *insn, const uint8_t bytes[static ZEN_LONGEST_INSN + 4]);

void zen_block_fuse(struct zen_block *block);
void zen_block_find_runs(struct zen_block *block, uint64_t end);

/* Returns a copy that is never freed, shared by all equal blocks. */
const struct zen_block *zen_block_intern(const struct zen_block *block);

#endif
