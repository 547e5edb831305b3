/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The DWARF of one ELF file, opened with libdw but loaded a unit at a time (see sections.h).
 *
 * libdw must never be led to a part that is not loaded. So units come only from here, and
 * references and strings are followed only through die.h. The caller holds the object's lock.
 */
#ifndef ZIBS_DWARF_FILE_H
#define ZIBS_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "symbols/binary/sections.h"

/* In place of a length, it says that the length and all offsets have 64 bits. */
#define DWARF64_MARK UINT32_MAX

struct dwarf_file {
	struct image *image;
	Dwarf *dwarf;
	/* Linkers put the code that they dropped below this: at 0 or 1, plus its offset in gold. */
	uint64_t first_code_address;
	struct dwarf_file *shared; /* what dwz moved out, or NULL */
	struct section *info, *strings, *line_strings;
	GPtrArray *units; /* of struct unit: those that were listed so far, in the file's order */
	Dwarf_CU *last_listed;
	uint64_t listed_bytes; /* of .debug_info */
	bool all_listed;
};

struct unit {
	Dwarf_Die die;	     /* it can be read at once, its children only after dwarf_file_load() */
	Dwarf_Die contents;  /* for split.h */
	uint64_t start, end; /* in .debug_info */
	uint8_t type;	     /* a DW_UT_ number */
	bool loaded;
};

/* @image must outlive the result. NULL, with a cause as image_open() gives, if it is unreadable. */
struct dwarf_file *dwarf_file_open(struct image *image, struct zibs_error *err);
void dwarf_file_close(struct dwarf_file *file);
/* NULL for the units of .dwo files, which libdw reads whole by itself. */
struct dwarf_file *dwarf_file_of(Dwarf_CU *unit);

/* NULL past the last. In a compressed file, reaching a unit means decompressing all before it. */
struct unit *dwarf_file_unit(struct dwarf_file *file, size_t index);
/* The unit that holds that offset of .debug_info, or NULL. */
struct unit *dwarf_file_unit_at(struct dwarf_file *file, uint64_t offset);
void dwarf_file_load(struct dwarf_file *file, struct unit *unit);

/* The rules for unwinding in its .debug_frame, or NULL. @file may be NULL. */
Dwarf_CFI *dwarf_file_frames(struct dwarf_file *file);

#endif
