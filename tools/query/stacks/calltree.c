// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/util.h"
#include "query/grid.h"
#include "query/stacks/calltree.h"

/*
 * A path is a stack of functions: its caller's path and one more routine. Paths are numbered from
 * 1, and 0 is the empty one. Samples are added up by path and group, and the trees are made of
 * those bins at the end.
 */
enum {
	PATH_CALLER,
	PATH_ROUTINE,
	PATH_WORDS
};

/* The first word of a bin's key. The group's key follows it. */
struct leaf {
	uint32_t path;
	uint16_t event;
	uint8_t cut;
	bool skidded : 1;
	bool unknown_caller : 1;
	uint8_t zeros : 6;
};

_Static_assert(sizeof(struct leaf) == sizeof(uint64_t), "one word of a key");

/* Stacks repeat, so a cache maps the digest of each recent one to its leaf. */
#define LEAF_CACHE_SIZE (1U << 18)

struct path_cache {
	struct map paths; /* those that this thread has met -> their numbers; it spares the lock */
	struct cached_leaf {
		struct stack_digest digest;
		struct leaf leaf;
	} leaves[LEAF_CACHE_SIZE];
};

struct build {
	struct call_forest *forest;
	const struct selection *selection;
	struct call_query query;
	struct state_kind
		cache_kind; /* its own, since another forest numbers its paths otherwise */
	GMutex lock;
	struct map paths; /* a path's number is its index plus 1 */
	/* These and the forest's trees are by the event's index, until unwanted events are dropped.
	 */
	struct map *drafts;
};

static void init_cache(void *cache, struct resolver *resolver G_GNUC_UNUSED)
{
	map_init(&((struct path_cache *)cache)->paths, PATH_WORDS, sizeof(uint64_t));
}

static void release_cache(void *cache)
{
	map_release(&((struct path_cache *)cache)->paths);
}

static uint32_t extend_path(struct build *build, struct path_cache *cache, uint32_t caller,
			    const struct routine *routine)
{
	uint64_t key[PATH_WORDS] = { caller, (uintptr_t)routine };
	uint64_t *number = map_get(&cache->paths, key, PATH_WORDS);

	if (!*number) {
		g_mutex_lock(&build->lock);
		*number = map_get_index(&build->paths, key, PATH_WORDS) + 1;
		g_mutex_unlock(&build->lock);
	}
	return *number;
}

static struct leaf find_leaf(struct build *build, struct path_cache *cache,
			     struct resolver *resolver)
{
	const struct frames *frames = resolver_frames(resolver, !build->query.no_inlines);
	const struct routine *above = NULL, *unknown_caller = routine_unknown_caller();
	struct leaf leaf = { .event = selection_event_of(build->selection, resolver->sample),
			     .cut = frames->cut,
			     .skidded = frames->skidded };

	for (size_t i = frames->count; i--;) {
		const struct routine *routine = frames->items[i].routine;

		/* Nameless frames of one binary are no recursion. */
		if (routine->names.symbol || routine != above)
			leaf.path = extend_path(build, cache, leaf.path, routine);
		leaf.unknown_caller |= routine == unknown_caller;
		above = routine;
	}
	return leaf;
}

/* A node while its tree grows. Its key is its group's index above its path's number. */
struct draft_node {
	uint64_t parent; /* its number, which is its index plus 1; the root's is 0 */
	struct call_weight self;
};

static uint32_t caller_of(struct build *build, uint32_t path)
{
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&build->lock);

	return map_key(&build->paths, path - 1)[PATH_CALLER];
}

/* With groups, the empty path is the group's own node. Return: the node's number. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack */
static uint64_t draft_node(struct build *build, struct map *draft, uint64_t group, uint32_t path)
{
	uint64_t key = group << 32 | path, parent = 0;
	uint32_t index = map_find_index(draft, &key, 1);
	struct draft_node *node;

	if (index != MAP_ABSENT)
		return index + 1;
	if (path)
		parent = draft_node(build, draft, group, caller_of(build, path));
	else if (!build->query.groups.count)
		return 0;
	node = map_insert(draft, &key);
	node->parent = parent;
	return draft->count;
}

static void add_bin(struct build *build, struct call_tree *tree, struct map *draft,
		    struct leaf leaf, struct bin bin)
{
	struct map *groups = &build->forest->groups;
	struct call_cell cell = { .cell = grid_take_cell(&bin.key[groups->key_words]) };
	uint64_t group = map_get_index(groups, bin.key + 1, groups->key_words);
	uint64_t number = draft_node(build, draft, group, leaf.path);
	uint64_t samples = (uint64_t)bin.sums[SUM_SAMPLES];

	call_weight_add_sums(&((struct draft_node *)map_value(draft, number - 1))->self, bin.sums);
	if (build->query.grid) {
		cell.node = number;
		call_weight_add_sums(&cell.self, bin.sums);
		g_array_append_val(tree->cells, cell);
	}
	tree->cut[leaf.cut] += samples;
	tree->skidded += leaf.skidded * samples;
	tree->unknown_callers += leaf.unknown_caller * samples;
}

static void add_bins(const struct histogram *histogram, void *arg)
{
	struct build *build = arg;

	for_each_bin(bin, histogram) {
		struct leaf leaf;

		memcpy(&leaf, bin.key, sizeof(leaf));
		add_bin(build, &build->forest->trees[leaf.event], &build->drafts[leaf.event], leaf,
			bin);
	}
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	struct resolver *resolver = tile->resolver;
	struct build *build = arg;
	struct path_cache *cache = resolver_state(resolver, &build->cache_kind);
	struct stack_digest digests[TILE_SAMPLES], *next = digests;
	size_t key_words = histogram->bins.key_words;
	uint64_t *key = g_newa(uint64_t, TILE_SAMPLES * key_words);

	resolver_locate(resolver, tile->selected);
	for_each_sample(resolver, tile->selected) {
		*next = resolver_digest_stack(resolver, !build->query.no_inlines);
		__builtin_prefetch(&cache->leaves[next++->low % LEAF_CACHE_SIZE]);
	}
	resolver_make_keys(resolver, &build->query.groups, tile->selected, key + 1, key_words);
	next = digests;
	for_each_sample(resolver, tile->selected) {
		struct stack_digest digest = *next++;
		struct cached_leaf *cached = &cache->leaves[digest.low % LEAF_CACHE_SIZE];
		double sums[WEIGHT_SUMS];

		weigh_selected(build->selection, resolver->sample, sums);
		if (cached->digest.low != digest.low || cached->digest.high != digest.high)
			*cached = (struct cached_leaf){ digest, find_leaf(build, cache, resolver) };
		memcpy(key, &cached->leaf, sizeof(cached->leaf));
		grid_add(build->query.grid, tile, histogram, (struct bin){ key, sums });
		key += key_words;
	}
	if (build->query.grid)
		grid_drain(histogram, add_bins, build);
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

	return ZIBS_COMPARE(b->total.time, a->total.time)	?:
		       ZIBS_COMPARE(b->total.ops, a->total.ops) ?:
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

static void make_nodes(const struct build *build, struct call_tree *tree, const struct map *draft)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	tree->node_count = draft->count + 1;
	tree->nodes = g_new0(struct call_node, tree->node_count);
	for (size_t i = draft->count; i; i--) {
		const struct draft_node *drafted = map_value(draft, i - 1);
		struct call_node *node = &tree->nodes[i], *parent = &tree->nodes[drafted->parent];
		uint64_t key = *map_key(draft, i - 1);
		uint32_t path = key;

		if (path)
			memcpy(&node->routine, &map_key(&build->paths, path - 1)[PATH_ROUTINE],
			       sizeof(uint64_t));
		else
			node->group = map_key(&build->forest->groups, key >> 32);
		node->self = drafted->self;
		call_weight_add(&node->total, &node->self);
		call_weight_add(&parent->total, &node->total);
		node->parent = parent;
		node->sibling = parent->child;
		parent->child = node;
	}
	for (struct call_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++)
		if (node->child && node->child->sibling)
			sort_children(node, children, &build->query.groups);
}

/* perf leaves the user's chain out beside a copy, and with it the place of the interrupt. */
static bool has_mixed_registers(const struct input *input, const struct zibs_event *event)
{
	return event->flags & ZIBS_SAMPLER_STACK_COPY && !strcmp(input->summary->format, "perf") &&
	       zibs_event_uses_ibs(event);
}

static void make_forest(const struct histogram *histogram, void *arg)
{
	g_autofree struct build *build = arg;
	const struct selection *selection = build->selection;
	g_autofree struct map *drafts = build->drafts;
	struct call_forest *forest = build->forest;

	add_bins(histogram, build);
	for (uint32_t i = 0; i < selection->event_count; i++) {
		struct call_tree tree = forest->trees[i];

		if (selection->wanted[i]) {
			tree.event = &selection->events[i];
			tree.mixed_registers = has_mixed_registers(selection->inputs, tree.event);
			make_nodes(build, &tree, &drafts[i]);
			forest->trees[forest->tree_count++] = tree;
		}
		map_release(&drafts[i]);
	}
	map_release(&build->paths);
	g_mutex_clear(&build->lock);
}

void call_forest_collect(struct call_forest *forest, struct scan *scan,
			 const struct call_query *query)
{
	struct build *build = g_new(struct build, 1);
	size_t group_words = query->groups.count + 1;

	*build = (struct build){ forest, scan->selection, *query,
				 .cache_kind = { sizeof(struct path_cache), init_cache,
						 release_cache } };
	g_mutex_init(&build->lock);
	map_init(&build->paths, PATH_WORDS, 0);
	*forest = (struct call_forest){ .trees = g_new0(struct call_tree,
							scan->selection->event_count) };
	build->drafts = g_new(struct map, scan->selection->event_count);
	for (uint32_t i = 0; i < scan->selection->event_count; i++) {
		map_init(&build->drafts[i], 1, sizeof(struct draft_node));
		if (scan->selection->wanted[i])
			forest->trees[i].cells =
				g_array_new(FALSE, FALSE, sizeof(struct call_cell));
	}
	map_init(&forest->groups, group_words, 0);
	scan_add(scan,
		 &(struct collector){
			 .regs = selection_regs(scan->selection, &query->groups) | ZIBS_WANT_STACKS,
			 .shapes = { { 1 + group_words, WEIGHT_SUMS } },
			 .add = add_tile,
			 .finish = make_forest,
			 .arg = build,
			 .timed = !query->untimed &&
				  selection_timer(scan->selection, &query->groups),
		 });
}

void call_forest_release(struct call_forest *forest)
{
	for (size_t i = 0; i < forest->tree_count; i++) {
		g_free(forest->trees[i].nodes);
		g_array_unref(forest->trees[i].cells);
	}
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
