/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a 64-bit ELF file together in memory, so that libelf and libdw can read it as any other. */
#ifndef ZIBS_ELF_MAKER_H
#define ZIBS_ELF_MAKER_H

#include <elf.h>

#include "lib/bytes.h"

/* All zeros is an empty one. The caller writes to @file, and leaves room for the ELF header. */
struct elf_maker {
	struct zibs_buffer file, names, headers;
};

/* Describes a part of the file as a section. Return: the section's index. */
uint32_t elf_maker_add(struct elf_maker *maker, const char *name, Elf64_Shdr section);
/* Return: the descriptor of a nameless file that begins with @header, or -errno. */
int elf_maker_finish(struct elf_maker *maker, Elf64_Ehdr header);
void elf_maker_release(struct elf_maker *maker);

#endif
