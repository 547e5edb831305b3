// SPDX-License-Identifier: GPL-2.0-or-later
/* The flame graph: as many of the call tree's heaviest frames as its bytes allow. */
#include <math.h>

#include "lib/util.h"
#include "views/export/flame.h"
#include "views/page/frames.h"
#include "views/page/parts.h"

#define MOST_FRAMES 30000 /* of all events */
#define FLAME_CLAIM 10
#define LEFT_OUT UINT32_MAX

struct flame {
	const struct page_event *event;
	const struct call_tree *tree;
	struct json_object *json;
	size_t most_frames;
	size_t most_bytes;
	uint32_t *frames;  /* by node: its own, or LEFT_OUT */
	uint32_t *callers; /* by frame */
	size_t frame_count;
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

/* Return: all nodes, or more of the heaviest than can be kept. A tree may have millions. */
static struct candidate *rank_nodes(const struct flame *flame)
{
	static const double least_shares[] = { 1e-2, 2e-3, 4e-4, 8e-5, 0 };
	GArray *ranked = g_array_new(FALSE, FALSE, sizeof(struct candidate));

	for (size_t i = 0; i < ARRAY_SIZE(least_shares) && ranked->len <= flame->most_frames; i++) {
		g_array_set_size(ranked, 0);
		find_candidates(flame, least_shares[i], ranked);
	}
	g_array_sort(ranked, compare_candidates);
	return (void *)g_array_free(ranked, FALSE);
}

static void link_routine(const struct page_event *event, const struct routine *routine,
			 struct json_object *json)
{
	const struct code_names *names = &routine->names;
	uint64_t key[] = { (uintptr_t)names->symbol, (uintptr_t)names->dso,
			   !!names->dso << 1 | !!names->symbol };
	uint32_t row = map_find_index(&event->function_rows->numbers, key, ARRAY_SIZE(key));
	struct json_object *listing = page_listing_of(event, names->symbol);

	if (listing)
		page_add(json, "listing", listing);
	if (row != MAP_ABSENT && !routine->inlined)
		page_add(json, "row", page_index(row));
}

static void keep(struct flame *flame, struct page_frames *frames, size_t index)
{
	const struct call_node *node = &flame->tree->nodes[index];
	size_t caller = node->parent ? flame->frames[node->parent - flame->tree->nodes] : 0;
	struct json_object *routine =
		page_frames_add(frames, caller, node->routine, flame_name(node));

	if (routine && node->routine)
		link_routine(flame->event, node->routine, routine);
	flame->callers[flame->frame_count] = caller;
	flame->frames[index] = flame->frame_count++;
}

static void choose_frames(struct flame *flame, struct page_frames *frames)
{
	g_autofree struct candidate *ranked = rank_nodes(flame);
	size_t count = flame->tree->node_count;

	memset(flame->frames, 0xff, count * sizeof(*flame->frames));
	do
		keep(flame, frames, ranked[frames->count].node);
	while (frames->count < MIN(count, flame->most_frames) && frames->bytes < flame->most_bytes);
	if (frames->count < count)
		page_note(
			flame->json,
			"To keep the page small, %zu of %zu frames are left out, none of over %.2g%% of the whole recording. Their callers still count them; `zibs export --format folded` has all.",
			count - frames->count, count, ranked[frames->count].share);
}

static void fill_cube(struct flame *flame, struct cube *cube)
{
	const struct call_tree *tree = flame->tree;
	bool counts = tree->event->kind != ZIBS_EVENT_WALL; /* an interval may be in many slices */

	/* A parent comes before its children. */
	for (size_t i = 1; i < tree->node_count; i++)
		if (flame->frames[i] == LEFT_OUT)
			flame->frames[i] = flame->frames[tree->nodes[i].parent - tree->nodes];
	for (size_t i = 0; i < tree->cells->len; i++) {
		const struct call_cell *cell = &g_array_index(tree->cells, struct call_cell, i);
		double sums[1 + WEIGHTS] = { counts ? (double)cell->self.samples : 0 };

		for (size_t weight = 0; weight < flame->event->weight_count; weight++)
			sums[1 + weight] = weight_in(&cell->self, flame->event->weights[weight]);
		cube_add(cube, flame->frames[cell->node], cell->cell, sums);
	}
}

static void add_flame(struct page_parts *parts, const struct page_event *event,
		      const struct call_tree *tree)
{
	g_autofree uint32_t *frames_of_nodes = g_new(uint32_t, tree->node_count);
	struct flame flame = { event,
			       tree,
			       page_part(event->json, "flame"),
			       MOST_FRAMES / parts->event_count,
			       FLAME_BYTES / parts->event_count,
			       frames_of_nodes,
			       .callers = g_new0(uint32_t, MOST_FRAMES) };
	g_autoptr(Doc) notes = doc_new(&text_writer);
	struct page_frames frames;
	struct cube *cube;

	page_frames_init(&frames, flame.json);
	if (event->function_rows) {
		flame_notes_add(notes, tree, parts->selection);
		page_notes(flame.json, notes);
		choose_frames(&flame, &frames);
	} else {
		page_note(flame.json, "There are no samples.");
	}
	page_frames_finish(&frames, flame.frame_count < tree->node_count);
	cube = cube_new(&parts->cubes, flame.frame_count, 1 + event->weight_count, FLAME_CLAIM);
	cube->parents = flame.callers;
	page_add(flame.json, "cube", page_index(cube->index));
	if (flame.frame_count)
		fill_cube(&flame, cube);
}

void page_add_flames(struct page_parts *parts)
{
	for (size_t i = 0; i < parts->event_count; i++)
		add_flame(parts, &parts->events[i], &parts->page->profiles->flames.trees[i]);
}
