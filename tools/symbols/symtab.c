// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "symbols/symtab.h"

struct entry {
	struct function function;  /* first, so that it leads to its entry */
	const struct entry *outer; /* the nearest earlier one that covers this one's start */
};

struct symtab {
	GStringChunk *names;
	GArray *symbols; /* until sorted */
	bool in_order;
	struct entry *entries;
	size_t count;
};

struct symtab *symtab_create(void)
{
	struct symtab *table = g_new0(struct symtab, 1);

	table->names = g_string_chunk_new(4096);
	table->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	table->in_order = true;
	return table;
}

void symtab_destroy(struct symtab *table)
{
	if (!table)
		return;
	g_string_chunk_free(table->names);
	g_clear_pointer(&table->symbols, g_array_unref);
	g_free(table->entries);
	g_free(table);
}

char *symtab_keep(struct symtab *table, const char *text, size_t length)
{
	return g_string_chunk_insert_len(table->names, text, (gssize)length);
}

void symtab_add(struct symtab *table, const struct symbol *symbol)
{
	GArray *symbols = table->symbols;
	struct symbol copy = *symbol;

	copy.size = MIN(copy.size, UINT64_MAX - copy.start);
	if (symbols->len &&
	    g_array_index(symbols, struct symbol, symbols->len - 1).start > copy.start)
		table->in_order = false;
	g_array_append_val(symbols, copy);
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Of two names for one address, the one that people write: "free", not "__libc_free" or "cfree". */
static bool is_better_known(const struct symbol *a, const struct symbol *b)
{
	if (!a->name || !b->name)
		return a->name;
	if (a->size != b->size)
		return a->size > b->size;
	if (a->obsolete != b->obsolete)
		return b->obsolete;
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return strspn(a->name, "_") < strspn(b->name, "_");
	if (a->local != b->local)
		return b->local;
	if (strlen(a->name) != strlen(b->name))
		return strlen(a->name) < strlen(b->name);
	return strcmp(a->name, b->name) < 0;
}

static const struct entry *innermost(const struct entry *entry, uint64_t offset)
{
	while (entry && offset - entry->function.start >= entry->function.size)
		entry = entry->outer;
	return entry;
}

static void append(struct symtab *table, const struct symbol *symbol, uint64_t next_start)
{
	const struct entry *last = table->count ? &table->entries[table->count - 1] : NULL;
	struct entry entry = {
		.function = { symbol->start, symbol->size, symbol->name },
		.outer = innermost(last, symbol->start),
	};

	if (!symbol->size) {
		uint64_t end = MIN(next_start, symbol->limit);

		/* Inside a function, it is only a label. */
		if (entry.outer || end <= symbol->start)
			return;
		entry.function.size = end - symbol->start;
	}
	table->entries[table->count++] = entry;
}

void symtab_sort(struct symtab *table)
{
	size_t count = table->symbols->len;
	const struct symbol *symbols;

	if (!table->in_order)
		g_array_sort(table->symbols, compare_starts);
	symbols = (const void *)table->symbols->data;
	table->entries = g_new(struct entry, count);
	for (size_t at = 0; at < count;) {
		const struct symbol *best = &symbols[at];

		for (at++; at < count && symbols[at].start == best->start; at++) {
			if (is_better_known(&symbols[at], best))
				best = &symbols[at];
		}
		if (best->name)
			append(table, best, at < count ? symbols[at].start : UINT64_MAX);
	}
	g_clear_pointer(&table->symbols, g_array_unref);
}

const struct function *symtab_find(const struct symtab *table, uint64_t offset)
{
	size_t low = 0, high = table ? table->count : 0;
	const struct entry *entry;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->entries[middle].function.start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	entry = low ? innermost(&table->entries[low - 1], offset) : NULL;
	return entry ? &entry->function : NULL;
}

const struct function *symtab_at(const struct symtab *table, size_t index)
{
	return index < table->count ? &table->entries[index].function : NULL;
}

const struct function *symtab_next(const struct symtab *table, const struct function *function)
{
	return symtab_at(table, (const struct entry *)function - table->entries + 1);
}
