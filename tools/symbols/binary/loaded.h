/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A 64-bit ELF binary as it lies in a process's memory. A packer leaves the only copy of it there.
 * It has no section headers, but its program headers lead to all that the program itself needs at
 * run time: its dynamic symbols, unwind table and build id, and Go's table. The bytes are
 * untrusted.
 */
#ifndef ZIBS_LOADED_H
#define ZIBS_LOADED_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define LOADED_SEGMENTS_MAX 64

struct loaded {
	int memory;    /* the caller's descriptor of /proc/PID/mem */
	uint64_t bias; /* add it to one of the linker's addresses to get the process's */
	Elf64_Ehdr header;
	Elf64_Phdr segments[LOADED_SEGMENTS_MAX];
};

#define for_each_segment(segment, loaded)                      \
	for (const Elf64_Phdr *(segment) = (loaded)->segments; \
	     (segment) < (loaded)->segments + (loaded)->header.e_phnum; (segment)++)

static inline bool segment_is_text(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

/* Return: whether its headers are at @address. With a file and 0, it reads the file's headers. */
bool loaded_read(struct loaded *loaded, int memory, uint64_t address);
/* Whether its loader has filled in all the segments. */
bool loaded_is_complete(const struct loaded *loaded);
/* Return: the descriptor of a nameless ELF file with its segments and sections, or -errno. */
int loaded_rebuild(const struct loaded *loaded, uint64_t max_bytes);

#endif
