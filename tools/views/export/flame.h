/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What flame graphs share, as folded text, as SVG or on the page: the tree, and its names. */
#ifndef ZIBS_FLAME_H
#define ZIBS_FLAME_H

#include "output/progress.h"
#include "query/stacks/calltree.h"
#include "query/stacks/notes.h"

/* Below the root, a node for each name of a thread. @grid may be NULL. */
static inline void flame_collect(struct call_forest *forest, struct scan *scan, bool no_inlines,
				 const struct time_grid *grid)
{
	call_forest_collect(
		forest, scan,
		&(struct call_query){ { { FIELD_COMM }, 1 }, no_inlines, .grid = grid });
}

/* Notes what its stacks lack. */
static inline void flame_notes_add(struct doc *doc, const struct call_tree *tree,
				   const struct selection *selection)
{
	if (event_has_stacks(tree->event))
		stack_notes_add(doc, tree, selection);
	else
		doc_note(doc, "no_stacks", "There are no call stacks: " RECORD_STACKS_REMEDY ".");
}

/* It may hold any byte. */
static inline const char *flame_name(const struct call_node *node)
{
	if (node->routine)
		return routine_name(node->routine);
	if (!node->group)
		return "all";
	return node->group[1] ? field_text(node->group[0]) : FIELD_NO_TEXT;
}

/* Visits callers before their callees. It starts as the root and 0. */
struct flame_walk {
	const struct call_node *node; /* NULL after the last */
	size_t depth;
};

/* Without @descend it skips the callees. */
static inline void flame_step(struct flame_walk *walk, bool descend)
{
	if (descend && walk->node->child) {
		walk->node = walk->node->child;
		walk->depth++;
		return;
	}
	for (; walk->depth && !walk->node->sibling; walk->depth--)
		walk->node = walk->node->parent;
	walk->node = walk->node->sibling;
}

#endif
