// SPDX-License-Identifier: LGPL-2.1-or-later
/* The formats are those of DWARF 5, section 6.4, and of the LSB's chapter "Exception Frames". */
#include <dlfcn.h>
#include <dwarf.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/heap/cfi.h"

#define DWARF_RBP 6
#define DWARF_RSP 7
#define DWARF_RETURN_ADDRESS 16
#define REMEMBERED_MAX 4
#define OPERAND_MASK 0x3f

/* glibc 2.35's, which takes no lock. We may be built for an older one, and yet run on a newer. */
struct found_object {
	uint64_t flags;
	uintptr_t start, end;
	void *link_map;
	const uint8_t *eh_frame_hdr;
	uint64_t reserved[7];
};

int find_object(uintptr_t address, struct found_object *found) __asm__("_dl_find_object")
	__attribute__((weak));

/* On entry, the object's start is the address that is sought. */
static int check_object(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *arg)
{
	struct loaded_object *result = arg, object = { .start = UINTPTR_MAX };

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_EH_FRAME)
			object.eh_frame_hdr = (const uint8_t *)start; /* NOLINT(performance-*) */
		if (segment->p_type != PT_LOAD)
			continue;
		object.start = MIN(object.start, start);
		object.end = MAX(object.end, start + segment->p_memsz);
	}
	if (!loaded_object_holds(&object, result->start))
		return 0;
	*result = object;
	return 1;
}

/* A fork may have copied the loader's lock while another thread held it. */
static bool was_forked(void)
{
	static pid_t first_pid;

	first_pid = first_pid ?: getpid();
	return getpid() != first_pid;
}

struct loaded_object loaded_object_at(uintptr_t address)
{
	struct loaded_object object = { .start = address }, none = { 0 };
	struct found_object found;

	if (!find_object)
		return !was_forked() && dl_iterate_phdr(check_object, &object) ? object : none;
	if (find_object(address, &found))
		return none;
	return (struct loaded_object){ found.start, found.end, found.eh_frame_hdr };
}

static uint64_t take(const uint8_t **at, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, *at, size);
	*at += size;
	return value;
}

static int64_t take_leb128(const uint8_t **at, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned int shift = 0;

	do {
		byte = take(at, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 63);
	return (int64_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

static size_t pointer_bytes(uint8_t encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

/* Return: the description of the last function that starts by @address, or NULL. */
static const uint8_t *find_fde(const uint8_t *hdr, uintptr_t address, uintptr_t *start)
{
	/* The version and encodings that every linker writes. */
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const struct {
		uint8_t head[sizeof(usual)];
		int32_t eh_frame;
		uint32_t count;
		struct {
			int32_t start, fde;
		} entries[];
	} *table = (const void *)hdr;
	size_t low = 0;

	if (!hdr || memcmp(table->head, usual, sizeof(usual)) != 0)
		return NULL;
	for (size_t high = table->count; low < high;) {
		size_t middle = (low + high) / 2;

		if ((uintptr_t)hdr + table->entries[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*start = (uintptr_t)hdr + table->entries[low - 1].start;
	return hdr + table->entries[low - 1].fde;
}

/* What the instructions say of one register. */
struct saved {
	enum {
		SAVED_NOT,
		SAVED_AT_OFFSET,
		SAVED_UNDEFINED,
		SAVED_OTHERWISE
	} how;
	int64_t offset;
};

struct row {
	int64_t cfa_register; /* -1 for an expression */
	int64_t cfa_offset;
	struct saved rbp, return_address;
};

struct program {
	const uint8_t *at, *end;
	uintptr_t location;
	int64_t code_factor, data_factor;
	size_t pointer_bytes;
	struct row row, initial, remembered[REMEMBERED_MAX];
	size_t remembered_count;
};

static int64_t unsigned_operand(struct program *program)
{
	return take_leb128(&program->at, false);
}

static int64_t factored_operand(struct program *program, bool is_signed)
{
	return take_leb128(&program->at, is_signed) * program->data_factor;
}

static void skip_block(struct program *program)
{
	int64_t size = unsigned_operand(program);

	program->at += size;
}

/* Leaves @program at the initial instructions. Return: false for a signal's frame, or an oddity. */
static bool read_cie(struct program *program, const uint8_t *cie)
{
	const char *augmentation = (const char *)cie + 9; /* past its length, id and version */
	const uint8_t *data;

	if (*augmentation != 'z')
		return false;
	program->end = cie + 4 + take(&(const uint8_t *){ cie }, 4);
	program->at = (const uint8_t *)strchr(augmentation, '\0') + 1;
	program->code_factor = unsigned_operand(program);
	program->data_factor = take_leb128(&program->at, true);
	if (unsigned_operand(program) != DWARF_RETURN_ADDRESS)
		return false;
	data = program->at + 1;
	skip_block(program);
	program->pointer_bytes = sizeof(void *);
	while (*++augmentation) {
		uint8_t encoding = *data++;

		if (*augmentation == 'R')
			program->pointer_bytes = pointer_bytes(encoding);
		else if (*augmentation == 'P')
			data += pointer_bytes(encoding);
		else if (*augmentation != 'L')
			return false;
	}
	return true;
}

static void set_register(struct program *program, int64_t number, struct saved saved)
{
	if (number == DWARF_RBP)
		program->row.rbp = saved;
	else if (number == DWARF_RETURN_ADDRESS)
		program->row.return_address = saved;
}

/* Return: false if @opcode is not about a saved register. */
static bool change_register(struct program *program, uint8_t opcode, int64_t number)
{
	struct saved saved = { SAVED_OTHERWISE };

	switch (opcode) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		saved.how = SAVED_AT_OFFSET;
		saved.offset = factored_operand(program, opcode == DW_CFA_offset_extended_sf);
		break;
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		saved = number == DWARF_RBP ? program->initial.rbp :
					      program->initial.return_address;
		break;
	case DW_CFA_undefined:
		saved.how = SAVED_UNDEFINED;
		break;
	case DW_CFA_same_value:
		saved.how = SAVED_NOT;
		break;
	case DW_CFA_register:
		unsigned_operand(program);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		skip_block(program);
		break;
	default:
		return false;
	}
	set_register(program, number, saved);
	return true;
}

/* Return: false for an instruction that compilers do not write. */
static bool run_instruction(struct program *program)
{
	uint8_t opcode = *program->at++, operand = opcode & OPERAND_MASK;
	struct row *row = &program->row;

	/* Three opcodes hold their first operand in their own low bits. */
	switch (opcode == operand ? opcode : opcode - operand) {
	case DW_CFA_offset:
	case DW_CFA_restore:
		return change_register(program, opcode - operand, operand);
	case DW_CFA_advance_loc:
		program->location += operand * program->code_factor;
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		program->location += take(&program->at, 1U << (opcode - DW_CFA_advance_loc1)) *
				     program->code_factor;
		return true;
	case DW_CFA_def_cfa:
		row->cfa_register = unsigned_operand(program);
		row->cfa_offset = unsigned_operand(program);
		return true;
	case DW_CFA_def_cfa_register:
		row->cfa_register = unsigned_operand(program);
		return true;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = unsigned_operand(program);
		return true;
	case DW_CFA_def_cfa_expression:
		row->cfa_register = -1;
		skip_block(program);
		return true;
	case DW_CFA_remember_state:
		if (program->remembered_count == REMEMBERED_MAX)
			return false;
		program->remembered[program->remembered_count++] = *row;
		return true;
	case DW_CFA_restore_state:
		if (!program->remembered_count)
			return false;
		*row = program->remembered[--program->remembered_count];
		return true;
	case DW_CFA_GNU_args_size:
		unsigned_operand(program);
		return true;
	case DW_CFA_nop:
		return true;
	default:
		return change_register(program, opcode, unsigned_operand(program));
	}
}

static bool run_up_to(struct program *program, uintptr_t return_address)
{
	while (program->at < program->end && program->location < return_address)
		if (!run_instruction(program))
			return false;
	return true;
}

static struct frame_rule rule_of(const struct row *row)
{
	struct frame_rule rule = { (int32_t)row->cfa_offset, (int16_t)row->rbp.offset };

	if (row->return_address.how == SAVED_UNDEFINED)
		return (struct frame_rule){ .base = FRAME_OUTERMOST };
	if (row->return_address.how != SAVED_AT_OFFSET || row->return_address.offset != -8 ||
	    row->rbp.how > SAVED_AT_OFFSET || rule.rbp_offset != row->rbp.offset ||
	    rule.cfa_offset != row->cfa_offset || rule.cfa_offset <= 0)
		return rule;
	if (row->cfa_register == DWARF_RSP)
		rule.base = FRAME_FROM_RSP;
	else if (row->cfa_register == DWARF_RBP && rule.rbp_offset)
		rule.base = FRAME_FROM_RBP;
	return rule;
}

struct frame_rule frame_rule_at(uintptr_t return_address)
{
	const struct frame_rule unknown = { .base = FRAME_UNKNOWN };
	struct program program = { 0 };
	const uint8_t *fde = find_fde(loaded_object_at(return_address).eh_frame_hdr,
				      return_address - 1, &program.location);
	const uint8_t *end, *cie;
	uint32_t length;

	length = fde ? take(&fde, 4) : UINT32_MAX;
	if (length == UINT32_MAX)
		return unknown;
	end = fde + length;
	cie = fde - take(&(const uint8_t *){ fde }, 4);
	if (!read_cie(&program, cie) || !run_up_to(&program, return_address))
		return unknown;
	program.initial = program.row;
	program.at = fde + 4 + program.pointer_bytes;
	program.end = end;
	/*
	 * A coroutine's first return address is made up, and is the start of some function. It must
	 * not pass for the end of the one before.
	 */
	if (return_address - program.location >= take(&program.at, program.pointer_bytes))
		return unknown;
	skip_block(&program);
	return run_up_to(&program, return_address) ? rule_of(&program.row) : unknown;
}
