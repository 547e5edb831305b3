// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "query/stacks/notes.h"
#include "symbols/jit/runtime.h"

/* Of the stacks. Every run has a few odd ones, which JSON counts and text spares the reader. */
#define WORTH_A_NOTE 0.01
#define JVM_WORDS \
	"end in code that cannot be unwound; compiled Java is such code unless java runs with -XX:+PreserveFramePointer"

static const struct {
	const char *key;
	const char *words;
} cuts[STACK_CUTS] = {
	[STACK_CUT_DEPTH] = { "depth",
			      "were deeper than can be captured, so their outermost callers are missing" },
	[STACK_CUT_COPY] = { "copy",
			     "were cut where their copy ended, so their outermost callers are missing; -g copies the most, 64K, where its rings are not kept small; code with frame pointers needs no copy" },
	[STACK_CUT_NO_RULE] = { "no_rule",
				"end in code that cannot be unwound; if its binary is missing or has changed, give the one that ran to --symfs, or record with -g, which also follows frame pointers to other stacks" },
	[STACK_CUT_MISSING] = { "missing",
				"are missing: the sample was a guest's, had no address, or its stack could not be read" },
	[STACK_CUT_NO_FRAME_POINTER] = { "no_frame_pointer",
					 "end at once, in code without frame pointers; record with -g, which needs none" },
	[STACK_CUT_LATE] = { "late",
			     "were not unwound in time, since the recorder was still reading their binaries; record again, or sample less often" },
};

static void add_count(struct doc *doc, const char *code, const struct call_tree *tree,
		      uint64_t count, const char *words)
{
	uint64_t all = tree->nodes->total.samples;

	doc_note(doc, code, "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) %s.", count, all,
		 100.0 * (double)count / (double)all, words);
}

static bool ran_jvm(const struct selection *selection)
{
	for (size_t input = 0; input < selection->input_count; input++) {
		const struct zibs_summary *summary = selection->inputs[input].summary;

		for (size_t at = 0; at < summary->binary_count; at++)
			if (maps_jvm(&summary->binaries[at]))
				return true;
	}
	return false;
}

static const char *words_of_cut(enum stack_cut cut, const struct zibs_event *event,
				const struct selection *selection)
{
	if ((cut == STACK_CUT_NO_RULE || cut == STACK_CUT_NO_FRAME_POINTER) && ran_jvm(selection))
		return JVM_WORDS;
	if (cut == STACK_CUT_NO_RULE && event->flags & ZIBS_EVENT_UNWOUND)
		return "end in code with neither unwinding rules nor a frame pointer, or whose binary was gone before it could be read; build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer";
	return cuts[cut].words;
}

void stack_notes_add(struct doc *doc, const struct call_tree *tree,
		     const struct selection *selection)
{
	double many = MAX(WORTH_A_NOTE * (double)tree->nodes->total.samples, 1);

	if (tree->mixed_registers)
		doc_note(
			doc, "mixed_registers",
			"With IBS, perf pairs the sampled address with the registers of the later interrupt, so some callers may be wrong; `zibs record -g` keeps them apart.");
	for (size_t i = STACK_WHOLE + 1; i < STACK_CUTS; i++)
		if ((double)tree->cut[i] >=
		    (i == STACK_CUT_COPY || i == STACK_CUT_DEPTH || i == STACK_CUT_LATE ? 1 : many))
			add_count(doc, "cut_stacks", tree, tree->cut[i],
				  words_of_cut(i, tree->event, selection));
	if ((double)tree->skidded >= many)
		add_count(
			doc, "inferred_callers", tree, tree->skidded,
			"were taken after the sampled function had returned; its caller is inferred from the calls that other stacks show");
	if ((double)tree->unknown_callers >= many)
		add_count(
			doc, "unknown_callers", tree, tree->unknown_callers,
			tree->event->flags & ZIBS_EVENT_COPIES ?
				"have an [unknown caller], where the interrupt came too late to tell" :
				"have an [unknown caller], above a function that had no frame of its own just then, or where the interrupt came too late to tell; `record -g` shows the former");
}

void stack_counts_put(struct doc *doc, const struct call_tree *tree)
{
	struct doc *cut;

	doc_value(doc, "whole", cell_number(tree->cut[STACK_WHOLE]));
	cut = doc_section(doc, "cut");
	for (size_t i = STACK_WHOLE + 1; i < STACK_CUTS; i++)
		doc_value(cut, cuts[i].key, cell_number(tree->cut[i]));
	doc_value(doc, "inferred_caller", cell_number(tree->skidded));
	doc_value(doc, "unknown_caller", cell_number(tree->unknown_callers));
}
