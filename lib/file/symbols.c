// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/names.h"
#include "lib/file/symbols.h"

struct symbol {
	uint64_t start;
	uint64_t end;
	size_t name;  /* an offset into the texts */
	size_t outer; /* the number, from 1, of an earlier one that covers its start; or 0 */
};

/* The functions of one entry. */
struct table {
	struct zibs_bytes identity;
	size_t first; /* among the symbols */
	size_t count;
};

struct binary_tables {
	const struct table *named; /* either may be NULL */
	const struct table *unnamed;
};

struct zibs_symbols {
	struct symbol *items;
	size_t count;
	size_t capacity;
	struct table *tables; /* by identity */
	size_t table_count;
	size_t table_capacity;
	struct binary_tables *binaries; /* as in the summary */
	struct zibs_buffer texts;
};

/* Return: the innermost that covers @offset, from the one numbered @number outwards; or 0. */
static size_t covering(const struct zibs_symbols *symbols, size_t number, uint64_t offset)
{
	while (number && symbols->items[number - 1].end <= offset)
		number = symbols->items[number - 1].outer;
	return number;
}

static int add_table(struct zibs_symbols *symbols, struct zibs_names_entry entry)
{
	struct table table = { entry.identity, symbols->count, 0 };

	if (symbols->table_count == ZIBS_NAMES_MAX_ENTRIES)
		return -EBADMSG;
	for (; zibs_names_next_function(&entry); table.count++) {
		struct symbol symbol = { entry.start, entry.start + entry.size, symbols->texts.size,
					 table.count ?
						 covering(symbols, symbols->count, entry.start) :
						 0 };

		if (zibs_array_reserve(&symbols->items, &symbols->capacity, symbols->count + 1,
				       sizeof(symbol)))
			return -ENOMEM;
		symbols->items[symbols->count++] = symbol;
		zibs_put(&symbols->texts, entry.name.at, entry.name.left);
		zibs_put(&symbols->texts, "", 1);
	}
	if (entry.rest.bad)
		return -EBADMSG;
	if (symbols->texts.failed || zibs_array_reserve(&symbols->tables, &symbols->table_capacity,
							symbols->table_count + 1, sizeof(table)))
		return -ENOMEM;
	symbols->tables[symbols->table_count++] = table;
	return 0;
}

static int compare_identities(const void *left, const void *right)
{
	const struct zibs_bytes *a = &((const struct table *)left)->identity;
	const struct zibs_bytes *b = &((const struct table *)right)->identity;

	return ZIBS_COMPARE(a->left, b->left) ?: memcmp(a->at, b->at, a->left);
}

/* Of entries with one identity the last counts, so they keep their order in the file. */
static int compare_tables(const void *left, const void *right)
{
	const struct table *a = left, *b = right;

	return compare_identities(a, b) ?: ZIBS_COMPARE(a->identity.at, b->identity.at);
}

static int find_table(const struct zibs_symbols *symbols, const struct zibs_binary *binary,
		      bool unnamed, const struct table **ret)
{
	struct zibs_buffer identity = {};
	struct table key = {};
	size_t count;

	if (!symbols->tables)
		return 0;
	zibs_names_put_identity(&identity, binary, unnamed);
	if (identity.failed) {
		zibs_buffer_release(&identity);
		return -ENOMEM;
	}
	key.identity = zibs_bytes_of(identity.data, identity.size);
	count = zibs_count_up_to(&key, symbols->tables, symbols->table_count, sizeof(key),
				 compare_identities);
	if (count && !compare_identities(&symbols->tables[count - 1], &key))
		*ret = &symbols->tables[count - 1];
	zibs_buffer_release(&identity);
	return 0;
}

int zibs_symbols_create(const struct zibs_reader *reader, struct zibs_symbols **ret)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	struct zibs_symbols *symbols = *ret = calloc(1, sizeof(*symbols));
	struct zibs_bytes names = {};
	int error = 0;

	if (!symbols)
		return -ENOMEM;
	symbols->binaries = calloc(summary->binary_count + 1, sizeof(*symbols->binaries));
	if (!symbols->binaries)
		return -ENOMEM;
	names.at = zibs_reader_attachment(reader, ZIBS_ATTACHMENT_NAMES, &names.left);
	while (!error && names.left)
		error = add_table(symbols, zibs_names_take_entry(&names));
	zibs_sort(symbols->tables, symbols->table_count, sizeof(*symbols->tables), compare_tables);
	for (size_t i = 0; !error && i < summary->binary_count; i++) {
		const struct zibs_binary *binary = &summary->binaries[i];

		error = find_table(symbols, binary, false, &symbols->binaries[i].named) ?:
				find_table(symbols, binary, true, &symbols->binaries[i].unnamed);
	}
	return error;
}

void zibs_symbols_destroy(struct zibs_symbols *symbols)
{
	if (!symbols)
		return;
	zibs_buffer_release(&symbols->texts);
	free(symbols->binaries);
	free(symbols->tables);
	free(symbols->items);
	free(symbols);
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return ZIBS_COMPARE(a->start, b->start);
}

/* Return: the symbol's number, or 0. */
static size_t find_in(const struct zibs_symbols *symbols, const struct table *table,
		      uint64_t offset)
{
	const struct symbol key = { .start = offset };
	size_t count;

	if (!table || !table->count)
		return 0;
	count = zibs_count_up_to(&key, symbols->items + table->first, table->count, sizeof(key),
				 compare_starts);
	return count ? covering(symbols, table->first + count, offset) : 0;
}

const char *zibs_symbols_find(const struct zibs_symbols *symbols,
			      const struct zibs_location *location, uint64_t *start)
{
	const struct binary_tables *tables = &symbols->binaries[location->binary];
	size_t number = find_in(symbols, tables->named, location->offset) ?:
				find_in(symbols, tables->unnamed, location->offset);

	if (!number)
		return NULL;
	*start = symbols->items[number - 1].start;
	return (const char *)symbols->texts.data + symbols->items[number - 1].name;
}
