/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the user's own code from that of the system and the toolchain. Own code is what is not in
 * the kernel, in a system library, or from a folder such as /usr/include, rustc's library, cargo's
 * registry, or Go's root and module cache.
 */
#ifndef ZIBS_OWN_CODE_H
#define ZIBS_OWN_CODE_H

#include "symbols/lines/lines.h"

/* Texts are interned. All zeros means that there is none. */
struct own_frame {
	const char *symbol; /* demangled; the function may have been inlined */
	const char *line;   /* as source_line_text() gives it; NULL without debug info */
};

/*
 * The nearest frame of own code among @count locations and the calls inlined there. They are
 * innermost first; for a return address, give the byte before it. Any thread may ask, but it reads
 * debug info, so keep the answer.
 */
struct own_frame symbolizer_own_frame(struct symbolizer *symbolizer,
				      const struct zibs_location *locations, size_t count);

/* Whether the innermost line is own code. That needs only the line table, so it is far cheaper. */
bool symbolizer_line_is_own(struct symbolizer *symbolizer, const struct zibs_location *location);
bool is_system_binary(const struct zibs_binary *binary);
/* Whether a qualified name, of a function or a type, is one of a language's standard library. */
bool is_standard_name(const char *name);

#endif
