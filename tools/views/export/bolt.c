// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * BOLT's own profile, which needs no perf2bolt. It has a line for each edge, also for a branch that
 * is not taken:
 *
 *   1 FUNCTION HEX_OFFSET 1 FUNCTION HEX_OFFSET MISPREDICTED COUNT
 */
#include <inttypes.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/counts/counts.h"
#include "symbols/binary/image.h"
#include "views/export/export.h"

#define ELSEWHERE "0 [unknown] 0"

struct elf_symbol {
	uint64_t address;
	const char *name;
	bool local;
};

struct bolt_writer {
	FILE *to;
	const struct counts *counts;
	GHashTable *names; /* by address */
	struct map calls;  /* a function's address -> the count of the edges that lead there */
};

static void add_symbol(const GElf_Sym *entry, const char *name, void *symbols)
{
	struct elf_symbol symbol = { entry->st_value, name,
				     GELF_ST_BIND(entry->st_info) == STB_LOCAL };

	g_array_append_val(symbols, symbol);
}

static int compare_addresses(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct elf_symbol *)left)->address,
			    ((const struct elf_symbol *)right)->address);
}

/* BOLT numbers the local symbols of each name by address, as in "helper/2". */
static GHashTable *read_names(struct object *object)
{
	g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(struct elf_symbol));
	g_autoptr(GHashTable) namesakes = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	object_for_each_symbol(object, add_symbol, symbols);
	g_array_sort(symbols, compare_addresses);
	for_each_in(const struct elf_symbol, symbol, symbols) {
		size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(namesakes, symbol->name)) + 1;
		g_autofree char *safe = terminal_safe(symbol->name);
		GString *name = g_string_new(safe);

		g_string_replace(name, "\\", "\\\\", 0);
		g_string_replace(name, " ", "\\ ", 0);
		if (symbol->local) {
			g_hash_table_insert(namesakes, (void *)symbol->name,
					    GSIZE_TO_POINTER(number));
			g_string_append_printf(name, "/%zu", number);
		}
		g_hash_table_insert(names, GSIZE_TO_POINTER(symbol->address),
				    g_string_free(name, FALSE));
	}
	return names;
}

/* NULL where BOLT has no name for the code, as in the PLT. */
static const char *name_at(const struct bolt_writer *writer, uint64_t address, uint64_t *into)
{
	if (!counts_symbol_at(writer->counts, address, into))
		return NULL;
	return g_hash_table_lookup(writer->names, GSIZE_TO_POINTER(address - *into));
}

static void put_place(const struct bolt_writer *writer, uint64_t address)
{
	uint64_t into;
	const char *name = name_at(writer, address, &into);

	if (name)
		fprintf(writer->to, "1 %s %" PRIx64 " ", name, into);
	else
		fputs(ELSEWHERE " ", writer->to);
}

static void put_edge(const struct bolt_writer *writer, uint64_t from, const struct edge *edge)
{
	uint64_t into;

	if (edge->count <= 0.5 || !name_at(writer, from ?: edge->to, &into))
		return;
	put_place(writer, from);
	put_place(writer, edge->to);
	fprintf(writer->to, "%.0f %.0f\n", edge->count * edge->mispredicted, edge->count);
}

static void put_edges(struct bolt_writer *writer, const struct counted_function *function)
{
	for_each_in(const struct edge, edge, function->edges) {
		const struct code_entry *from = &function->code.entries[edge->from];

		if (from->flow == FLOW_RETURN)
			continue;
		put_edge(writer, from->address, edge);
		*(double *)map_get(&writer->calls, &edge->to, 1) += edge->count;
	}
}

/* BOLT counts a function's entries from the edges to it, and some come from other binaries. */
static void put_other_entries(struct bolt_writer *writer, const struct counted_function *function)
{
	double known = *(double *)map_get(&writer->calls, &function->address, 1);

	put_edge(writer, 0,
		 &(struct edge){ .to = function->address, .count = function->entry_count - known });
}

static bool has_relocations(Elf *elf)
{
	return elf && section_named(elf, ".rela.text", &(GElf_Shdr){});
}

static int write_bolt(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct counts *counts = job->counts;
	g_autoptr(GRecMutexLocker) lock = object_lock(counts->object);
	struct bolt_writer writer = { to, counts };

	if (!has_relocations(object_elf(counts->object)) &&
	    !has_relocations(object_debug_elf(counts->object)))
		return zibs_fail(
			err, -ENODATA,
			"link it with -Wl,-q (--emit-relocs) and record again; if it was stripped, give --binary the original",
			"%s has no relocations, which BOLT needs to move its functions",
			counts->build->binary->name);
	writer.names = read_names(counts->object);
	map_init(&writer.calls, 1, sizeof(double));
	for_each_in(const struct counted_function, function, counts->functions)
		put_edges(&writer, function);
	for_each_in(const struct counted_function, function, counts->functions)
		put_other_entries(&writer, function);
	map_release(&writer.calls);
	g_hash_table_unref(writer.names);
	return 0;
}

DEFINE_EXPORT_FORMAT(.name = "bolt", .alias = "fdata", .default_output = "out.fdata",
		     .help = "for llvm-bolt -data", .flags = EXPORT_COUNTS, .write = write_bolt);
