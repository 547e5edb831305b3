/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One binary's functions: gathered in any order, sorted once, then bisected by any thread. */
#ifndef ZIBS_SYMTAB_H
#define ZIBS_SYMTAB_H

#include "symbols/symbols.h"

struct symbol {
	const char
		*name; /* NULL for a mere boundary, which ends the symbol without size before it */
	uint64_t start;
	uint64_t size;
	uint64_t limit; /* without a size it reaches to the next symbol, but never past this */
	bool local;
	bool obsolete; /* a version that new programs cannot link to */
};

struct symtab;

struct symtab *symtab_create(void);
void symtab_destroy(struct symtab *table);

/* A terminated copy of @length bytes that lives as long as the table. */
char *symtab_keep(struct symtab *table, const char *text, size_t length);
/* The symbol's name must live as long as the table. */
void symtab_add(struct symtab *table, const struct symbol *symbol);
/* Ends the adding: picks one name for each address and gives every function a size. */
void symtab_sort(struct symtab *table);

/* The innermost function that covers @offset, or NULL. @table may be NULL. */
const struct function *symtab_find(const struct symtab *table, uint64_t offset);
/* In order of start; NULL past the last. */
const struct function *symtab_at(const struct symtab *table, size_t index);
/* The one after @function, which is one of the table's; or NULL. */
const struct function *symtab_next(const struct symtab *table, const struct function *function);

#endif
