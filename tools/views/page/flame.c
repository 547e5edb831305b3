// SPDX-License-Identifier: GPL-2.0-or-later
/* The flame graph: as many of the call tree's heaviest frames as its bytes allow. */
#include <math.h>

#include "lib/util.h"
#include "views/export/flame.h"
#include "views/page/parts.h"

#define MOST_FRAMES 40000

struct flame {
	const struct page_event *event;
	const struct call_tree *tree;
	struct json_object *routines;
	GHashTable *indexes;	     /* a routine or a group -> its index in @routines, plus 1 */
	struct json_object **frames; /* by node; NULL for one that is left out */
	size_t bytes;
};

struct candidate {
	double share; /* by the weight that gives it most */
	size_t turn;  /* in a walk of the tree; the numbers of its nodes depend on threads */
	size_t node;
};

static double share_of(const struct flame *flame, const struct call_weight *part, size_t weight)
{
	return 100 * weight_in(part, flame->event->weights[weight]) /
	       weight_in(&flame->tree->nodes->total, flame->event->weights[weight]);
}

/* A caller weighs no less than its callees and has an earlier turn, so it sorts before them. */
static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return ZIBS_COMPARE(b->share, a->share) ?: ZIBS_COMPARE(a->turn, b->turn);
}

/* Appends the nodes that have at least this share. Their callers have it too. */
static void find_candidates(const struct flame *flame, double least, GArray *candidates)
{
	const struct call_node *nodes = flame->tree->nodes;
	struct candidate next = { 0 };

	for (struct flame_walk walk = { .node = nodes }; walk.node;
	     flame_step(&walk, next.share >= least)) {
		next = (struct candidate){ .turn = candidates->len, .node = walk.node - nodes };
		for (size_t weight = 0; weight < flame->event->weight_count; weight++)
			next.share = fmax(next.share, share_of(flame, &walk.node->total, weight));
		if (next.share >= least)
			g_array_append_val(candidates, next);
	}
}

/* Return: all nodes, or more than MOST_FRAMES of the heaviest. A tree may have millions. */
static struct candidate *rank_nodes(const struct flame *flame)
{
	static const double least_shares[] = { 1e-2, 2e-3, 4e-4, 8e-5, 0 };
	GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct candidate));

	for (size_t i = 0; i < ARRAY_SIZE(least_shares) && ranked->len <= MOST_FRAMES; i++) {
		g_array_set_size(ranked, 0);
		find_candidates(flame, least_shares[i], ranked);
	}
	g_array_sort(ranked, compare_candidates);
	return (void *)g_array_free(ranked, FALSE);
}

static const char *kind_of(const struct routine *routine)
{
	if (!routine || routine == routine_unknown_caller())
		return "group";
	if (routine->kernel)
		return "kernel";
	return routine->inlined ? "inlined" : "user";
}

static size_t routine_index(struct flame *flame, const struct call_node *node)
{
	const struct routine *routine = node->routine;
	const void *key = routine ? (const void *)routine : node;
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(flame->indexes, key));
	const char *symbol = routine ? routine->names.symbol : NULL;
	struct json_object *json;

	if (number)
		return number - 1;
	json = page_object(flame->routines, NULL);
	page_add(json, "name", page_name(flame_name(node)));
	page_add(json, "label", page_label(symbol));
	page_add(json, "dso", page_name(symbol ? routine->names.dso : NULL));
	page_add(json, "kind", page_text(kind_of(routine)));
	page_add(json, "listing", page_listing_of(flame->event, symbol));
	flame->bytes += page_bytes(json);
	number = json_object_array_length(flame->routines);
	g_hash_table_insert(flame->indexes, (void *)key, GSIZE_TO_POINTER(number));
	return number - 1;
}

static void keep(struct flame *flame, size_t index)
{
	const struct call_node *node = &flame->tree->nodes[index];
	struct json_object *frame = flame->frames[index] = page_array(NULL, NULL);
	size_t depth = 0;

	for (const struct call_node *above = node->parent; above; above = above->parent)
		depth++;
	page_add(frame, NULL, json_object_new_uint64(depth));
	page_add(frame, NULL, json_object_new_uint64(routine_index(flame, node)));
	page_add(frame, NULL, json_object_new_uint64(node->total.samples));
	for (size_t weight = 0; weight < flame->event->weight_count; weight++) {
		page_add(frame, NULL, page_number(share_of(flame, &node->total, weight)));
		page_add(frame, NULL, page_number(share_of(flame, &node->self, weight)));
	}
	flame->bytes += page_bytes(frame);
}

static void prune(struct flame *flame, struct json_object *part, size_t budget)
{
	g_autofree struct candidate *ranked = rank_nodes(flame);
	size_t count = flame->tree->node_count, kept = 0;

	while (kept < MIN(count, MOST_FRAMES) && flame->bytes < budget)
		keep(flame, ranked[kept++].node);
	page_add(part, "pruned", json_object_new_boolean(kept < count));
	if (kept < count)
		page_note(
			part,
			"To keep the page small, %zu of %zu frames are left out, none of over %.2g%%. Their callers still count them; `zibs export --format folded` has all.",
			count - kept, count, ranked[kept].share);
}

static void add_notes(struct json_object *part, const struct call_tree *tree,
		      const struct selection *selection)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);

	flame_notes_add(doc, tree, selection);
	page_notes(part, doc);
}

static void add_flame(const struct page_event *event, const struct call_tree *tree,
		      const struct selection *selection, size_t budget)
{
	struct json_object *part = page_part(event->json, "flame");
	struct json_object *list = page_array(part, "frames");
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	g_autofree struct json_object **frames = g_new0(struct json_object *, tree->node_count);
	struct flame flame = { event, tree, page_array(part, "routines"), indexes,
			       .frames = frames };
	struct json_object *frame;

	if (!event->functions->row_count) {
		page_note(part, "There are no samples.");
		return;
	}
	add_notes(part, tree, selection);
	prune(&flame, part, budget);
	for (struct flame_walk walk = { .node = tree->nodes }; walk.node;
	     flame_step(&walk, frame)) {
		frame = frames[walk.node - tree->nodes];
		if (frame)
			page_add(list, NULL, frame);
	}
}

void page_add_flames(const struct page_parts *parts)
{
	for (size_t i = 0; i < parts->event_count; i++)
		add_flame(&parts->events[i], &parts->page->profiles->flames.trees[i],
			  parts->selection, FLAME_BYTES / parts->event_count);
}
