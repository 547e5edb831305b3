// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/util.h"
#include "views/diff/document.h"
#include "views/diff/stable_name.h"
#include "views/export/flame.h"
#include "views/page/diff_flame.h"
#include "views/page/frames.h"
#include "views/page/values.h"

#define MOST_FRAMES 4000
#define PAGE_FLAMES_BYTES 2400000 /* of all figures */
#define HEAVY_ROW 0.01		  /* of the total */

/* The key of a node. */
enum {
	NODE_CALLER, /* its index; the root's is NO_CALLER */
	NODE_ROUTINE,
	NODE_NAME,
	NODE_WORDS
};

#define NO_CALLER UINT64_MAX

struct merged_tree {
	const struct diff_query *query;
	const struct figure *figure;
	struct stable_names *names;
	struct map routines; /* a run's -> the one that all runs share */
	struct map nodes;    /* -> by run, its value with its callees' */
};

static const struct routine *stable_routine(struct merged_tree *merged, const struct routine *own)
{
	const struct routine **stable =
		map_get(&merged->routines, &(uint64_t){ (uintptr_t)own }, 1);
	struct routine routine = *own;

	if (*stable || own == routine_unknown_caller())
		return *stable ?: own;
	if (own->names.symbol)
		routine.names.symbol = stable_name(merged->names, FIELD_SYMBOL, own->names.symbol);
	if (own->names.dso)
		routine.names.dso = stable_name(merged->names, FIELD_DSO, own->names.dso);
	return *stable = routine_intern(routine);
}

static void merge_tree(struct merged_tree *merged, size_t run, const struct call_tree *tree)
{
	enum weight weight =
		merged->figure->kind == FIGURE_PERIODS ? WEIGHT_PERIOD : WEIGHT_LATENCY;
	g_autofree uint64_t *indexes = g_new(uint64_t, tree->node_count);

	for (struct flame_walk walk = { .node = tree->nodes }; walk.node; flame_step(&walk, true)) {
		const struct call_node *node = walk.node;
		const struct routine *routine =
			node->routine ? stable_routine(merged, node->routine) : NULL;
		const char *name = routine ?
					   routine_name(routine) :
					   stable_name(merged->names, FIELD_COMM, flame_name(node));
		uint64_t key[] = { walk.depth ? indexes[node->parent - tree->nodes] : NO_CALLER,
				   (uintptr_t)routine, (uintptr_t)name };
		size_t index = indexes[node - tree->nodes] =
			map_get_index(&merged->nodes, key, NODE_WORDS);

		((double *)map_value(&merged->nodes, index))[run] +=
			weight_in(&node->total, weight);
	}
}

static int merge_run(struct merged_tree *merged, size_t run, struct zibs_error *err)
{
	const struct diff_query *query = merged->query;
	struct call_forest forest = { 0 };
	struct selection selection;
	struct scan scan = { &selection, .progress = query->progress };
	int status = selection_init(&selection, diff_run(query, run), 1,
				    merged->figure->event->name, query->where, query->symfs, err);

	if (!status) {
		flame_collect(&forest, &scan, false, NULL);
		status = scan_run(&scan, err);
	}
	if (!status)
		merge_tree(merged, run, forest.trees);
	call_forest_release(&forest);
	selection_release(&selection);
	return status;
}

struct ranked_node {
	double value; /* of all runs together */
	size_t index;
};

/* A caller weighs no less than its callees and has a lower index, so it sorts before them. */
static int compare_nodes(const void *first, const void *second)
{
	const struct ranked_node *a = first, *b = second;

	return ZIBS_COMPARE(b->value, a->value) ?: ZIBS_COMPARE(a->index, b->index);
}

/* Return: the nodes that have any value, the heaviest first. */
static GArray *rank_nodes(const struct merged_tree *merged)
{
	GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct ranked_node));

	for (size_t i = 0; i < merged->nodes.count; i++) {
		const double *values = map_value(&merged->nodes, i);
		struct ranked_node node = { .index = i };

		for (size_t run = 0; run < diff_run_count(merged->query); run++)
			node.value += values[run];
		if (node.value > 0)
			g_array_append_val(ranked, node);
	}
	g_array_sort(ranked, compare_nodes);
	return ranked;
}

/*
 * A call tree does not say how its samples' latencies vary. To be safe, every frame is taken to
 * have those of the heavy row whose latencies are longest. Without latencies this is 1.
 */
static double typical_amount(const struct figure *figure)
{
	const double *all = figure->total.change.mean;
	double typical = figure->total.typical;

	for (const struct diff_row *row = figure->rows; row < figure->rows + figure->row_count;
	     row++)
		if (row->change.mean[BEFORE] + row->change.mean[AFTER] >=
		    HEAVY_ROW * (all[BEFORE] + all[AFTER]))
			typical = fmax(typical, row->typical);
	return typical;
}

static struct change change_of(const struct merged_tree *merged, const double *values,
			       double typical, double risk)
{
	size_t count = diff_run_count(merged->query);
	g_autofree struct measurement *runs =
		g_memdup2(merged->figure->runs, count * sizeof(*runs));

	for (size_t run = 0; run < count; run++) {
		runs[run].step *= typical;
		runs[run].value = values[run];
		runs[run].variance = values[run] * runs[run].step;
	}
	return change_estimate(runs, merged->query->counts, risk);
}

static size_t append(struct json_object *part, const char *key, struct json_object *value)
{
	struct json_object *list = json_object_object_get(part, key) ?: page_array(part, key);

	return page_bytes(page_add(list, NULL, value));
}

/* Return: the bytes that it takes. */
static size_t add_change(struct json_object *part, const struct change *change)
{
	g_autofree char *percent = diff_change_words(change);
	g_autofree char *interval = diff_interval_words(change);
	int verdict = (change->verdict == VERDICT_MORE) - (change->verdict == VERDICT_LESS);

	return append(part, "before", page_number(change->mean[BEFORE])) +
	       append(part, "after", page_number(change->mean[AFTER])) +
	       append(part, "changes", page_text(percent)) +
	       append(part, "intervals", page_text(interval)) +
	       append(part, "verdicts", json_object_new_int(verdict));
}

static void add_frames(struct json_object *part, const struct merged_tree *merged, size_t budget)
{
	g_autoptr(GArray) ranked = rank_nodes(merged);
	g_autofree uint32_t *frame_of = g_new0(uint32_t, merged->nodes.count);
	size_t most = MIN(ranked->len, MOST_FRAMES);
	double typical = typical_amount(merged->figure);
	struct page_frames frames;

	page_frames_init(&frames, part);
	while (frames.count < most && frames.bytes < budget) {
		size_t index = g_array_index(ranked, struct ranked_node, frames.count).index;
		const uint64_t *key = map_key(&merged->nodes, index);
		struct change change = change_of(merged, map_value(&merged->nodes, index), typical,
						 DIFF_ROWS_RISK / (100 * (double)most));

		frame_of[index] = frames.count;
		page_frames_add(&frames, index ? frame_of[key[NODE_CALLER]] : 0,
				(const void *)field_text(key[NODE_ROUTINE]),
				field_text(key[NODE_NAME]));
		frames.bytes += add_change(part, &change);
	}
	page_note(part, "The intervals of all frames together are %d%% sure.",
		  100 - DIFF_ROWS_RISK);
	if (frames.count < ranked->len)
		page_note(part,
			  "To keep the page small, the lightest %zu of %u frames are left out.",
			  ranked->len - frames.count, ranked->len);
	page_frames_finish(&frames, frames.count < ranked->len);
}

int diff_flame_add(struct json_object *part, const struct diff *diff, const struct figure *figure,
		   struct zibs_error *err)
{
	size_t runs = diff_run_count(diff->query), flames = 0;
	struct merged_tree merged = { diff->query, figure, .names = stable_names_new() };
	int status = 0;

	map_init(&merged.routines, 1, sizeof(void *));
	map_init(&merged.nodes, NODE_WORDS, runs * sizeof(double));
	for (size_t run = 0; run < runs; run++)
		stable_names_add_run(merged.names, diff_run(diff->query, run)->summary);
	for (size_t run = 0; run < runs && !status; run++)
		status = merge_run(&merged, run, err);
	for (size_t i = 0; i < diff->figures->len; i++)
		flames += diff_figure(diff, i)->row_count > 0;
	if (!event_has_stacks(figure->event))
		page_note(part, "There are no call stacks: " RECORD_STACKS_REMEDY ".");
	if (!status)
		add_frames(part, &merged, PAGE_FLAMES_BYTES / MAX(flames, 1));
	map_release(&merged.nodes);
	map_release(&merged.routines);
	stable_names_free(merged.names);
	return status;
}
