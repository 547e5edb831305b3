/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is missing from a tree's stacks, and how to record it. */
#ifndef ZIBS_QUERY_STACKS_NOTES_H
#define ZIBS_QUERY_STACKS_NOTES_H

#include "query/stacks/calltree.h"

/* Appends sentences, for g_free(). */
void stack_notes_add(GPtrArray *notes, const struct call_tree *tree,
		     const struct selection *selection);
/* The samples that were cut, by cause, and those with inferred or unknown callers. */
struct json_object *stack_counts_to_json(const struct call_tree *tree);

#endif
