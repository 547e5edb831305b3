/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a place in a binary to its source. Any thread may ask, once for each distinct location.
 * Texts are interned, and come from untrusted files: they may hold any byte. Nothing is printed.
 */
#ifndef ZIBS_LINES_H
#define ZIBS_LINES_H

#include "symbols/symbols.h"

#define SOURCE_FRAMES_MAX 64

struct source_line {
	const char *path; /* NULL if unknown; relative if the build hid its directory */
	uint32_t number;
};

static inline bool source_line_equal(const struct source_line *a, const struct source_line *b)
{
	return a->path == b->path && a->number == b->number;
}

struct source_frame {
	const char *inlined; /* the function, demangled; NULL for the one that has the symbol */
	struct source_line line;
	/* The rest is how a compiler knows this place. It is NULL or 0 without debug info. */
	const char *linkage_name; /* not interned: it lives as long as the symbolizer */
	uint32_t first_line;	  /* of the function */
	uint32_t discriminator;	  /* tells the blocks of one line apart */
};

/* The innermost line. For a return address, ask about the byte before it. */
bool symbolizer_line(struct symbolizer *symbolizer, const struct zibs_location *location,
		     struct source_line *line);

/*
 * Innermost first: each inlined function with the line reached in it, and last the function that
 * symbolizer_function() gives. Return: how many; at least 1, also without debug info.
 */
size_t symbolizer_frames(struct symbolizer *symbolizer, const struct zibs_location *location,
			 struct source_frame frames[SOURCE_FRAMES_MAX]);

/* The one exception: if the binary has no lines at all, it tells the user why, once. */
void symbolizer_warn_if_no_lines(struct symbolizer *symbolizer, uint32_t binary);

/* As "file.c:123", or NULL if unknown. Files of one name in two directories give two pointers. */
const char *source_line_text(const struct source_line *line);

#endif
