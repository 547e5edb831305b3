// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "errors.h"
#include "query/scan.h"
#include "query/stacks/calltree.h"
#include "util.h"

/*
 * A growing tree is a map from a parent's number and a label to the weight of the samples that end
 * there. A node's number is its index plus one; the root's is 0. A label is the address of a
 * routine or, for the root's children if there are groups, a group's index.
 */
enum {
	PARENT,
	LABEL,
	PATH_WORDS
};

/* What one thread has of one event. */
struct sapling {
	struct map paths;
	uint64_t cut[STACK_CUTS];
	uint64_t skidded;
	uint64_t unknown_callers;
};

/* Stacks repeat, and so where each of the latest ended in the tree is kept. */
#define ENDINGS (1U << 18)

struct ending {
	struct stack_digest digest;
	uint32_t node;
	uint8_t cut;
	bool skidded;
	bool unknown_caller;
};

struct grower {
	struct ending *endings;
	struct framer *framer;
	struct map groups;
	struct sapling *saplings; /* by event */
};

struct growth {
	const struct selection *selection;
	const struct call_query *query;
	struct grower *growers; /* by thread */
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
static struct ending grow_path(struct sapling *sapling, uint64_t group, const struct frames *frames)
{
	const struct routine *above = NULL, *unknown_caller = routine_unknown_caller();
	struct ending ending = { .cut = frames->cut, .skidded = frames->skidded };

	if (group)
		ending.node = descend(&sapling->paths, 0, group - 1);
	for (size_t i = frames->count; i--;) {
		const struct routine *routine = frames->items[i].routine;

		/* Nameless frames of one binary are no recursion. */
		if (routine->names.symbol || routine != above)
			ending.node = descend(&sapling->paths, ending.node, (uintptr_t)routine);
		ending.unknown_caller |= routine == unknown_caller;
		above = routine;
	}
	return ending;
}

static void add_sample(const struct scan_block *block, size_t thread, void *arg)
{
	const struct growth *growth = arg;
	const struct field_list *groups = &growth->query->groups;
	struct grower *grower = &growth->growers[thread];
	struct resolver *resolver = block->resolver;
	struct sapling *sapling = &grower->saplings[resolver->sample->event->index];
	uint64_t group = 0, key[CALLTREE_MAX_GROUPS + 1];
	struct stack_digest digest;
	struct call_weight weight;
	struct ending *ending;

	if (groups->count) {
		resolver_make_key(resolver, groups, key);
		group = index_of_group(&grower->groups, key) + 1;
	}
	digest = framer_digest(grower->framer, resolver, group);
	ending = &grower->endings[digest.low % ENDINGS];
	weight = call_weight_of(resolver->sample);
	if (ending->digest.low != digest.low || ending->digest.high != digest.high) {
		*ending = grow_path(sapling, group, framer_finish(grower->framer));
		ending->digest = digest;
	}
	call_weight_add(map_value(&sapling->paths, ending->node - 1), &weight);
	sapling->cut[ending->cut]++;
	sapling->skidded += ending->skidded;
	sapling->unknown_callers += ending->unknown_caller;
}

static void init_grower(struct grower *grower, const struct growth *growth)
{
	grower->framer = framer_create(!growth->query->no_inlines);
	grower->endings = g_new0(struct ending, ENDINGS);
	grower->saplings = g_new0(struct sapling, growth->selection->event_count);
	map_init(&grower->groups, growth->query->groups.count + 1, 0);
	for (uint32_t i = 0; i < growth->selection->event_count; i++)
		map_init(&grower->saplings[i].paths, PATH_WORDS, sizeof(struct call_weight));
}

/* @from_groups and @into_groups are NULL without groups. */
static void graft(struct sapling *into, struct map *into_groups, const struct sapling *from,
		  const struct map *from_groups)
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
static void merge_grower(struct grower *into, struct grower *from, const struct growth *growth)
{
	for (uint32_t i = 0; i < growth->selection->event_count; i++) {
		graft(&into->saplings[i], &into->groups, &from->saplings[i],
		      growth->query->groups.count ? &from->groups : NULL);
		map_release(&from->saplings[i].paths);
	}
	map_release(&from->groups);
	g_free(from->saplings);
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

static void make_tree(struct call_tree *tree, const struct sapling *sapling,
		      const struct map *groups, const struct field_list *fields)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	memcpy(tree->cut, sapling->cut, sizeof(tree->cut));
	tree->skidded = sapling->skidded;
	tree->unknown_callers = sapling->unknown_callers;
	make_nodes(tree, &sapling->paths, fields->count ? groups : NULL);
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

/* Takes @grower. */
static void make_forest(struct call_forest *forest, struct grower *grower,
			const struct growth *growth)
{
	const struct selection *selection = growth->selection;

	forest->groups = grower->groups;
	forest->trees = g_new0(struct call_tree, selection->event_count);
	for (uint32_t i = 0; i < selection->event_count; i++) {
		if (selection->wanted[i]) {
			struct call_tree *tree = &forest->trees[forest->tree_count++];

			tree->event = &selection->events[i];
			tree->mixed_registers = has_mixed_registers(selection->inputs, tree->event);
			make_tree(tree, &grower->saplings[i], &forest->groups,
				  &growth->query->groups);
		}
		map_release(&grower->saplings[i].paths);
	}
	g_free(grower->saplings);
}

int call_forest_build(struct call_forest *forest, const struct selection *selection,
		      const struct call_query *query, struct zibs_error *err)
{
	size_t threads = query->thread_count ?: scan_default_threads();
	g_autofree struct grower *growers = g_new0(struct grower, threads);
	struct growth growth = { selection, query, growers };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &query->groups) | ZIBS_WANT_STACKS,
		.thread_count = threads,
		.visit = add_sample,
		.by_sample = true,
		.arg = &growth,
		.progress = query->progress,
	};
	int status;

	*forest = (struct call_forest){};
	if (query->groups.count > CALLTREE_MAX_GROUPS)
		return zibs_fail(err, -E2BIG, "name fewer",
				 "stacks can be grouped by at most %d fields", CALLTREE_MAX_GROUPS);
	for (size_t i = 0; i < threads; i++)
		init_grower(&growers[i], &growth);
	status = scan_run(&scan, err);
	for (size_t i = 0; i < threads; i++) {
		framer_destroy(growers[i].framer);
		g_free(growers[i].endings);
		if (i)
			merge_grower(growers, &growers[i], &growth);
	}
	make_forest(forest, growers, &growth);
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
