// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/util.h"
#include "symbols/types/code.h"

#define FUNCTION_BYTES_MAX (512U << 10)
#define TABLE_ENTRIES_MAX 4096

struct reading {
	struct object *object;
	GArray *entries;
	GArray *tables; /* of uint64_t: addresses that the code takes, any of which may be a table's
			 */
	size_t bytes;
};

static int compare_addresses(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct code_entry *)left)->address,
			    ((const struct code_entry *)right)->address);
}

size_t code_count_before(const struct disassembly *code, uint64_t address)
{
	struct code_entry key = { .address = address - 1 };

	return address ? zibs_count_up_to(&key, code->entries, code->count, sizeof(key),
					  compare_addresses) :
			 0;
}

size_t code_find(const struct disassembly *code, uint64_t address)
{
	size_t index = code_count_before(code, address);

	return index < code->count && code->entries[index].address == address ? index :
										NO_INSTRUCTION;
}

void code_decode(const struct disassembly *code, size_t index, struct instruction *instruction)
{
	const struct code_entry *entry = &code->entries[index];

	instruction_decode(instruction, entry->bytes, entry->length, entry->address);
}

static void note_table(struct reading *reading, const struct instruction *instruction)
{
	const ZydisDecodedOperandMem *source = &instruction->operands[1].mem;
	const struct memory_operand *memory = &instruction->memory;
	uint64_t address = memory->displacement;

	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA &&
	    source->base == ZYDIS_REGISTER_RIP)
		address = instruction->address + instruction->length + source->disp.value;
	else if (!instruction->memory_count || memory->base != NO_REGISTER ||
		 memory->index == NO_REGISTER)
		return;
	g_array_append_val(reading->tables, address);
}

static void add_instruction(struct reading *reading, const struct instruction *instruction,
			    const uint8_t *bytes)
{
	ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
	bool jumps = instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
	struct code_entry entry = {
		.address = instruction->address,
		.target = jumps ? instruction->target : 0,
		.callee = instruction->flow == FLOW_CALL ? instruction->target : 0,
		.flow = instruction->flow,
		.length = instruction->length,
		.falls_through = instruction->flow != FLOW_JUMP &&
				 instruction->flow != FLOW_RETURN && mnemonic != ZYDIS_MNEMONIC_UD2,
		.computed_jump = instruction->flow == FLOW_JUMP && !instruction->target,
		.padding = mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3,
	};

	memcpy(entry.bytes, bytes, entry.length);
	g_array_append_val(reading->entries, entry);
	note_table(reading, instruction);
}

static bool add_range(struct reading *reading, uint64_t start, uint64_t size)
{
	g_autofree uint8_t *bytes = NULL;
	struct instruction instruction;
	uint64_t offset;

	if (size > FUNCTION_BYTES_MAX - reading->bytes)
		return false;
	reading->bytes += size;
	bytes = g_malloc(size);
	if (!object_offset(reading->object, start, &offset) ||
	    object_read(reading->object, offset, bytes, size) != size)
		return false;
	for (size_t at = 0; at < size; at += instruction.length) {
		if (!instruction_decode(&instruction, bytes + at, size - at, start + at))
			return false;
		add_instruction(reading, &instruction, bytes + at);
	}
	/* It ends in a call that does not return, if in no jump. */
	if (size)
		g_array_index(reading->entries, struct code_entry, reading->entries->len - 1)
			.falls_through = false;
	return true;
}

/*
 * A table holds addresses, or offsets from itself. It is taken to go on while it leads to this
 * function's instructions: a way too many only makes less known.
 */
static void mark_table(struct disassembly *code, struct object *object, uint64_t table,
		       bool relative)
{
	size_t size = relative ? sizeof(int32_t) : sizeof(uint64_t), index;
	uint64_t offset, entry = 0;

	if (!object_offset(object, table, &offset))
		return;
	for (size_t i = 0; i < TABLE_ENTRIES_MAX; i++) {
		if (object_read(object, offset + i * size, &entry, size) != size)
			return;
		index = code_find(code, relative ? table + (int32_t)entry : entry);
		if (index == NO_INSTRUCTION)
			return;
		code->entries[index].in_table = true;
	}
}

/* Moves the instructions into @code, and marks those that jumps lead to. */
static void finish_reading(struct disassembly *code, const struct reading *reading)
{
	bool computes = false;

	g_array_sort(reading->entries, compare_addresses);
	code->entries = g_array_steal(reading->entries, &code->count);
	for (size_t i = 0; i < code->count; i++) {
		size_t target = code_find(code, code->entries[i].target);

		if (target != NO_INSTRUCTION)
			code->entries[target].jumped_to = true;
		computes |= code->entries[i].computed_jump;
	}
	for (size_t i = 0; computes && i < reading->tables->len; i++) {
		uint64_t address = g_array_index(reading->tables, uint64_t, i);
		size_t label = code_find(code, address);

		if (label != NO_INSTRUCTION)
			code->entries[label].in_table = true;
		mark_table(code, reading->object, address, true);
		mark_table(code, reading->object, address, false);
	}
}

bool code_read(struct disassembly *code, struct object *object, Dwarf_Die *function)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct code_entry));
	g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct reading reading = { object, entries, tables, 0 };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		if (!add_range(&reading, start, end - start))
			return false;
	}
	finish_reading(code, &reading);
	return true;
}

bool code_read_range(struct disassembly *code, struct object *object, uint64_t address,
		     uint64_t size)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct code_entry));
	g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct reading reading = { object, entries, tables, 0 };

	if (!add_range(&reading, address, size))
		return false;
	finish_reading(code, &reading);
	return true;
}

void code_release(struct disassembly *code)
{
	g_free(code->entries);
}
