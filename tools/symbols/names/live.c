// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/file/reader.h"
#include "symbols/binary/sources.h"
#include "symbols/names/live.h"
#include "symbols/names/names_format.h"
#include "symbols/names/symbolizer.h"

/* By identity. */
static GHashTable *index_binaries(struct symbolizer *symbolizer)
{
	GHashTable *index = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL);

	for (size_t at = 0; at < symbolizer->summary->binary_count; at++)
		g_hash_table_insert(index, binary_identity(&symbolizer->summary->binaries[at]),
				    &symbolizer->binaries[at]);
	return index;
}

static struct binary_state *find_state(GHashTable *index, const struct zibs_binary *binary)
{
	g_autoptr(GBytes) identity = binary_identity(binary);

	return g_hash_table_lookup(index, identity);
}

static void take_state(struct symbolizer *symbolizer, size_t at, struct binary_state *from)
{
	struct binary_state *state = &symbolizer->binaries[at];
	struct binary_state unused = *state;

	*state = *from;
	*from = unused;
}

static void inherit(struct symbolizer *symbolizer, struct symbolizer *earlier)
{
	g_autoptr(GHashTable) index = index_binaries(earlier);
	bool same_modules = true;

	for (size_t at = 0; at < symbolizer->summary->binary_count; at++) {
		const struct zibs_binary *binary = &symbolizer->summary->binaries[at];
		struct binary_state *state = find_state(index, binary);

		/* A JIT's map grows, so it is read anew. */
		if (state && !g_str_has_prefix(binary->name, JIT_PREFIX))
			take_state(symbolizer, at, state);
		same_modules &= state || !binary->kernel;
	}
	if (same_modules)
		symbolizer->kallsyms = g_steal_pointer(&earlier->kallsyms);
}

/* The last process to map a binary is the likeliest to be alive. */
static void find_processes(struct symbolizer *symbolizer)
{
	g_autoptr(GHashTable) index = index_binaries(symbolizer);
	struct zibs_sideband record;

	for (size_t i = 0; zibs_reader_sideband(symbolizer->search.reader, i, &record); i++) {
		struct binary_state *state;

		if (record.kind != ZIBS_SIDEBAND_MAP || !record.map.executable ||
		    record.map.binary.kernel)
			continue;
		state = find_state(index, &record.map.binary);
		if (state)
			state->pid = (pid_t)record.pid;
	}
}

void symbolizer_go_live(struct symbolizer *symbolizer, struct symbolizer *earlier)
{
	symbolizer->search.live = true;
	if (earlier)
		inherit(symbolizer, earlier);
	find_processes(symbolizer);
}
