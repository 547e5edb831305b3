// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/function_name.h"
#include "lib/util.h"
#include "query/stacks/callgraph.h"

/* A node of the tree, and the one whose samples it stands for: a callee's, on the way up. */
struct visit {
	const struct call_node *node;
	const struct call_node *origin;
};

/* A line to be, and the nodes that it merges. */
struct branch {
	struct graph_line line;
	GArray *visits;
	uint64_t on_path;
	bool wanted;
};

struct graph_builder {
	const struct call_tree *tree;
	const struct graph_query *query;
	GArray *lines;
	GArray *pending; /* of struct branch; the next is last */
};

static struct branch *branch_for(struct map *branches, const struct routine *routine)
{
	struct branch *branch = map_get(branches, &(uint64_t){ (uintptr_t)routine }, 1);

	branch->line.routine = routine;
	return branch;
}

static void add_visit(struct branch *branch, struct visit visit)
{
	if (!branch->visits)
		branch->visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
	g_array_append_val(branch->visits, visit);
}

static void merge_callees(struct map *branches, const struct call_node *parent)
{
	for (const struct call_node *node = parent->child; node; node = node->sibling) {
		struct branch *branch = branch_for(branches, node->routine);

		add_visit(branch, (struct visit){ node, node });
		call_weight_add(&branch->line.total, &node->total);
		call_weight_add(&branch->line.self, &node->self);
	}
}

static void merge_caller(struct map *branches, struct visit visit)
{
	struct branch *branch;

	visit.node = visit.node->parent;
	if (!visit.node->routine)
		return;
	branch = branch_for(branches, visit.node->routine);
	add_visit(branch, visit);
	call_weight_add(&branch->line.total, &visit.origin->total);
}

static int compare_totals(const void *first, const void *second, void *arg)
{
	const struct graph_line *a = first, *b = second;
	const struct graph_query *query = arg;

	return ZIBS_COMPARE(weight_in(&a->total, query->weight), weight_in(&b->total, query->weight)) ?:
		       routine_compare(b->routine, a->routine);
}

static int compare_selves(const void *first, const void *second, void *arg)
{
	const struct graph_line *a = first, *b = second;
	const struct graph_query *query = arg;

	return ZIBS_COMPARE(weight_in(&a->self, query->weight), weight_in(&b->self, query->weight)) ?:
		       compare_totals(a, b, arg);
}

/* Takes @branches, and queues those that weigh at least @least. */
static void queue(struct graph_builder *builder, struct map *branches, size_t depth, double least)
{
	GArray *pending = builder->pending;
	size_t start = pending->len;

	for (size_t i = 0; i < branches->count; i++) {
		struct branch *branch = map_value(branches, i);
		double weight = weight_in(&branch->line.total, builder->query->weight);

		branch->line.depth = depth;
		if (branch->visits && weight > 0 && weight >= least)
			g_array_append_val(pending, *branch);
		else if (branch->visits)
			g_array_unref(branch->visits);
	}
	map_release(branches);
	if (pending->len > start)
		qsort_r(&g_array_index(pending, struct branch, start), pending->len - start,
			sizeof(struct branch), compare_totals, (void *)builder->query);
}

static void expand(struct graph_builder *builder, const struct branch *branch, double least)
{
	struct map next;

	map_init(&next, 1, sizeof(struct branch));
	for (size_t i = 0; i < branch->visits->len; i++) {
		struct visit visit = g_array_index(branch->visits, struct visit, i);

		if (builder->query->direction == GRAPH_CALLERS)
			merge_caller(&next, visit);
		else
			merge_callees(&next, visit.node);
	}
	queue(builder, &next, branch->line.depth + 1, least);
}

static double least_of_event(const struct graph_builder *builder)
{
	return builder->query->least_share *
	       weight_in(&builder->tree->nodes->total, builder->query->weight);
}

static void drain(struct graph_builder *builder)
{
	const struct graph_query *query = builder->query;
	GArray *pending = builder->pending;
	double least = 0;

	while (pending->len) {
		struct branch branch = g_array_index(pending, struct branch, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		g_array_append_val(builder->lines, branch.line);
		if (!branch.line.depth)
			least = MAX(least_of_event(builder),
				    query->least_part *
					    weight_in(&branch.line.total, query->weight));
		if (!query->depth_limit || branch.line.depth < query->depth_limit)
			expand(builder, &branch, least);
		g_array_unref(branch.visits);
	}
}

static void queue_outermost(struct graph_builder *builder)
{
	const struct call_node *root = builder->tree->nodes;
	struct map branches;

	map_init(&branches, 1, sizeof(struct branch));
	if (root->child && root->child->group)
		for (const struct call_node *group = root->child; group; group = group->sibling)
			merge_callees(&branches, group);
	else
		merge_callees(&branches, root);
	queue(builder, &branches, 0, least_of_event(builder));
}

/* As in the report's table, a function's own samples include those of the code inlined into it. */
static void sum_function(const struct call_node *node, bool entering, void *functions)
{
	struct branch *function = node->routine ? branch_for(functions, node->routine) : NULL;

	if (!function)
		return;
	if (!entering) {
		function->on_path--;
		return;
	}
	if (!function->on_path++)
		call_weight_add(&function->line.total, &node->total);
	call_weight_add(&function->line.self, &node->self);
	if (node->routine->inlined && call_weight_is_some(&node->self)) {
		const struct call_node *holder = node;

		while (holder->routine->inlined)
			holder = holder->parent;
		call_weight_add(&branch_for(functions, holder->routine)->line.self, &node->self);
	}
}

static void find_calls(const struct call_node *node, bool entering, void *functions)
{
	struct branch *function = node->routine ? branch_for(functions, node->routine) : NULL;

	if (!function || !function->wanted)
		return;
	if (!entering)
		function->on_path--;
	else if (!function->on_path++)
		add_visit(function, (struct visit){ node, node });
}

static bool is_hot(const struct graph_builder *builder, const struct graph_line *line)
{
	const struct graph_query *query = builder->query;

	return line->routine->names.symbol && !line->routine->inlined &&
	       line->routine != routine_unknown_caller() &&
	       weight_in(query->by_total ? &line->total : &line->self, query->weight) >=
		       MAX(least_of_event(builder), 1);
}

static enum name_match match_of(const struct graph_builder *builder, const struct graph_line *line)
{
	if (builder->query->pattern)
		return function_name_match(builder->query->pattern, routine_name(line->routine));
	return is_hot(builder, line) ? MATCH_WHOLE : MATCH_NONE;
}

/* Return: the lines of those that match most closely, the first last. */
static GArray *choose_functions(const struct graph_builder *builder, const struct map *functions)
{
	const struct graph_query *query = builder->query;
	GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct graph_line));
	enum name_match best = MATCH_PATTERN;

	for (size_t i = 0; i < functions->count; i++) {
		const struct branch *function = map_value(functions, i);
		enum name_match match = match_of(builder, &function->line);

		if (match < best)
			g_array_set_size(chosen, 0);
		best = MIN(best, match);
		if (match == best)
			g_array_append_val(chosen, function->line);
	}
	g_array_sort_with_data(chosen, query->by_total ? compare_totals : compare_selves,
			       (void *)query);
	if (query->function_limit && chosen->len > query->function_limit)
		g_array_remove_range(chosen, 0, chosen->len - query->function_limit);
	return chosen;
}

static void queue_functions(struct graph_builder *builder)
{
	g_autoptr(GArray) chosen = NULL;
	struct map functions;

	map_init(&functions, 1, sizeof(struct branch));
	call_tree_walk(builder->tree, sum_function, &functions);
	chosen = choose_functions(builder, &functions);
	for (size_t i = 0; i < chosen->len; i++)
		branch_for(&functions, g_array_index(chosen, struct graph_line, i).routine)
			->wanted = true;
	call_tree_walk(builder->tree, find_calls, &functions);
	for (size_t i = 0; i < chosen->len; i++)
		g_array_append_vals(
			builder->pending,
			branch_for(&functions, g_array_index(chosen, struct graph_line, i).routine),
			1);
	map_release(&functions);
}

GArray *call_graph_lines(const struct call_tree *tree, const struct graph_query *query)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct branch));
	struct graph_builder builder = { tree, query,
					 g_array_new(FALSE, FALSE, sizeof(struct graph_line)),
					 pending };

	if (query->direction == GRAPH_CALLEES && !query->pattern)
		queue_outermost(&builder);
	else
		queue_functions(&builder);
	drain(&builder);
	return builder.lines;
}
