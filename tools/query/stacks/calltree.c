// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "query/scan.h"
#include "query/stacks/calltree.h"

/*
 * While it is built, a tree is a map from a parent's number and a label to the weight of the
 * samples that end there. A node's number is its index plus one; the root's is 0. A label is the
 * address of a routine or, for the root's children if there are groups, a group's index.
 */
enum {
	PARENT,
	LABEL,
	PATH_WORDS
};

/* What one thread has of one event. */
struct partial_tree {
	struct map paths;
	uint64_t cut[STACK_CUTS];
	uint64_t skidded;
	uint64_t unknown_callers;
};

/* Stacks repeat, so a cache maps the digest of each recent one to its leaf in the tree. */
#define LEAF_CACHE_SIZE (1U << 18)

struct cached_leaf {
	struct stack_digest digest;
	uint32_t node;
	uint8_t cut;
	bool skidded;
	bool unknown_caller;
};

struct worker {
	struct cached_leaf *leaf_cache;
	struct framer *framer;
	struct map groups;
	struct partial_tree *partials; /* by event */
};

struct build {
	const struct selection *selection;
	const struct call_query *query;
	struct worker *workers; /* by thread */
};

static inline uint64_t number_in(struct map *map, const uint64_t *key, size_t key_words,
				 size_t entry_words)
{
	const uint64_t *value = map_get(map, key, key_words);

	return (value - key_words - map->entries) / entry_words + 1;
}

static inline uint64_t descend(struct map *paths, uint64_t parent, uint64_t label)
{
	return number_in(paths, (uint64_t[]){ parent, label }, PATH_WORDS,
			 PATH_WORDS + sizeof(struct call_weight) / sizeof(uint64_t));
}

static uint64_t index_of_group(struct map *groups, const uint64_t *key)
{
	return number_in(groups, key, groups->key_words, groups->entry_words) - 1;
}

struct call_weight call_weight_of(const struct zibs_sample *sample)
{
	static const enum zibs_field latencies[] = {
		[ZIBS_EVENT_OP] = ZIBS_FIELD_MISS_LATENCY,
		[ZIBS_EVENT_FETCH] = ZIBS_FIELD_FETCH_LATENCY,
		[ZIBS_EVENT_TIMER] = ZIBS_FIELD_WEIGHT,
		[ZIBS_EVENT_OTHER] = ZIBS_FIELD_WEIGHT,
	};
	double ops = sample_weight(sample);
	uint64_t latency = 0;

	zibs_sample_get(sample, latencies[sample->event->kind], &latency);
	return (struct call_weight){ 1, ops, ops * (double)latency };
}

/* @group is its number, or 0. */
static struct cached_leaf insert_path(struct partial_tree *partial, uint64_t group,
				      const struct frames *frames)
{
	const struct routine *above = NULL, *unknown_caller = routine_unknown_caller();
	struct cached_leaf leaf = { .cut = frames->cut, .skidded = frames->skidded };

	if (group)
		leaf.node = descend(&partial->paths, 0, group - 1);
	for (size_t i = frames->count; i--;) {
		const struct routine *routine = frames->items[i].routine;

		/* Nameless frames of one binary are no recursion. */
		if (routine->names.symbol || routine != above)
			leaf.node = descend(&partial->paths, leaf.node, (uintptr_t)routine);
		leaf.unknown_caller |= routine == unknown_caller;
		above = routine;
	}
	return leaf;
}

static void add_sample(const struct scan_block *block, size_t thread, void *arg)
{
	const struct build *build = arg;
	const struct field_list *groups = &build->query->groups;
	struct worker *worker = &build->workers[thread];
	struct resolver *resolver = block->resolver;
	struct partial_tree *partial = &worker->partials[resolver->sample->event->index];
	uint64_t group = 0, key[CALLTREE_MAX_GROUPS + 1];
	struct stack_digest digest;
	struct call_weight weight;
	struct cached_leaf *leaf;

	if (groups->count) {
		resolver_make_key(resolver, groups, key);
		group = index_of_group(&worker->groups, key) + 1;
	}
	digest = framer_digest(worker->framer, resolver, group);
	leaf = &worker->leaf_cache[digest.low % LEAF_CACHE_SIZE];
	weight = call_weight_of(resolver->sample);
	if (leaf->digest.low != digest.low || leaf->digest.high != digest.high) {
		*leaf = insert_path(partial, group, framer_finish(worker->framer));
		leaf->digest = digest;
	}
	call_weight_add(map_value(&partial->paths, leaf->node - 1), &weight);
	partial->cut[leaf->cut]++;
	partial->skidded += leaf->skidded;
	partial->unknown_callers += leaf->unknown_caller;
}

static void init_worker(struct worker *worker, const struct build *build)
{
	worker->framer = framer_create(!build->query->no_inlines);
	worker->leaf_cache = g_new0(struct cached_leaf, LEAF_CACHE_SIZE);
	worker->partials = g_new0(struct partial_tree, build->selection->event_count);
	map_init(&worker->groups, build->query->groups.count + 1, 0);
	for (uint32_t i = 0; i < build->selection->event_count; i++)
		map_init(&worker->partials[i].paths, PATH_WORDS, sizeof(struct call_weight));
}

/* @from_groups and @into_groups are NULL without groups. */
static void merge_partial(struct partial_tree *into, struct map *into_groups,
			  const struct partial_tree *from, const struct map *from_groups)
{
	g_autofree uint32_t *numbers = g_new0(uint32_t, from->paths.count + 1);

	for (size_t i = 0; i < from->paths.count; i++) {
		const uint64_t *key = map_key(&from->paths, i);
		uint64_t label = key[LABEL];

		if (from_groups && !key[PARENT])
			label = index_of_group(into_groups, map_key(from_groups, label));
		numbers[i + 1] = descend(&into->paths, numbers[key[PARENT]], label);
		call_weight_add(map_value(&into->paths, numbers[i + 1] - 1),
				map_value(&from->paths, i));
	}
	for (size_t i = 0; i < STACK_CUTS; i++)
		into->cut[i] += from->cut[i];
	into->skidded += from->skidded;
	into->unknown_callers += from->unknown_callers;
}

/* Takes @from. */
static void merge_worker(struct worker *into, struct worker *from, const struct build *build)
{
	for (uint32_t i = 0; i < build->selection->event_count; i++) {
		merge_partial(&into->partials[i], &into->groups, &from->partials[i],
			      build->query->groups.count ? &from->groups : NULL);
		map_release(&from->partials[i].paths);
	}
	map_release(&from->groups);
	g_free(from->partials);
}

static int compare_groups(const uint64_t *a, const uint64_t *b, const struct field_list *fields)
{
	int order = ZIBS_COMPARE(b[fields->count], a[fields->count]);

	for (size_t i = 0; i < fields->count && !order; i++)
		order = field_is_text(fields->fields[i]) ?
				g_strcmp0(field_text(a[i]), field_text(b[i])) :
				ZIBS_COMPARE(a[i], b[i]);
	return order;
}

static int compare_siblings(const void *first, const void *second, void *fields)
{
	const struct call_node *a = *(void *const *)first, *b = *(void *const *)second;

	return ZIBS_COMPARE(b->total.ops, a->total.ops) ?:
		       (a->group ? compare_groups(a->group, b->group, fields) :
				   routine_compare(a->routine, b->routine));
}

static void sort_children(struct call_node *node, GPtrArray *children,
			  const struct field_list *fields)
{
	struct call_node **link = &node->child;

	g_ptr_array_set_size(children, 0);
	for (struct call_node *child = node->child; child; child = child->sibling)
		g_ptr_array_add(children, child);
	qsort_r(children->pdata, children->len, sizeof(void *), compare_siblings, (void *)fields);
	for (size_t i = 0; i < children->len; i++) {
		*link = children->pdata[i];
		link = &(*link)->sibling;
	}
	*link = NULL;
}

static void make_nodes(struct call_tree *tree, const struct map *paths, const struct map *groups)
{
	tree->node_count = paths->count + 1;
	tree->nodes = g_new0(struct call_node, tree->node_count);
	for (size_t i = paths->count; i; i--) {
		const uint64_t *key = map_key(paths, i - 1);
		struct call_node *node = &tree->nodes[i], *parent = &tree->nodes[key[PARENT]];

		if (groups && !key[PARENT])
			node->group = map_key(groups, key[LABEL]);
		else
			memcpy(&node->routine, &key[LABEL], sizeof(key[LABEL]));
		node->self = *(struct call_weight *)map_value(paths, i - 1);
		call_weight_add(&node->total, &node->self);
		call_weight_add(&parent->total, &node->total);
		node->parent = parent;
		node->sibling = parent->child;
		parent->child = node;
	}
}

static void make_tree(struct call_tree *tree, const struct partial_tree *partial,
		      const struct map *groups, const struct field_list *fields)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	memcpy(tree->cut, partial->cut, sizeof(tree->cut));
	tree->skidded = partial->skidded;
	tree->unknown_callers = partial->unknown_callers;
	make_nodes(tree, &partial->paths, fields->count ? groups : NULL);
	for (struct call_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++)
		if (node->child && node->child->sibling)
			sort_children(node, children, fields);
}

/* perf leaves the user's chain out beside a copy, and with it the place of the interrupt. */
static bool has_mixed_registers(const struct input *input, const struct zibs_event *event)
{
	return event->flags & ZIBS_SAMPLER_STACK_COPY && !strcmp(input->summary->format, "perf") &&
	       (zibs_event_is_ibs(event) || event->flags & ZIBS_EVENT_THROUGH_IBS);
}

/* Takes @worker. */
static void make_forest(struct call_forest *forest, struct worker *worker,
			const struct build *build)
{
	const struct selection *selection = build->selection;

	forest->groups = worker->groups;
	forest->trees = g_new0(struct call_tree, selection->event_count);
	for (uint32_t i = 0; i < selection->event_count; i++) {
		if (selection->wanted[i]) {
			struct call_tree *tree = &forest->trees[forest->tree_count++];

			tree->event = &selection->events[i];
			tree->mixed_registers = has_mixed_registers(selection->inputs, tree->event);
			make_tree(tree, &worker->partials[i], &forest->groups,
				  &build->query->groups);
		}
		map_release(&worker->partials[i].paths);
	}
	g_free(worker->partials);
}

int call_forest_build(struct call_forest *forest, const struct selection *selection,
		      const struct call_query *query, struct zibs_error *err)
{
	size_t threads = query->thread_count ?: scan_default_threads();
	g_autofree struct worker *workers = g_new0(struct worker, threads);
	struct build build = { selection, query, workers };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &query->groups) | ZIBS_WANT_STACKS,
		.thread_count = threads,
		.visit = add_sample,
		.by_sample = true,
		.arg = &build,
		.progress = query->progress,
	};
	int status;

	*forest = (struct call_forest){};
	if (query->groups.count > CALLTREE_MAX_GROUPS)
		return zibs_fail(err, -E2BIG, "name fewer",
				 "stacks can be grouped by at most %d fields", CALLTREE_MAX_GROUPS);
	for (size_t i = 0; i < threads; i++)
		init_worker(&workers[i], &build);
	status = scan_run(&scan, err);
	for (size_t i = 0; i < threads; i++) {
		framer_destroy(workers[i].framer);
		g_free(workers[i].leaf_cache);
		if (i)
			merge_worker(workers, &workers[i], &build);
	}
	make_forest(forest, workers, &build);
	return status;
}

void call_forest_release(struct call_forest *forest)
{
	for (size_t i = 0; i < forest->tree_count; i++)
		g_free(forest->trees[i].nodes);
	g_free(forest->trees);
	map_release(&forest->groups);
}

void call_tree_walk(const struct call_tree *tree,
		    void (*visit)(const struct call_node *node, bool entering, void *arg),
		    void *arg)
{
	const struct call_node *node = tree->nodes;

	while (node) {
		visit(node, true, arg);
		if (node->child) {
			node = node->child;
			continue;
		}
		for (; node->parent && !node->sibling; node = node->parent)
			visit(node, false, arg);
		visit(node, false, arg);
		node = node->sibling;
	}
}
