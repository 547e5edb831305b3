/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An index of the function names that a recording stores, by binary and offset. */
#ifndef ZIBS_STORED_SYMBOLS_H
#define ZIBS_STORED_SYMBOLS_H

#include "lib/file/reader.h"

struct zibs_symbols;

/* Return: 0, -ENOMEM or -EBADMSG. Destroy it after a failure too. It borrows from @reader. */
int zibs_symbols_create(const struct zibs_reader *reader, struct zibs_symbols **ret);
void zibs_symbols_destroy(struct zibs_symbols *symbols);
/* Return: the name of the innermost function at @location, and its @start; or NULL. */
const char *zibs_symbols_find(const struct zibs_symbols *symbols,
			      const struct zibs_location *location, uint64_t *start);

#endif
