/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the user wants binaries and sources looked for, beside their own paths and --symfs. */
#ifndef ZIBS_LOOKUP_H
#define ZIBS_LOOKUP_H

#include "symbols/symbols.h"

#define LOOKUP_SOURCES_MAX 32

/* Sources whose paths start with @from are under @to. Without @from, any may be anywhere there. */
struct source_rule {
	const char *from;
	const char *to;
};

struct lookup {
	struct bundle *bundle; /* the archive that the recording came in, or NULL */
	bool debuginfod;
	struct source_rule sources[LOOKUP_SOURCES_MAX];
	size_t source_count;
};

/* Before any other use of the symbolizer, which its bundle must outlive. */
void symbolizer_look_in(struct symbolizer *symbolizer, const struct lookup *lookup);

#endif
