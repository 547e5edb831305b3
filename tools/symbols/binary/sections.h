/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The .debug_ sections of an ELF file, read and decompressed only as far as they are needed.
 *
 * libelf would read each whole as soon as libdw opens the file, which takes seconds for a large
 * program. Instead each section gets address space of its full size, which libelf then takes for
 * its contents. That space costs no memory and reads as zeros until section_load() fills a part.
 * All functions take NULL for a section that the file lacks.
 */
#ifndef ZIBS_SECTIONS_H
#define ZIBS_SECTIONS_H

#include "lib/bytes.h"
#include "symbols/binary/image.h"

struct section {
	uint8_t *bytes; /* followed by a zero, so that every string ends */
	size_t size;
	Elf_Scn *elf;
	/* The rest is private. */
	const struct image *image;
	const char *name;
	uint32_t compression; /* an ELFCOMPRESS_ number, or 0 */
	uint64_t file_offset, file_size;
	bool *loaded; /* by page */
	bool whole;
	bool damaged;
	struct inflater *inflater;
};

/*
 * By what follows ".debug_" or ".zdebug_". The first call takes all such sections over from libelf,
 * so it must precede dwarf_begin_elf(), and @image must not be moved after it.
 */
struct section *sections_find(struct image *image, const char *name);
/* Whether a part that was needed could not be read. */
bool sections_are_damaged(const struct image *image);

/* Return: those bytes, as far as the section has them; none if it is damaged. */
struct zibs_bytes section_load(struct section *section, uint64_t offset, uint64_t size);
struct zibs_bytes section_read_all(struct section *section);
/* Return: the string that starts there, or NULL. */
const char *section_load_string(struct section *section, uint64_t offset);

#define NO_SECTION_OFFSET UINT64_MAX

/* Return: how far into @section that byte lies, or NO_SECTION_OFFSET. */
static inline uint64_t section_offset_of(const struct section *section, const void *byte)
{
	uint64_t offset = section ? (uintptr_t)byte - (uintptr_t)section->bytes : 0;

	return section && offset < section->size ? offset : NO_SECTION_OFFSET;
}

/* Gives it a copy of @bytes as its contents. */
bool section_replace(struct section *section, const void *bytes, size_t size);
/* Makes libelf and libdw see @bytes, which stay the caller's, in place of the section's own. */
void section_lend(struct section *section, void *bytes, size_t size);

#endif
