/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is missing from a tree's stacks, and how to record it. */
#ifndef ZIBS_QUERY_STACKS_NOTES_H
#define ZIBS_QUERY_STACKS_NOTES_H

#include "output/document.h"
#include "query/stacks/calltree.h"

void stack_notes_add(struct doc *doc, const struct call_tree *tree,
		     const struct selection *selection);
/* The samples that were cut, by cause, and those with inferred or unknown callers. */
void stack_counts_put(struct doc *doc, const struct call_tree *tree);

#endif
