// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "query/data/allocation.h"
#include "record/names.h"
#include "symbols/binary/shared.h"
#include "symbols/names/generated.h"
#include "symbols/names/names_format.h"
#include "symbols/names/symbolizer.h"
#include "symbols/unwind/unwind.h"

#define RECENT_HITS 4096

/* The distinct offsets that samples and their stacks hit in one binary. */
struct hits {
	GHashTable *offsets;
	uint64_t highest;
	uint64_t latest_ns;
};

struct gathering {
	struct symbolizer *symbolizer;
	struct zibs_cursor *cursor;
	struct locator locator;
	struct unwinder *unwinder;
	struct hits *hits; /* by binary */
	/* Most hits are repeats, and spare the hash table. The binary is stored plus one. */
	struct zibs_location recent[RECENT_HITS];
};

static void note_hit(struct gathering *gathering, const struct zibs_sample *sample,
		     struct zibs_location location)
{
	struct hits *hits = &gathering->hits[location.binary];
	struct zibs_location *recent = &gathering->recent[location.offset % RECENT_HITS];

	if (recent->offset != location.offset || recent->binary != location.binary + 1) {
		*recent = (struct zibs_location){ location.binary + 1, location.offset };
		if (!hits->offsets)
			hits->offsets = g_hash_table_new(NULL, NULL);
		g_hash_table_add(hits->offsets, GSIZE_TO_POINTER(location.offset));
		hits->highest = MAX(hits->highest, location.offset);
	}
	/* The last process to run it is the likeliest to be alive. */
	if (sample->time_ns >= hits->latest_ns) {
		hits->latest_ns = sample->time_ns;
		gathering->symbolizer->binaries[location.binary].pid = (pid_t)sample->pid;
	}
}

static void note_allocation(struct gathering *gathering, const struct zibs_sample *sample)
{
	struct zibs_location calls[ZIBS_ALLOCATION_FRAMES_MAX];

	for (size_t at = allocation_locate(gathering->cursor, sample, calls); at--;)
		note_hit(gathering, sample, calls[at]);
}

static void note_sample(struct gathering *gathering, const struct zibs_sample *sample)
{
	struct zibs_location location;
	const struct chain *chain;

	if (locate_code(&gathering->locator, gathering->cursor, sample, sample->ip, &location))
		note_hit(gathering, sample, location);
	if (sample->allocation)
		note_allocation(gathering, sample);
	if (!sample->stack)
		return;
	chain = unwinder_walk(gathering->unwinder, gathering->cursor, sample, CHAIN_MAX);
	for (size_t at = 0; at < chain->count; at++) {
		if (chain->links[at].mapped)
			note_hit(gathering, sample, chain->links[at].location);
	}
}

/* An address that changed its meaning, as generated code may, needs the time of each sample. */
static bool note_address(const struct zibs_sample *sample, uint64_t last_ns, void *arg)
{
	struct gathering *gathering = arg;
	struct zibs_sample last = *sample;
	struct zibs_location location;

	if (sample->flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_GUEST))
		return true;
	if (!zibs_cursor_place_lasts(gathering->cursor, sample, last_ns))
		return false;
	if (!zibs_cursor_locate(gathering->cursor, sample, sample->ip, &location))
		return true;
	if (gathering->symbolizer->dated[location.binary])
		return false;
	last.time_ns = last_ns;
	note_hit(gathering, &last, location);
	return true;
}

static int gather_hits(struct gathering *gathering, const struct zibs_reader *reader,
		       const struct naming *naming, struct zibs_error *err)
{
	zibs_cursor_want_places(gathering->cursor);
	for (size_t block = 0; block < zibs_reader_block_count(reader); block++) {
		const struct zibs_sample *samples;
		size_t count;
		int ret = zibs_cursor_read_block(gathering->cursor, block, &samples, &count, err);

		if (ret)
			return ret;
		if (naming->is_cancelled && naming->is_cancelled(naming->arg))
			return zibs_fail(err, -EINTR, NULL, "their search was interrupted");
		for (size_t at = 0; at < count; at++) {
			if (!(samples[at].flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_GUEST)))
				note_sample(gathering, &samples[at]);
		}
	}
	return 0;
}

static uint64_t kernel_reach(const struct gathering *gathering)
{
	const struct zibs_summary *summary = gathering->symbolizer->summary;
	uint64_t reach = 0;

	for (size_t at = 0; at < summary->binary_count; at++) {
		if (!summary->binaries[at].kernel || !gathering->hits[at].offsets)
			continue;
		if (strcmp(summary->binaries[at].name, KERNEL_NAME) != 0)
			return KALLSYMS_ALL;
		reach = MAX(reach, gathering->hits[at].highest);
	}
	return reach;
}

/* Those nested in it go with it, or their code would take its name. */
static void add_function(GTree *by_start, const struct symtab *table,
			 const struct function *function)
{
	uint64_t end = function->start + function->size;

	if (g_tree_lookup(by_start, function))
		return;
	for (; function && function->start < end; function = symtab_next(table, function)) {
		g_tree_insert(by_start, (void *)function, (void *)function);
		end = MAX(end, function->start + function->size);
	}
}

static int compare_starts(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct function *)left)->start,
			    ((const struct function *)right)->start);
}

/* Frees @by_start. */
static GPtrArray *in_order(GTree *by_start)
{
	GPtrArray *functions = g_ptr_array_new();

	for (GTreeNode *node = g_tree_node_first(by_start); node; node = g_tree_node_next(node))
		g_ptr_array_add(functions, g_tree_node_key(node));
	g_tree_unref(by_start);
	return functions;
}

/* Adds the offsets that have no symbol to @misses, which may be NULL. */
static GPtrArray *named_hit(struct symbolizer *symbolizer, uint32_t binary, GHashTable *offsets,
			    GArray *misses)
{
	GTree *by_start = g_tree_new(compare_starts);
	GHashTableIter iterator;
	void *offset;

	g_hash_table_iter_init(&iterator, offsets);
	while (g_hash_table_iter_next(&iterator, &offset, NULL)) {
		const struct symtab *table = symbolizer->binaries[binary].recorded;
		const struct function *function = symtab_find(table, GPOINTER_TO_SIZE(offset));

		if (!function) {
			table = symbolizer_table(symbolizer, binary);
			function = symtab_find(table, GPOINTER_TO_SIZE(offset));
		}
		if (function)
			add_function(by_start, table, function);
		else if (misses)
			g_array_append_val(misses, offset);
	}
	return in_order(by_start);
}

GPtrArray *functions_hit(struct symbolizer *symbolizer, uint32_t binary, GHashTable *offsets)
{
	return named_hit(symbolizer, binary, offsets, NULL);
}

static GPtrArray *unnamed_hit(struct symbolizer *symbolizer, uint32_t binary, const GArray *misses)
{
	GTree *by_start = g_tree_new(compare_starts);

	for (size_t at = 0; at < misses->len; at++) {
		const struct symtab *table = symbolizer_unnamed_table(symbolizer, binary);
		const struct function *function =
			symtab_find(table, g_array_index(misses, uint64_t, at));

		if (function)
			add_function(by_start, table, function);
	}
	return in_order(by_start);
}

/* Return: how many entries it took. */
static size_t encode_binary(struct symbolizer *symbolizer, uint32_t index, GHashTable *offsets,
			    struct zibs_buffer *names)
{
	const struct zibs_binary *binary = &symbolizer->summary->binaries[index];
	g_autoptr(GArray) misses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GPtrArray) named = named_hit(symbolizer, index, offsets, misses);
	g_autoptr(GPtrArray) unnamed = unnamed_hit(symbolizer, index, misses);

	names_encode(names, binary, (void *)named->pdata, named->len);
	if (unnamed->len)
		names_encode_unnamed(names, binary, (void *)unnamed->pdata, unnamed->len);
	return unnamed->len ? 2 : 1;
}

static void encode_hits(const struct gathering *gathering, struct zibs_buffer *names)
{
	struct symbolizer *symbolizer = gathering->symbolizer;
	size_t encoded = 1;

	if (symbolizer->history)
		names_encode_history(names, symbolizer->history);
	symbolizer->kernel_reach = kernel_reach(gathering);
	for (uint32_t at = 0; at < symbolizer->summary->binary_count; at++) {
		GHashTable *offsets = gathering->hits[at].offsets;

		if (!offsets || encoded + 2 > ZIBS_NAMES_MAX_ENTRIES ||
		    !symbolizer_table(symbolizer, at))
			continue;
		encoded += encode_binary(symbolizer, at, offsets, names);
		/* One table at a time, however many binaries ran. */
		g_clear_pointer(&symbolizer->binaries[at].found, shared_release);
		g_clear_pointer(&symbolizer->binaries[at].found_unnamed, shared_release);
	}
}

static int collect_names(const struct zibs_reader *reader, const struct naming *naming,
			 struct zibs_buffer *names, struct zibs_error *err)
{
	size_t count = zibs_reader_summary(reader)->binary_count;
	struct gathering gathering = { .hits = g_new0(struct hits, count) };
	int ret = symbolizer_create(reader, NULL, &gathering.symbolizer, err);

	if (!ret && zibs_cursor_create(reader, &gathering.cursor))
		ret = zibs_fail_memory(err);
	if (!ret) {
		gathering.symbolizer->search.live = true;
		gathering.symbolizer->search.held = naming->held;
		gathering.unwinder = unwinder_create(reader, gathering.symbolizer);
		locator_init(&gathering.locator, gathering.symbolizer);
		if (!sampled_for_each(naming->sampled, note_address, &gathering))
			ret = gather_hits(&gathering, reader, naming, err);
		locator_release(&gathering.locator);
		unwinder_destroy(gathering.unwinder);
	}
	if (!ret)
		encode_hits(&gathering, names);
	for (size_t at = 0; at < count; at++)
		g_clear_pointer(&gathering.hits[at].offsets, g_hash_table_unref);
	g_free(gathering.hits);
	zibs_cursor_destroy(gathering.cursor);
	symbolizer_destroy(gathering.symbolizer);
	return ret ?: names->failed ? zibs_fail_memory(err) : 0;
}

int names_attach(struct zibs_writer *writer, int fd, const struct naming *naming,
		 struct zibs_error *err)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct zibs_buffer names = {};
	struct zibs_reader *reader;
	int ret;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || fcntl(fd, F_GETFL) & O_APPEND)
		return 0;
	ret = zibs_reader_open_own(path, &reader, err);
	if (ret)
		return ret;
	ret = collect_names(reader, naming, &names, err);
	zibs_reader_close(reader);
	if (!ret && names.size)
		ret = zibs_writer_attach(writer, ZIBS_ATTACHMENT_NAMES, names.data, names.size,
					 err);
	zibs_buffer_release(&names);
	return ret;
}

void names_attach_or_warn(struct zibs_writer *writer, int fd, const struct naming *naming)
{
	struct zibs_error err;

	if (names_attach(writer, fd, naming, &err))
		warning("function names are not in the recording, so reports will need its binaries: %s",
			err.cause);
}
