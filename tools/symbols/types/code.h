/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's instructions, and the ways between them. It needs the object's lock. */
#ifndef ZIBS_CODE_H
#define ZIBS_CODE_H

#include "symbols/binary/instruction.h"

#define NO_INSTRUCTION SIZE_MAX

/* Decoded instructions are large, so these keep the bytes. */
struct code_entry {
	uint64_t address;
	uint64_t target; /* of a direct jump */
	uint64_t callee; /* of a direct call */
	enum instruction_flow flow;
	uint8_t bytes[INSTRUCTION_BYTES_MAX];
	uint8_t length;
	bool falls_through;
	bool computed_jump;
	bool padding;
	bool jumped_to;
	bool in_table; /* a computed jump may come here */
};

struct disassembly {
	struct code_entry *entries; /* by address */
	size_t count;
};

/* Return: false, with nothing to release, if it is too large or not all instructions. */
bool code_read(struct disassembly *code, struct object *object, Dwarf_Die *function);
/* The same for a function that is known by its symbol. */
bool code_read_range(struct disassembly *code, struct object *object, uint64_t address,
		     uint64_t size);
void code_release(struct disassembly *code);

/* How many instructions start before @address. */
size_t code_count_before(const struct disassembly *code, uint64_t address);
/* Return: the index of the one that starts there, or NO_INSTRUCTION. */
size_t code_find(const struct disassembly *code, uint64_t address);
void code_decode(const struct disassembly *code, size_t index, struct instruction *instruction);

/* Whether both operands are one register, as in the xor that clears it. */
static inline bool instruction_is_with_itself(const struct instruction *instruction)
{
	return instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       instruction->operands[0].reg.value == instruction->operands[1].reg.value;
}

#endif
