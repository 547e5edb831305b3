/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the original of code in anonymous memory: a file that has the very same bytes, or else, if
 * the memory holds a whole ELF binary, a file that is rebuilt from that.
 */
#ifndef ZIBS_ORIGINAL_H
#define ZIBS_ORIGINAL_H

#include "lib/recording.h"
#include "symbols/binary/inspection.h"

/* What one finder has rebuilt, since a packed program may run many times. */
struct originals {
	GHashTable *rebuilt; /* by the hash of its name and text: a descriptor plus one */
	uint64_t rebuilt_bytes;
	bool may_search; /* through whole files, which takes milliseconds */
};

struct original {
	struct zibs_sideband map; /* the part that is a copy, as a mapping of the file */
	int fd;			  /* of that file, for the caller to close */
};

void originals_init(struct originals *originals);
void originals_release(struct originals *originals);

/*
 * @map is an anonymous mapping of @process. The name in @found is interned.
 *
 * Return: 0, -EAGAIN if the code has yet to be put there, or -ENOENT.
 */
int original_find(struct originals *originals, struct inspection *process,
		  const struct zibs_sideband *map, struct original *found);
/* A hash of some pages of that code, which tells when it is overwritten; 0 if it has gone. */
uint64_t code_digest(int memory, uint64_t start, uint64_t size);

#endif
