/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a place in a binary to its function. The names that a recording carries come first; then
 * binaries are read, each on first use and only if it is the very one that ran. One that cannot
 * be used gets one warning. Any number of threads may share a symbolizer, and all that it returns
 * lives as long as it does.
 */
#ifndef ZIBS_SYMBOLS_H
#define ZIBS_SYMBOLS_H

#include "lib/file/reader.h"

/* Its address is its identity: two static functions of one name are two of these. */
struct function {
	uint64_t start; /* counted like the offset of a struct zibs_location */
	uint64_t size;
	const char *linkage_name; /* mangled */
};

struct symbolizer;

/* @symfs is NULL, or a directory to search first. @reader must outlive the symbolizer. */
int symbolizer_create(const struct zibs_reader *reader, const char *symfs, struct symbolizer **ret,
		      struct zibs_error *err);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* NULL if neither a symbol nor the unwind table covers it. It bisects: ask once for each place. */
const struct function *symbolizer_function(struct symbolizer *symbolizer,
					   const struct zibs_location *location);
/* Demangled on first use; equal linkage names give one pointer. It may hold any byte. */
const char *symbolizer_function_name(struct symbolizer *symbolizer,
				     const struct function *function);
/* Such as "libc.so.6", "[kernel]" or "[ext4]". Two binaries may have the same. */
const char *symbolizer_binary_name(const struct symbolizer *symbolizer, uint32_t binary);

#endif
