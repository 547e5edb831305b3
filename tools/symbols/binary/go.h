/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table by which Go's runtime, from 1.18 on, knows its own functions, lines and frames.
 * Stripping leaves it in. Addresses are the linker's; texts live as long as the Elf.
 */
#ifndef ZIBS_GO_H
#define ZIBS_GO_H

#include <gelf.h>
#include <stdbool.h>

struct go_header {
	uint32_t magic;
	uint16_t padding;
	uint8_t instruction_bytes;
	uint8_t pointer_bytes;
	uint64_t function_count;
	uint64_t file_count;
	uint64_t text; /* the address that functions count from */
	/* Where the parts of the table start. */
	uint64_t names, units, files, programs, functions;
};

/* All zeros is one without functions. */
struct go_table {
	const char *bytes;
	size_t size;
	struct go_header header;
};

struct go_function {
	const char *name; /* NULL if the table is damaged */
	uint64_t address;
	uint64_t size;
};

struct go_frame {
	uint32_t bytes; /* between the stack pointer and the return address */
	bool outermost;
	bool switches_stacks;
};

/* Where there are no sections to go by. Return: the start of a table among @bytes, or NULL. */
const void *go_table_find(const void *bytes, size_t size);
struct go_table go_table_read(Elf *elf);
/* @index is below the header's function_count. */
struct go_function go_function_at(const struct go_table *table, size_t index);
/* Return: the file of the innermost line, or NULL. */
const char *go_line_at(const struct go_table *table, uint64_t address, uint32_t *number);
/* Return: whether the table knows it. */
bool go_frame_at(const struct go_table *table, uint64_t address, struct go_frame *frame);

#endif
