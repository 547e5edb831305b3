// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit/jit_history.h"
#include "symbols/names/names_format.h"

static void encode(struct zibs_buffer *names, const struct zibs_binary *binary, bool unnamed,
		   const struct function *const *functions, size_t count)
{
	size_t record = names->size;
	uint64_t start = 0;

	zibs_names_put_identity(names, binary, unnamed);
	zibs_put_size_at(names, record);
	zibs_put_varint(names, count);
	for (size_t at = 0; at < count; at++) {
		const struct function *function = functions[at];

		zibs_put_varint(names, function->start - start);
		zibs_put_varint(names, function->size);
		zibs_put_sized(names, function->linkage_name, strlen(function->linkage_name));
		start = function->start;
	}
	zibs_put_size_at(names, record);
}

void names_encode(struct zibs_buffer *names, const struct zibs_binary *binary,
		  const struct function *const *functions, size_t count)
{
	encode(names, binary, false, functions, count);
}

void names_encode_unnamed(struct zibs_buffer *names, const struct zibs_binary *binary,
			  const struct function *const *functions, size_t count)
{
	encode(names, binary, true, functions, count);
}

/* It follows an empty identity and a count of 0, where readers that do not know it skip it. */
void names_encode_history(struct zibs_buffer *names, const struct jit_history *history)
{
	size_t record = names->size;

	zibs_put_varint(names, 0);
	zibs_put_varint(names, 0);
	jit_history_encode(history, names);
	zibs_put_size_at(names, record);
}

GBytes *names_find_history(const void *data, size_t size)
{
	for (struct zibs_bytes names = zibs_bytes_of(data, size); names.left;) {
		struct zibs_bytes record = zibs_take_sized(&names);

		if (!zibs_take_le(&record, 2) && !record.bad)
			return g_bytes_new(record.at, record.left);
	}
	return NULL;
}

static struct symtab *take_functions(struct zibs_names_entry *entry)
{
	struct symtab *table = symtab_create();

	while (zibs_names_next_function(entry)) {
		struct symbol symbol = { .start = entry->start, .size = entry->size };

		symbol.name = symtab_keep(table, (const char *)entry->name.at, entry->name.left);
		symtab_add(table, &symbol);
	}
	symtab_sort(table);
	return table;
}

GHashTable *names_decode(const void *data, size_t size)
{
	g_autoptr(GHashTable) index =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				      (GDestroyNotify)symtab_destroy);
	struct zibs_bytes names = zibs_bytes_of(data, size);

	while (names.left) {
		struct zibs_names_entry entry = zibs_names_take_entry(&names);

		if (g_hash_table_size(index) == ZIBS_NAMES_MAX_ENTRIES)
			return NULL;
		g_hash_table_replace(index, g_bytes_new(entry.identity.at, entry.identity.left),
				     take_functions(&entry));
		if (entry.rest.bad)
			return NULL;
	}
	return g_steal_pointer(&index);
}

static struct symtab *take_table(GHashTable *index, const struct zibs_binary *binary, bool unnamed)
{
	g_autoptr(GBytes) identity = binary_names_key(binary, unnamed);
	g_autoptr(GBytes) stored = NULL;
	void *table = NULL;

	g_hash_table_steal_extended(index, identity, (void **)&stored, &table);
	return table;
}

struct symtab *names_take(GHashTable *index, const struct zibs_binary *binary)
{
	return take_table(index, binary, false);
}

struct symtab *names_take_unnamed(GHashTable *index, const struct zibs_binary *binary)
{
	return take_table(index, binary, true);
}
