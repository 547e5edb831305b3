// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * IBS gives every op the same chance, and all instructions of a block run equally often. So a
 * block's count is the mean of their samples, and the samples of its branch divide that count among
 * its edges. Balancing the flow then lets well-sampled blocks correct their neighbours.
 */
#include <math.h>

#include "query/counts/blocks.h"
#include "query/counts/flow.h"

/* An instruction with this much more than its block's mean has several ops. */
#define OUTLIER_RATIO 1.25
#define OUTLIER_DEVIATIONS 4
/* An arc without samples is known poorly, but to say how poorly would slow the balancing. */
#define UNIT_MAX 8
/* A count below this is what the balancing has spilled into code that shows no sign of running. */
#define NOISE 0.02

/* What the samples say of an instruction. */
struct evidence {
	double ops;
	double fused; /* those of @ops that also stand for a neighbour, which then has no sample */
	double branches;
	bool several_ops;
	bool targeted; /* by a sampled branch */
	size_t node;   /* in the graph, of the block that starts here; or FLOW_OUTSIDE */
};

struct estimation {
	struct counted_function *function;
	const struct function_samples *samples;
	const struct disassembly *code;
	struct evidence *evidence; /* by instruction */
	GArray *outcomes; /* of struct edge, by instruction: the sampled branches, in samples */
	size_t next_outcome;
	/* A block is two nodes, with an arc between them. These arcs come first. */
	GArray *arcs;
	bool *has_predecessor; /* by node */
	GArray *edge_arcs;     /* of size_t: the arc that has the count of each edge */
};

static uint64_t address_after(const struct code_entry *entry)
{
	return entry->address + entry->length;
}

/* A fused compare and branch is sampled at either's address. Return: the branch, if there is one.
 */
static size_t branch_of(const struct disassembly *code, size_t index)
{
	if (code->entries[index].flow != FLOW_NEXT)
		return index;
	if (index + 1 < code->count && code->entries[index + 1].flow == FLOW_BRANCH)
		return index + 1;
	return NO_INSTRUCTION;
}

static void add_outcome(struct estimation *at, const struct site *site, size_t sampled,
			double samples)
{
	struct edge outcome = { branch_of(at->code, sampled), .count = samples };
	const struct code_entry *branch;
	size_t target;

	if (outcome.from == NO_INSTRUCTION)
		return;
	branch = &at->code->entries[outcome.from];
	if (branch->flow == FLOW_BRANCH && !(site->flags & SITE_TAKEN))
		outcome.to = address_after(branch);
	else if (branch->target || branch->callee)
		outcome.to = branch->target ?: branch->callee;
	else if (site->distance)
		outcome.to = at->code->entries[sampled].address + site->distance;
	outcome.mispredicted = site->flags & SITE_MISPREDICTED ? samples : 0;
	g_array_append_val(at->outcomes, outcome);
	at->evidence[outcome.from].branches += samples;
	target = code_find(at->code, outcome.to);
	if (target != NO_INSTRUCTION && site->flags & SITE_TAKEN)
		at->evidence[target].targeted = true;
}

static void add_site(struct estimation *at, const struct site *site)
{
	uint64_t address = at->function->address + (site->offset - at->function->symbol->start);
	double samples = site->periods / at->samples->period;
	size_t index = code_find(at->code, address);
	struct evidence *evidence;

	if (index == NO_INSTRUCTION)
		return;
	evidence = &at->evidence[index];
	at->function->samples += samples;
	if (site->flags & SITE_BRANCH)
		add_outcome(at, site, index, samples);
	/* A call has more ops than one, but only one of them is the branch. */
	else if (at->samples->of_ops && at->code->entries[index].flow != FLOW_NEXT)
		return;
	evidence->ops += samples;
	evidence->fused += site->flags & SITE_FUSED ? samples : 0;
	evidence->several_ops |= (site->flags & (SITE_MICROCODE | SITE_BRANCH)) == SITE_MICROCODE;
}

static bool is_entered(const struct estimation *at, size_t index)
{
	uint64_t into = at->code->entries[index].address - at->function->address;

	return !index ||
	       g_hash_table_contains(at->samples->entered,
				     GSIZE_TO_POINTER(at->function->symbol->start + into));
}

static bool is_known_target(const struct estimation *at, size_t index)
{
	return at->code->entries[index].jumped_to || at->evidence[index].targeted ||
	       is_entered(at, index);
}

/* Calls end no block: nearly all return, and a longer block has more samples. */
static void find_blocks(struct estimation *at)
{
	GArray *blocks = at->function->blocks;
	bool ended = true;

	for (size_t i = 0; i < at->code->count; i++) {
		const struct code_entry *entry = &at->code->entries[i];

		if (ended && entry->padding && !entry->jumped_to && !is_entered(at, i))
			continue;
		if (ended || entry->in_table || is_known_target(at, i)) {
			at->evidence[i].node = 2 * blocks->len + 1;
			g_array_append_val(blocks, ((struct block){ i }));
		}
		g_array_index(blocks, struct block, blocks->len - 1).end = i + 1;
		ended = !entry->falls_through || entry->flow == FLOW_BRANCH;
	}
}

/* The mean over the instructions that are one op. A block that has none knows nothing. */
static struct arc block_mean(const struct estimation *at, const struct block *block)
{
	double sum = 0, fused = 0, instructions = 0;
	size_t node = at->evidence[block->first].node;
	struct arc arc = { node, node + 1, .unit = UNIT_MAX };

	for (size_t i = block->first; i < block->end; i++) {
		if (at->evidence[i].several_ops)
			continue;
		sum += at->evidence[i].ops;
		fused += at->evidence[i].fused;
		instructions++;
	}
	if (instructions) {
		arc.count = arc.measured = (sum + fused) / instructions;
		arc.unit = (sum + fused + 1) / (sum + 1) / instructions;
	}
	return arc;
}

/*
 * IBS flags microcode, but not the instructions of two ops, which differ from Zen to Zen. They show
 * by their samples. Return: whether it found one.
 */
static bool mark_outliers(struct estimation *at, const struct block *block, double mean)
{
	double limit = OUTLIER_RATIO * mean + OUTLIER_DEVIATIONS * sqrt(mean + 1);
	bool found = false;

	for (struct evidence *one = &at->evidence[block->first]; one < &at->evidence[block->end];
	     one++)
		if (!one->several_ops && one->ops > limit)
			found = one->several_ops = true;
	return found;
}

static void add_block_arc(struct estimation *at, struct block *block)
{
	struct arc arc;

	do
		arc = block_mean(at, block);
	while (at->samples->of_ops && mark_outliers(at, block, arc.count));
	block->count = arc.count;
	g_array_append_val(at->arcs, arc);
}

/* The block that control reaches at @address, past any padding; or FLOW_OUTSIDE. */
static size_t node_at(const struct estimation *at, uint64_t *address)
{
	for (size_t i = code_find(at->code, *address); i < at->code->count; i++) {
		*address = at->code->entries[i].address;
		if (at->evidence[i].node != FLOW_OUTSIDE)
			return at->evidence[i].node;
	}
	return FLOW_OUTSIDE;
}

/* Adds to an edge of the instruction whose edges start at @first, or appends a new one. */
static void merge_edge(GArray *edges, size_t first, struct edge edge)
{
	for (size_t i = first; i < edges->len; i++) {
		struct edge *known = &g_array_index(edges, struct edge, i);

		if (known->to == edge.to) {
			known->count += edge.count;
			known->mispredicted += edge.mispredicted;
			return;
		}
	}
	g_array_append_val(edges, edge);
}

/* Appends the edges of a branch, call or return, each with its share of the executions. */
static void add_branch_edges(struct estimation *at, size_t index)
{
	const struct code_entry *entry = &at->code->entries[index];
	const struct edge *outcomes = (const void *)at->outcomes->data;
	uint64_t target = entry->target ?: entry->callee;
	double branches = at->evidence[index].branches;
	GArray *edges = at->function->edges;
	size_t first = edges->len;

	if (target || !branches)
		merge_edge(edges, first, (struct edge){ index, target });
	if (entry->flow == FLOW_BRANCH)
		merge_edge(edges, first, (struct edge){ index, address_after(entry) });
	while (at->next_outcome < at->outcomes->len && outcomes[at->next_outcome].from == index)
		merge_edge(edges, first, outcomes[at->next_outcome++]);
	for (size_t i = first; i < edges->len; i++) {
		struct edge *edge = &g_array_index(edges, struct edge, i);

		edge->mispredicted = edge->count ? edge->mispredicted / edge->count : 0;
		edge->count =
			branches ? edge->count / branches : 1.0 / (double)(edges->len - first);
	}
}

/* Return: the index of a new arc, for the @share of a block's executions that go on to @node. */
static size_t add_exit_arc(struct estimation *at, const struct block *block, size_t node,
			   double share)
{
	double unit =
		MIN((block->count + 1) / (at->evidence[block->end - 1].branches + 1), UNIT_MAX);
	double count = block->count * share;
	struct arc arc = { at->evidence[block->first].node + 1, node, count, unit, count };

	g_array_append_val(at->arcs, arc);
	at->has_predecessor[node] = true;
	return at->arcs->len - 1;
}

/* It becomes no edge if only a table suggests the next block, since that may be no block at all. */
static void add_fall_through(struct estimation *at, const struct block *block)
{
	struct edge edge = { block->end - 1, .count = 1 };
	size_t arc;

	if (at->code->entries[edge.from].falls_through)
		edge.to = address_after(&at->code->entries[edge.from]);
	arc = add_exit_arc(at, block, node_at(at, &edge.to), 1);
	if (!edge.to || !is_known_target(at, block->end))
		return;
	while (edge.from > block->first && at->code->entries[edge.from].padding)
		edge.from--;
	g_array_append_val(at->function->edges, edge);
	g_array_append_val(at->edge_arcs, arc);
}

/* Until the flow is balanced, an edge's count is its share of an arc. A call shares its block's. */
static void add_block_edges(struct estimation *at, size_t number)
{
	const struct block *block = &g_array_index(at->function->blocks, struct block, number);
	GArray *edges = at->function->edges;
	bool exits = false;

	for (size_t i = block->first; i < block->end; i++) {
		enum instruction_flow flow = at->code->entries[i].flow;

		if (flow == FLOW_NEXT)
			continue;
		exits = flow != FLOW_CALL;
		add_branch_edges(at, i);
		while (at->edge_arcs->len < edges->len) {
			struct edge *edge = &g_array_index(edges, struct edge, at->edge_arcs->len);
			size_t arc = number;

			if (exits) {
				arc = add_exit_arc(at, block, node_at(at, &edge->to), edge->count);
				edge->count = 1;
			}
			g_array_append_val(at->edge_arcs, arc);
		}
	}
	if (!exits)
		add_fall_through(at, block);
}

/* For the function's start, a handler of exceptions, or a case that no sampled jump led to. */
static void add_entry_arc(struct estimation *at, const struct block *block)
{
	const struct evidence *evidence = &at->evidence[block->first];
	bool only_way = !at->has_predecessor[evidence->node];
	struct arc arc = { FLOW_OUTSIDE, evidence->node, only_way ? block->count : 0, UNIT_MAX,
			   block->count };

	if (only_way || is_entered(at, block->first) ||
	    (at->code->entries[block->first].in_table && !evidence->targeted))
		g_array_append_val(at->arcs, arc);
}

static double balanced_count(const struct estimation *at, size_t arc)
{
	double count = g_array_index(at->arcs, struct arc, arc).count;

	return count < NOISE ? 0 : count * at->samples->period;
}

static void balance(struct estimation *at)
{
	struct counted_function *function = at->function;
	size_t node_count = 2 * function->blocks->len + 1, entry_arc;
	g_autofree bool *has_predecessor = g_new0(bool, node_count);

	at->has_predecessor = has_predecessor;
	for_each_in(struct block, block, function->blocks)
		add_block_arc(at, block);
	for (size_t i = 0; i < function->blocks->len; i++)
		add_block_edges(at, i);
	entry_arc = at->arcs->len;
	for_each_in(struct block, block, function->blocks)
		add_entry_arc(at, block);
	flow_balance((void *)at->arcs->data, at->arcs->len, node_count);

	function->entry_count = balanced_count(at, entry_arc);
	for (size_t i = 0; i < function->blocks->len; i++)
		g_array_index(function->blocks, struct block, i).count = balanced_count(at, i);
	for (size_t i = 0; i < function->edges->len; i++)
		g_array_index(function->edges, struct edge, i).count *=
			balanced_count(at, g_array_index(at->edge_arcs, size_t, i));
}

/* n samples are off by sqrt(2n / pi) on average. Each misplaced one is both missing and extra. */
static double misplaced_samples(const struct estimation *at)
{
	double misplaced = 0;

	for_each_in(struct block, block, at->function->blocks) {
		double samples = 0;

		for (size_t i = block->first; i < block->end; i++)
			samples += at->evidence[i].ops;
		misplaced += sqrt(2 * samples / M_PI) / 2;
	}
	return misplaced;
}

double blocks_estimate(struct counted_function *function, const struct function_samples *samples)
{
	g_autofree struct evidence *evidence = g_new0(struct evidence, function->code.count);
	g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct edge));
	g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(struct arc));
	g_autoptr(GArray) edge_arcs = g_array_new(FALSE, FALSE, sizeof(size_t));
	struct estimation at = { function, samples,	 &function->code,	evidence,
				 outcomes, .arcs = arcs, .edge_arcs = edge_arcs };

	function->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
	function->edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
	for (const struct site *site = samples->sites; site < samples->end; site++)
		add_site(&at, site);
	find_blocks(&at);
	balance(&at);
	return misplaced_samples(&at);
}
