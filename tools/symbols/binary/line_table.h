/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads DWARF's line tables, which lead from an address to a file and line.
 *
 * libdw reaches a table only through its unit, and so needs .debug_info, which is ten times as
 * large. Here .debug_line is read alone, up to the first table that covers the address. Rows are
 * kept only for the runs of code that were asked about. The caller holds the object's lock.
 */
#ifndef ZIBS_LINE_TABLE_H
#define ZIBS_LINE_TABLE_H

#include "symbols/binary/dwarf_file.h"

struct line_index;
struct line_table;

struct line_row {
	uint64_t address;
	uint32_t file;
	uint32_t number; /* 0 for code that belongs to no one line */
	uint32_t discriminator;
};

/* A file's path is these, joined; each that is absolute makes those before it void. */
struct line_file {
	const char *build_directory; /* NULL before DWARF 5, where only the unit has it */
	const char *directory;	     /* or NULL */
	const char *name;
	const char *path; /* NULL, for the caller to keep the result in */
};

struct line_index *line_index_create(struct dwarf_file *file);
void line_index_destroy(struct line_index *index);

/* Return: the table that covers @address, or NULL. */
struct line_table *line_index_find(struct line_index *index, uint64_t address,
				   struct line_row *row);

/* What its unit has as DW_AT_stmt_list. */
uint64_t line_table_offset(const struct line_table *table);
/* By the number in a row, or in DW_AT_call_file. NULL if there is none. */
struct line_file *line_table_file(struct line_table *table, uint64_t number);

#endif
