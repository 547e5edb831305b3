/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One x86-64 instruction, decoded by Zydis. These functions keep no state. */
#ifndef ZIBS_INSTRUCTION_H
#define ZIBS_INSTRUCTION_H

#include <Zydis/Zydis.h>

#include "symbols/binary/object.h"

#define INSTRUCTION_BYTES_MAX ZYDIS_MAX_INSTRUCTION_LENGTH
#define INSTRUCTION_TEXT_MAX 160
#define NO_REGISTER (-1)

enum instruction_flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* conditional */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

/* Registers go by DWARF's numbers: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15. */
struct memory_operand {
	int base;  /* or NO_REGISTER */
	int index; /* or NO_REGISTER, also where it is a vector */
	uint8_t scale;
	uint16_t bytes;
	int64_t displacement; /* if rip_relative, the link address that it comes to */
	bool rip_relative;
	bool segment; /* through fs or gs: thread-local or per-CPU */
	bool reads, writes;
};

struct instruction {
	uint64_t address;
	uint8_t length;
	enum instruction_flow flow;
	uint64_t target;  /* of a direct branch, jump or call; else 0 */
	uint16_t written; /* bit n: it may change some of register n */
	/* How many operands access memory, unwritten ones too, as push has. lea has none. */
	uint8_t memory_count;
	struct memory_operand memory; /* the first of them */
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Return: whether @bytes, linked at @address, start with an instruction. */
bool instruction_decode(struct instruction *instruction, const void *bytes, size_t size,
			uint64_t address);
/* The same for the code at a location's @offset. */
bool instruction_at(struct instruction *instruction, const struct object *object, uint64_t offset);

/* In AT&T's syntax, as objdump and perf have it, or in Intel's. */
void instruction_format(const struct instruction *instruction, bool intel,
			char text[INSTRUCTION_TEXT_MAX]);

/* DWARF's number for a general register of any width, or NO_REGISTER. */
int register_number(ZydisRegister name);

#endif
