/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where functions come from when a recording does not carry their names. Each source returns a
 * sorted table for the caller to destroy, or NULL with a cause that reads on from the binary's
 * name.
 */
#ifndef ZIBS_SYMBOL_SOURCES_H
#define ZIBS_SYMBOL_SOURCES_H

#include <string.h>

#include "symbols/binary/search.h"
#include "symbols/symtab.h"

struct symtab *elf_functions(const struct search *search, const struct zibs_binary *binary,
			     struct zibs_error *err);

#define UNNAMED_INFIX "+0x"

/* Every function in .eh_frame, named by @short_name and its address; NULL without the binary. */
struct symtab *elf_unnamed_functions(const struct search *search, const struct zibs_binary *binary,
				     const char *short_name);
/* For such a name, the length of "libfoo.so.1" in "libfoo.so.1+0x1a2b0"; for any other, 0. */
size_t unnamed_function_binary_length(const char *name);

#define JIT_PREFIX "[jit:"

static inline bool is_generated(const struct zibs_binary *binary)
{
	return !strncmp(binary->name, JIT_PREFIX, strlen(JIT_PREFIX));
}

#endif
