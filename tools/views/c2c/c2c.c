// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nearly all lines are sampled once or twice, so none gets a table entry. A first pass counts
 * transfers in a sketch, which may overcount but never undercounts. A second keeps the samples of
 * the lines that have enough, and those are judged exactly.
 */
#include <stdatomic.h>
#include <sys/param.h>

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

/* The sums of the first pass, which has one bin. */
enum {
	SUM_ACCESSES,
	SUM_VIRTUAL, /* those with only such an address */
	SUM_PHYSICAL,
	SUM_TRANSFERS,
	SUM_SUSPECT, /* transfers on suspect lines */
	SUMS
};

struct search {
	struct c2c_profile *c2c;
	const struct c2c_query *query;
	struct where *transfer;
	_Atomic uint64_t *sketch; /* two-bit cells; a line has two in one word */
	uint64_t words;
	unsigned int round;
	unsigned int rounds;
	GMutex lock;
	GArray *accesses; /* of this round's suspect lines */
};

/* A load or store, and its line's place in the sketch. */
struct sketch_entry {
	const struct zibs_sample *sample;
	struct line_id id;
	unsigned int flags;
	_Atomic uint64_t *word;
	uint64_t ones; /* the low bits of its cells */
};

/* Also prefetches them. Return: a number from which the line's round follows. */
static unsigned int find_cells(const struct search *search, struct sketch_entry *entry)
{
	uint64_t key[] = { entry->id.space, entry->id.address / LINE_BYTES, 0 };
	uint64_t hash = hash_words(key, ARRAY_SIZE(key));

	entry->word = &search->sketch[(hash >> 32) * search->words >> 32];
	entry->ones = 1ULL << 2 * (hash >> 28 & 15) | 1ULL << (32 + 2 * (hash >> 24 & 15));
	__builtin_prefetch((const void *)entry->word);
	return hash >> 8 & 0xffff;
}

static uint64_t cells_with_room(uint64_t word, uint64_t ones)
{
	return ones & ~(word & word >> 1);
}

/* Return: whether its line is a suspect now. */
static bool count_transfer(const struct sketch_entry *entry)
{
	uint64_t word = atomic_load_explicit(entry->word, memory_order_relaxed);
	uint64_t room;

	do
		room = cells_with_room(word, entry->ones);
	while (room && !atomic_compare_exchange_weak(entry->word, &word, word + room));
	return !cells_with_room(word + room, entry->ones);
}

static void count_transfers(const struct tile *tile, struct histogram *histogram, void *arg)
{
	struct sketch_entry transfers[TILE_SAMPLES], *end = transfers;
	struct resolver *resolver = tile->resolver;
	const struct search *search = arg;
	uint64_t flags[TILE_SAMPLES];
	struct bin all = { 0 };

	histogram_continue(histogram, &all, 0);
	for_each_sample(resolver, line_access_flags(tile, search->transfer, flags)) {
		bool transfer = flags[resolver->sample - resolver->tile] & ACCESS_TRANSFER;
		bool located = line_access_locate(resolver, &end->id);

		all.sums[SUM_ACCESSES]++;
		all.sums[SUM_VIRTUAL + end->id.physical] += located;
		all.sums[SUM_TRANSFERS] += transfer;
		if (located && transfer)
			find_cells(search, end++);
	}
	for (const struct sketch_entry *at = transfers; at < end; at++)
		all.sums[SUM_SUSPECT] += count_transfer(at);
}

/* A line must have one name, so samples with only the rarer kind of address are left out. */
static void plan_rounds(const struct histogram *histogram, void *arg)
{
	struct search *search = arg;
	struct c2c_profile *c2c = search->c2c;

	for_each_bin(all, histogram) {
		c2c->accesses = (uint64_t)all.sums[SUM_ACCESSES];
		c2c->transfers = (uint64_t)all.sums[SUM_TRANSFERS];
		c2c->physical = all.sums[SUM_PHYSICAL] > all.sums[SUM_VIRTUAL];
		c2c->addressed = (uint64_t)all.sums[SUM_VIRTUAL + c2c->physical];
		search->rounds = MIN(howmany((uint64_t)all.sums[SUM_SUSPECT], TRANSFERS_PER_ROUND),
				     MOST_ROUNDS);
	}
}

static void keep_suspects(const struct tile *tile, struct histogram *none G_GNUC_UNUSED, void *arg)
{
	struct sketch_entry entries[TILE_SAMPLES], *end = entries;
	struct resolver *resolver = tile->resolver;
	struct line_access accesses[TILE_SAMPLES];
	struct search *search = arg;
	uint64_t flags[TILE_SAMPLES];
	size_t count = 0;

	for_each_sample(resolver, line_access_flags(tile, search->transfer, flags)) {
		end->sample = resolver->sample;
		end->flags = flags[resolver->sample - resolver->tile];
		end += line_access_locate(resolver, &end->id) &&
		       end->id.physical == search->c2c->physical &&
		       find_cells(search, end) % search->rounds == search->round;
	}
	for (const struct sketch_entry *at = entries; at < end; at++) {
		resolver->sample = at->sample;
		if (!cells_with_room(atomic_load_explicit(at->word, memory_order_relaxed),
				     at->ones))
			line_access_make(&accesses[count++], resolver, at->flags, &at->id);
	}
	if (!count)
		return;
	g_mutex_lock(&search->lock);
	g_array_append_vals(search->accesses, accesses, count);
	g_mutex_unlock(&search->lock);
}

static int run_pass(struct search *search, struct collector collector, struct zibs_error *err)
{
	struct scan scan = { search->c2c->selection, search->query->progress,
			     .most_samples = search->query->most_samples };

	collector.regs = 1U << ZIBS_OP_LIN_ADDR | 1U << ZIBS_OP_PHYS_ADDR;
	collector.arg = search;
	scan_add(&scan, &collector);
	return scan_run(&scan, err);
}

static int compare_line_ids(const struct line_access *a, const struct line_access *b)
{
	return ZIBS_COMPARE(a->line, b->line) ?: ZIBS_COMPARE(a->space, b->space);
}

static int compare_accesses(const void *first, const void *second)
{
	const struct line_access *a = first, *b = second;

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

static void judge_lines(const struct search *search, const struct line_access *at,
			const struct line_access *end)
{
	struct c2c_profile *c2c = search->c2c;
	const struct sharing_context context = {
		.topology = &c2c->selection->inputs[0].recording->topology,
		.filtered = c2c->filtered,
	};
	size_t limit = search->query->limit;
	struct contended_line line;

	for (const struct line_access *next = at; at < end; at = next) {
		while (next < end && !compare_line_ids(at, next))
			next++;
		if (!sharing_judge(&line, at, next - at, &context))
			continue;
		c2c->line_count++;
		access_counts_merge(&c2c->total, &line.counts);
		g_array_append_val(c2c->lines, line);
		if (limit && c2c->lines->len / 2 > limit)
			keep_the_top(c2c->lines, limit);
	}
}

static int run_round(struct search *search, struct zibs_error *err)
{
	g_autoptr(GArray) accesses = search->accesses =
		g_array_new(FALSE, FALSE, sizeof(struct line_access));
	int status = run_pass(search, (struct collector){ .add = keep_suspects }, err);
	const struct line_access *first = (const void *)accesses->data;

	g_array_sort(accesses, compare_accesses);
	if (accesses->len)
		judge_lines(search, first, first + accesses->len);
	return status;
}

static void clear_line(void *line)
{
	g_free(((struct contended_line *)line)->uses);
}

int c2c_find(struct c2c_profile *c2c, const struct selection *selection,
	     const struct c2c_query *query, struct zibs_error *err)
{
	struct search search = { c2c, .query = query };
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
	g_mutex_init(&search.lock);
	status = run_pass(&search,
			  (struct collector){ .shapes = { { 1, SUMS } },
					      .add = count_transfers,
					      .finish = plan_rounds },
			  err);
	for (; !status && search.round < search.rounds; search.round++)
		status = run_round(&search, err);
	keep_the_top(c2c->lines, query->limit);
	where_free(search.transfer);
	g_free((void *)search.sketch);
	g_mutex_clear(&search.lock);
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
	struct zibs_sample sample = line_access_sample(&use->first, events);

	resolver_set_tile(resolver, &sample, 1);
	use->comm = text_of(resolver, FIELD_COMM);
	use->symbol = text_of(resolver, FIELD_SYMBOL);
	use->dso = text_of(resolver, FIELD_DSO);
	use->line = text_of(resolver, FIELD_LINE);
	use->own = (struct own_frame){ text_of(resolver, FIELD_OWN_SYMBOL),
				       text_of(resolver, FIELD_OWN_LINE) };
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
