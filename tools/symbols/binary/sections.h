/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sections that are packed in ways which some libelf or libdw that we run with cannot read. They
 * are unpacked in memory, where the open image then has them; its file is never written.
 */
#ifndef ZIBS_SECTIONS_H
#define ZIBS_SECTIONS_H

#include "lib/bytes.h"
#include "symbols/binary/image.h"

/* MiniDebugInfo: the ELF file in @of's .gnu_debugdata, with the symbols that .dynsym lacks. */
bool image_open_mini_debug(struct image *image, const struct image *of);

/* Before dwarf_begin_elf(). Return: 0, or -EBADMSG with a cause as image_open() gives. */
int sections_prepare_dwarf(struct image *image, struct zibs_error *err);

/* After that: a section's bytes, also if zlib packed them. NULL if there are none. */
Elf_Scn *sections_read(const struct image *image, const char *name, struct zibs_bytes *bytes);
/* Puts @bytes, which stay the caller's, in the place of the section's own. */
void section_set_bytes(Elf_Scn *section, void *bytes, size_t size);

/* What .debug_sup says, with which DWARF 5 ties a file to the one that dwz moved a part to. */
struct supplement {
	const char *path; /* empty in that file itself */
	struct build_id checksum;
};

/* After sections_prepare_dwarf(). Return: whether the image has that section. */
bool sections_read_supplement(const struct image *image, struct supplement *supplement);

#endif
