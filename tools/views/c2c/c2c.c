// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nearly all lines are sampled once or twice, so none gets a table entry. A first pass counts
 * transfers in a sketch, which may overcount but never undercounts. A second keeps the samples of
 * the lines that have enough, and those are judged exactly.
 */
#include <stdatomic.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "views/c2c/c2c.h"

#define SAMPLES_PER_WORD 4 /* of the sketch */
#define MOST_WORDS (8U << 20)
#define CELL_FULL 3U
/* With more transfers than this on suspect lines, the second pass takes those lines in parts. */
#define TRANSFERS_PER_ROUND 400000
#define MOST_ROUNDS 16

_Static_assert(CELL_FULL == SHARING_LEAST_TRANSFERS, "a full cell marks a suspect");

/* One thread's. */
struct part {
	uint64_t accesses;
	uint64_t by_address[2]; /* virtual, physical */
	uint64_t transfers;
	uint64_t suspect_transfers;
	GArray *touches;
	struct touch_classes classes;
};

struct search {
	struct c2c_profile *c2c;
	const struct c2c_query *query;
	struct where *transfer;
	_Atomic uint64_t *sketch; /* two-bit cells; a line has two in one word */
	uint64_t words;
	unsigned int round;
	unsigned int rounds; /* 0 in the first pass */
	struct part *parts;
	size_t part_count;
};

/* A load or store on its way to the sketch. */
struct pending_sample {
	const struct zibs_sample *sample;
	struct line_id id;
	unsigned int flags;
	_Atomic uint64_t *word;
	uint64_t ones; /* the low bits of its cells */
};

/* Return: whether its line belongs to this round. */
static bool aim(const struct search *search, struct pending_sample *pending)
{
	uint64_t key[] = { pending->id.space, pending->id.address / LINE_BYTES, 0 };
	uint64_t hash = hash_words(key, ARRAY_SIZE(key));

	pending->word = &search->sketch[(hash >> 32) * search->words >> 32];
	pending->ones = 1ULL << 2 * (hash >> 28 & 15) | 1ULL << (32 + 2 * (hash >> 24 & 15));
	__builtin_prefetch((const void *)pending->word);
	return search->rounds < 2 || (hash >> 8 & 0xffff) % search->rounds == search->round;
}

static uint64_t cells_with_room(uint64_t word, uint64_t ones)
{
	return ones & ~(word & word >> 1);
}

static void count_transfer(struct part *part, const struct pending_sample *pending)
{
	uint64_t word = atomic_load_explicit(pending->word, memory_order_relaxed);
	uint64_t room;

	do
		room = cells_with_room(word, pending->ones);
	while (room && !atomic_compare_exchange_weak(pending->word, &word, word + room));
	part->suspect_transfers += !cells_with_room(word + room, pending->ones);
}

static void keep_if_suspect(struct part *part, struct resolver *resolver,
			    const struct pending_sample *pending)
{
	struct touch touch;

	if (cells_with_room(atomic_load_explicit(pending->word, memory_order_relaxed),
			    pending->ones))
		return;
	resolver->sample = pending->sample;
	touch_make(&touch, resolver, pending->flags, &pending->id);
	g_array_append_val(part->touches, touch);
}

/* Return: whether this pass wants the resolver's sample. */
static bool arrive(const struct search *search, struct part *part, struct resolver *resolver,
		   struct pending_sample *pending)
{
	bool located;

	pending->sample = resolver->sample;
	pending->flags = touch_flags(&part->classes, resolver, search->transfer);
	if (!pending->flags)
		return false;
	located = touch_locate(resolver, &pending->id);
	if (search->rounds)
		return located && pending->id.physical == search->c2c->physical &&
		       aim(search, pending);
	part->accesses++;
	part->by_address[pending->id.physical] += located;
	part->transfers += !!(pending->flags & TOUCH_TRANSFER);
	return located && pending->flags & TOUCH_TRANSFER && aim(search, pending);
}

static void visit_tile(const struct search *search, struct part *part,
		       const struct scan_block *block)
{
	const struct selection *selection = search->c2c->selection;
	struct resolver *resolver = block->resolver;
	struct pending_sample pending[TILE_SAMPLES];
	struct pending_sample *end = pending;

	for (size_t i = 0; i < resolver->tile_count; i++)
		if (selection_holds(selection, block->input, resolver, &resolver->tile[i]))
			end += arrive(search, part, resolver, end);
	for (const struct pending_sample *at = pending; at < end; at++) {
		if (search->rounds)
			keep_if_suspect(part, resolver, at);
		else
			count_transfer(part, at);
	}
}

static void visit(const struct scan_block *block, size_t thread, void *arg)
{
	const struct search *search = arg;

	for (size_t done = 0; done < block->count; done += TILE_SAMPLES) {
		resolver_set_tile(block->resolver, block->samples + done,
				  MIN(TILE_SAMPLES, block->count - done));
		visit_tile(search, &search->parts[thread], block);
	}
}

static int pass(struct search *search, struct zibs_error *err)
{
	const struct selection *selection = search->c2c->selection;
	struct field_list fields = { { ZIBS_FIELD_DATA_ADDR }, 1 };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &fields),
		.thread_count = search->part_count,
		.visit = visit,
		.arg = search,
		.progress = search->query->progress,
		.most_samples = search->query->most_samples,
	};

	if (!selection->where)
		scan.regs &= ~(1U << ZIBS_OP_BR_TARGET);
	return scan_run(&scan, err);
}

/* A line must have one name, so samples with only the rarer kind of address are left out. */
static void add_up_first_pass(struct search *search)
{
	struct c2c_profile *c2c = search->c2c;
	uint64_t by_address[2] = { 0 }, suspect = 0;

	for (const struct part *part = search->parts; part < search->parts + search->part_count;
	     part++) {
		c2c->accesses += part->accesses;
		c2c->transfers += part->transfers;
		by_address[false] += part->by_address[false];
		by_address[true] += part->by_address[true];
		suspect += part->suspect_transfers;
	}
	c2c->physical = by_address[true] > by_address[false];
	c2c->addressed = by_address[c2c->physical];
	search->rounds =
		MIN((suspect + TRANSFERS_PER_ROUND - 1) / TRANSFERS_PER_ROUND, MOST_ROUNDS);
}

static int compare_line_ids(const struct touch *a, const struct touch *b)
{
	return ZIBS_COMPARE(a->line, b->line) ?: ZIBS_COMPARE(a->space, b->space);
}

static int compare_touches(const void *first, const void *second)
{
	const struct touch *a = first, *b = second;

	return compare_line_ids(a, b)			    ?:
		       ZIBS_COMPARE(a->time_ns, b->time_ns) ?:
		       ZIBS_COMPARE(a->tid, b->tid)	    ?:
							      ZIBS_COMPARE(a->ip, b->ip);
}

static int compare_lines(const void *first, const void *second)
{
	const struct contended_line *a = first, *b = second;

	return ZIBS_COMPARE(b->counts.weighted.transfers, a->counts.weighted.transfers)	    ?:
		       ZIBS_COMPARE(b->counts.weighted.latency, a->counts.weighted.latency) ?:
		       compare_line_ids(&a->uses->first, &b->uses->first);
}

static void keep_the_top(GArray *lines, size_t limit)
{
	g_array_sort(lines, compare_lines);
	if (limit && lines->len > limit)
		g_array_set_size(lines, limit);
}

static bool any_filtered(const struct selection *selection)
{
	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i] && selection->events[i].kind == ZIBS_EVENT_OP &&
		    zibs_event_is_filtered(&selection->events[i]))
			return true;
	return false;
}

static void judge_lines(const struct search *search, const struct touch *at,
			const struct touch *end)
{
	struct c2c_profile *c2c = search->c2c;
	const struct sharing_context context = {
		.topology = &c2c->selection->inputs[0].recording->topology,
		.filtered = c2c->filtered,
	};
	size_t limit = search->query->limit;
	struct contended_line line;

	for (const struct touch *next = at; at < end; at = next) {
		while (next < end && !compare_line_ids(at, next))
			next++;
		if (!sharing_judge(&line, at, next - at, &context))
			continue;
		c2c->line_count++;
		touch_counts_merge(&c2c->total, &line.counts);
		g_array_append_val(c2c->lines, line);
		if (limit && c2c->lines->len / 2 > limit)
			keep_the_top(c2c->lines, limit);
	}
}

static int run_round(struct search *search, struct zibs_error *err)
{
	struct part *parts = search->parts;
	g_autofree struct touch *touches = NULL;
	size_t count;
	int status;

	for (size_t i = 0; i < search->part_count; i++)
		parts[i].touches = g_array_new(FALSE, FALSE, sizeof(struct touch));
	status = pass(search, err);
	for (size_t i = 1; i < search->part_count; i++) {
		g_array_append_vals(parts->touches, parts[i].touches->data, parts[i].touches->len);
		g_array_unref(parts[i].touches);
	}
	touches = g_array_steal(parts->touches, &count);
	g_array_unref(parts->touches);
	zibs_sort(touches, count, sizeof(*touches), compare_touches);
	if (count)
		judge_lines(search, touches, touches + count);
	return status;
}

static void clear_line(void *line)
{
	g_free(((struct contended_line *)line)->uses);
}

int c2c_find(struct c2c_profile *c2c, const struct selection *selection,
	     const struct c2c_query *query, struct zibs_error *err)
{
	struct search search = { c2c, query, .part_count = scan_default_threads() };
	uint64_t samples = scan_samples(selection);
	size_t error_at;
	int status;

	*c2c = (struct c2c_profile){
		.selection = selection,
		.filtered = any_filtered(selection),
		.lines = g_array_new(FALSE, FALSE, sizeof(struct contended_line)),
	};
	g_array_set_clear_func(c2c->lines, clear_line);
	search.transfer = where_parse(TRANSFER_CONDITION, &error_at, NULL);
	search.words = MIN(samples / SAMPLES_PER_WORD + 1, MOST_WORDS);
	search.sketch = g_malloc0_n(search.words, sizeof(*search.sketch));
	search.parts = g_new0(struct part, search.part_count);
	status = pass(&search, err);
	add_up_first_pass(&search);
	for (; !status && search.round < search.rounds; search.round++)
		status = run_round(&search, err);
	keep_the_top(c2c->lines, query->limit);
	where_free(search.transfer);
	g_free((void *)search.sketch);
	g_free(search.parts);
	return status;
}

void c2c_profile_release(struct c2c_profile *c2c)
{
	g_clear_pointer(&c2c->lines, g_array_unref);
}

static const char *text_of(struct resolver *resolver, int field)
{
	uint64_t value;

	return resolver_get(resolver, field, &value) ? field_text(value) : NULL;
}

static void name_use(struct line_use *use, struct resolver *resolver,
		     const struct zibs_event *events)
{
	struct zibs_sample sample = touch_sample(&use->first, events);

	resolver_set_tile(resolver, &sample, 1);
	use->comm = text_of(resolver, FIELD_COMM);
	use->symbol = text_of(resolver, FIELD_SYMBOL);
	use->dso = text_of(resolver, FIELD_DSO);
	use->line = text_of(resolver, FIELD_LINE);
	use->data = resolver_data(resolver);
	resolver_set_tile(resolver, NULL, 0);
}

int c2c_name(const struct c2c_profile *c2c, struct zibs_error *err)
{
	const struct selection *selection = c2c->selection;
	struct resolver resolver;
	int status = resolver_init(&resolver, selection->inputs[0].reader,
				   selection->symbolizers[0], err);

	for (size_t i = 0; !status && i < c2c->lines->len; i++) {
		struct contended_line *line = c2c_line(c2c, i);

		for (size_t use = 0; use < line->use_count; use++)
			name_use(&line->uses[use], &resolver, selection->events);
	}
	resolver_release(&resolver);
	return status;
}
