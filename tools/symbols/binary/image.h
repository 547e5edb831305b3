/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the ELF files behind a recorded binary, and accepts no other build of it. */
#ifndef ZIBS_IMAGE_H
#define ZIBS_IMAGE_H

#include <gelf.h>
#include <glib.h>

#include "lib/util.h"
#include "symbols/binary/search.h"

/* An open ELF file. It belongs to one thread. All zeros is a closed one. */
struct image {
	Elf *elf;
	int fd;
	struct stat status;
	void *memory;	     /* in place of a file; status.st_size is its size */
	char *path;	     /* under its root */
	GPtrArray *sections; /* of debug info, once sections.h has taken them over */
};

struct build_id {
	const void *bytes;
	size_t size;
};

static inline uint64_t mtime_ns(const struct stat *status)
{
	return status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec;
}

/* In hex; for g_free(). */
char *build_id_text(struct build_id id);
/* Its size is 0 if there is none. */
struct build_id image_build_id(struct image *image);

/* For a file, "[vdso]" or "[kernel]" (a vmlinux). @err's cause reads on from the binary's name. */
int image_open(struct image *image, const struct search *search, const struct zibs_binary *binary,
	       struct zibs_error *err);
/* The separate debug file of the open image @of. Return: whether there is one. */
bool image_open_debug(struct image *image, const struct search *search,
		      const struct zibs_binary *binary, struct image *of);
/*
 * The file that dwz moved a part of @of's debug info to, by @of's @link to it. @id is its build id,
 * or the checksum in its .debug_sup.
 */
bool image_open_shared(struct image *image, const struct search *search, const struct image *of,
		       const char *link, struct build_id id);
/* PATH.dwp, beside @of or where @binary was. A unit's id vouches for the unit. */
bool image_open_package(struct image *image, const struct search *search,
			const struct zibs_binary *binary, const struct image *of);
/* Return: how many bytes were there. Any thread may call it. */
size_t image_read(const struct image *image, uint64_t offset, void *bytes, size_t size);
/* Whether the file was written to since it was opened, which spoils all that was read from it. */
bool image_changed(const struct image *image);
void image_close(struct image *image);

bool has_dwarf(Elf *elf);
/* The first section of that type or name, or NULL. */
Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);
Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* NULL unless the section has bytes in the file. @section may be NULL. */
const Elf_Data *section_bytes(Elf_Scn *section);

#endif
