// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/counts/line_counts.h"
#include "symbols/binary/die.h"
#include "symbols/lines/lines.h"

#define WITHOUT_LINES_WARN 0.1 /* of the samples */
#define COUNT_MAX 1e9	       /* LLVM has 32 bits for the weight of a branch */

struct builder {
	struct line_counts *lines;
	const struct counts *counts;
	struct discriminator (*decode)(uint32_t packed);
	double scale;
};

static int compare_positions(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct position *a = left, *b = right;

	return ZIBS_COMPARE(a->line_offset, b->line_offset)		?:
		       ZIBS_COMPARE(a->discriminator, b->discriminator) ?:
									  g_strcmp0(a->name, b->name);
}

/* Makes the tree, and an item of @size zeros, if they are not there. */
static void *get_item(GTree **tree, struct position at, size_t size, GDestroyNotify destroy)
{
	struct position *item;

	if (!*tree)
		*tree = g_tree_new_full(compare_positions, NULL, destroy, NULL);
	item = g_tree_lookup(*tree, &at);
	if (!item) {
		item = g_malloc0(size);
		*item = at;
		g_tree_insert(*tree, item, item);
	}
	return item;
}

void *counted_after(GTree *tree, const void *item)
{
	GTreeNode *node = NULL;

	if (tree)
		node = item ? g_tree_upper_bound(tree, item) : g_tree_node_first(tree);
	return node ? g_tree_node_key(node) : NULL;
}

static void free_line(void *line)
{
	g_clear_pointer(&((struct line_count *)line)->callees, g_tree_unref);
	g_free(line);
}

static void free_function(void *item)
{
	struct function_count *function = item;

	g_clear_pointer(&function->lines, g_tree_unref);
	g_clear_pointer(&function->inlined, g_tree_unref);
	g_free(function);
}

static struct function_count *get_function(GTree **tree, struct position at, const char *name)
{
	at.name = name;
	return get_item(tree, at, sizeof(struct function_count), free_function);
}

/* As symbolizer_frames(), but 0 unless the outermost has what a profile needs. */
static size_t frames_at(const struct counts *counts, uint64_t address, struct source_frame *frames)
{
	struct zibs_location location = { counts->build->index };
	size_t count;

	if (!object_offset(counts->object, address, &location.offset))
		return 0;
	count = symbolizer_frames(counts->build->symbolizer, &location, frames);
	return frames[count - 1].linkage_name && frames[count - 1].first_line ? count : 0;
}

/* The function that starts at @address, as the compiler names it; or NULL. */
static const char *name_at(const struct counts *counts, uint64_t address)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	uint64_t into;
	const struct function *symbol = counts_symbol_at(counts, address, &into);
	size_t count;

	/* These are pieces that gcc has split off a function, whose debug info they share. */
	if (!symbol || into || strstr(symbol->linkage_name, ".cold") ||
	    strstr(symbol->linkage_name, ".part."))
		return NULL;
	count = frames_at(counts, address, frames);
	return count ? frames[count - 1].linkage_name : NULL;
}

static struct position position_of(const struct builder *builder, const struct source_frame *frame)
{
	builder->lines->has_discriminators |= frame->discriminator != 0;
	return (struct position){ frame->line.number - frame->first_line,
				  builder->decode(frame->discriminator).base };
}

/*
 * A line's instructions may lie in several blocks, and it ran at least as often as any of them.
 * Clones of a function, and its namesakes, add up. Return: the line, or NULL if it has none.
 */
static struct line_count *add_instruction(const struct builder *builder,
					  const struct counted_function *from,
					  const struct code_entry *entry, double count)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t depth = frames_at(builder->counts, entry->address, frames);
	GTree **tree = &builder->lines->functions;
	struct function_count *function = NULL;
	struct position at = {};
	struct line_count *line;

	while (depth--) {
		if (!frames[depth].linkage_name)
			return NULL;
		function = get_function(tree, at, frames[depth].linkage_name);
		function->bytes += count * entry->length;
		tree = &function->inlined;
		at = position_of(builder, &frames[depth]);
	}
	if (!function || !frames[0].line.number)
		return NULL;
	line = get_item(&function->lines, at, sizeof(*line), free_line);
	if (line->last_function != from)
		line->last_count = 0;
	line->last_function = from;
	count *= builder->decode(frames[0].discriminator).copies;
	if (count > line->last_count) {
		line->count += count - line->last_count;
		line->last_count = count;
	}
	return line;
}

/* A jump to another function is a call that the compiler has made a tail call. */
static void add_callee(const struct builder *builder, const struct counted_function *from,
		       const struct edge *edge, struct line_count *line)
{
	const struct code_entry *entry = &from->code.entries[edge->from];
	struct position at = {};
	struct callee_count *callee;

	if (entry->flow == FLOW_CALL || edge->to - from->address >= from->symbol->size)
		at.name = name_at(builder->counts, edge->to);
	if (!at.name)
		return;
	callee = get_item(&line->callees, at, sizeof(*callee), g_free);
	callee->count += edge->count * builder->scale;
	callee->indirect |= !entry->target && !entry->callee;
}

/* Lines that never ran are there too, with 0. Return: whether the function has any line. */
static bool add_function(const struct builder *builder, const struct counted_function *from)
{
	g_autofree struct line_count **lines = g_new0(struct line_count *, from->code.count);
	const char *name = name_at(builder->counts, from->address);
	bool any = false;

	for_each_in(const struct block, block, from->blocks) {
		for (size_t i = block->first; i < block->end; i++) {
			/* Padding has no line of its own, and would lend its count to another. */
			if (!from->code.entries[i].padding)
				lines[i] = add_instruction(builder, from, &from->code.entries[i],
							   block->count * builder->scale);
			any |= lines[i] != NULL;
		}
	}
	for_each_in(const struct edge, edge, from->edges)
		if (edge->count && lines[edge->from])
			add_callee(builder, from, edge, lines[edge->from]);
	if (name)
		get_function(&builder->lines->functions, (struct position){}, name)->entry_count +=
			from->entry_count * builder->scale;
	return any;
}

static double find_scale(const struct counts *counts)
{
	double most = COUNT_MAX;

	for_each_in(const struct counted_function, function, counts->functions)
		for_each_in(const struct block, block, function->blocks)
			most = MAX(most, block->count);
	return COUNT_MAX / most;
}

int line_counts_build(struct line_counts *lines, const struct counts *counts,
		      struct discriminator (*decode)(uint32_t packed), const char *flags,
		      struct zibs_error *err)
{
	const struct builder builder = { lines, counts, decode, find_scale(counts) };
	g_autofree char *remedy = g_strdup_printf(
		"build it with %s and record again, or give --symfs the directory of its debug file",
		flags);
	const char *name = counts->build->binary->name;
	double with_lines = 0, without = 0;
	struct zibs_error why;

	*lines = (struct line_counts){};
	if (!object_dwarf(counts->object, &why))
		return zibs_fail(err, -ENODATA, remedy, "no source lines for %s: %s", name,
				 why.cause);
	for_each_in(const struct counted_function, function, counts->functions) {
		if (add_function(&builder, function))
			with_lines += function->samples;
		else
			without += function->samples;
	}
	if (!with_lines)
		return zibs_fail(
			err, -ENODATA, remedy,
			"the debug info of %s does not say where its sampled functions start",
			name);
	if (without > WITHOUT_LINES_WARN * (with_lines + without))
		warning("%.0f%% of the samples are left out, as their code was built without %s",
			100 * without / (with_lines + without), flags);
	return 0;
}

void line_counts_release(struct line_counts *lines)
{
	g_clear_pointer(&lines->functions, g_tree_unref);
}

unsigned int line_counts_gcc_version(const struct counts *counts)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(counts->object);
	const char *producer = NULL;
	Dwarf_Die scopes[SCOPES_MAX];
	double most = 0;

	for_each_in(const struct counted_function, function, counts->functions) {
		if (function->samples > most &&
		    object_scopes(counts->object, function->address, scopes) > 1) {
			most = function->samples;
			producer = die_text(&scopes[0], DW_AT_producer);
		}
	}
	/* As in "GNU C++17 12.2.0 -O2". */
	if (!producer || !g_str_has_prefix(producer, "GNU "))
		return 0;
	return g_ascii_strtoull(strchrnul(producer + strlen("GNU "), ' '), NULL, 10);
}
