// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "lib/decode/decode.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/place_cache.h"
#include "query/stacks/own_fields.h"
#include "query/weight.h"
#include "symbols/binary/object.h"
#include "symbols/lines/lines.h"
#include "views/mem/access.h"

#define LATENCY_BITS 16
#define RECORD_REMEDY \
	"record with `zibs record --op` or `perf mem record`; `zibs doctor` says whether this machine can"

#define OWN_WORDS 4 /* of own_key() */

/* Interned. */
struct memory_code {
	const char *line, *symbol, *dso, *no_types;
	struct own_frame own;
};

/* The histograms, and the words of their keys. The sums are those of weigh_sample(). */
enum {
	BY_SITE,
	BY_WAIT, /* IBS has 65,536 latencies, which bounds it */
	BY_EVENT,
};

enum {
	SITE_CODE,
	SITE_DATA,
	SITE_OUTCOME,
	SITE_WORDS
};

enum {
	WAIT_CYCLES,
	WAIT_PAGE_BYTES,
	WAIT_OUTCOME,
	WAIT_WORDS
};

void memory_tally_add(struct memory_tally *into, const struct memory_tally *from)
{
	into->samples += from->samples;
	into->loads += from->loads;
	into->stores += from->stores;
	into->timed += from->timed;
	into->weight += from->weight;
	into->load_weight += from->load_weight;
	into->store_weight += from->store_weight;
	into->timed_weight += from->timed_weight;
	into->waiting += from->waiting;
}

const char *memory_level_name(int level)
{
	return level == LEVEL_UNKNOWN ? NULL : zibs_field_info(ZIBS_FIELD_LEVEL)->choices[level];
}

static const char *why_no_types(struct symbolizer *symbolizer, uint32_t binary)
{
	struct zibs_error err;
	struct object *object = symbolizer_object(symbolizer, binary, &err);
	g_autofree char *why = NULL;

	if (object && object_dwarf(object, &err))
		return NULL;
	why = g_strconcat(err.cause, *err.remedy ? "; " : "", err.remedy, NULL);
	return g_intern_string(why);
}

static const struct memory_code *describe_code(struct symbolizer *symbolizer,
					       const struct place *place)
{
	struct memory_code code = { .symbol = place->names.symbol, .dso = place->names.dso };
	struct zibs_location location = { place->key[0], place->key[1] };
	struct source_line line;

	if (place->key[0] != NO_BINARY) {
		if (symbolizer_line(symbolizer, &location, &line))
			code.line = source_line_text(&line);
		else
			code.no_types = why_no_types(symbolizer, location.binary);
		code.own = symbolizer_own_frame(symbolizer, &location, 1);
	}
	return intern_bytes(&code, sizeof(code));
}

const struct memory_code *memory_code_of(struct resolver *resolver)
{
	static const struct state_kind known_codes = PLACE_CACHE_STATE;
	struct place_cache *codes = resolver_state(resolver, &known_codes);
	const struct memory_code **code = place_cache_get(codes, resolver, sizeof(void *));
	struct memory_code called;

	*code = *code ?: describe_code(resolver->symbolizer, resolver_place(resolver));
	if ((*code)->own.symbol || !resolver->sample->stack)
		return *code;
	called = **code;
	called.own = resolver_own_frame(resolver);
	return intern_bytes(&called, sizeof(called));
}

/* Only another PMU's can be longer than IBS counts; those lose their lowest bits. */
static uint64_t binned(uint64_t cycles)
{
	int excess = 64 - __builtin_clzll(cycles | 1) - LATENCY_BITS;

	return excess > 0 ? cycles >> excess << excess : cycles;
}

static uint64_t classify(struct resolver *resolver, const void *arg G_GNUC_UNUSED)
{
	const struct zibs_sample *sample = resolver->sample;
	union memory_outcome outcome = { 0 };

	outcome.load = sample_value_or(sample, ZIBS_FIELD_LOAD, 0);
	outcome.store = sample_value_or(sample, ZIBS_FIELD_STORE, 0);
	outcome.prefetch = sample_value_or(sample, ZIBS_FIELD_PREFETCH, 0);
	outcome.level = sample_value_or(sample, ZIBS_FIELD_LEVEL, LEVEL_UNKNOWN);
	outcome.node = outcome.load ? sample_value_or(sample, ZIBS_FIELD_REMOTE, NODE_UNKNOWN) :
				      NODE_UNKNOWN;
	outcome.tlb = sample_value_or(sample, ZIBS_FIELD_TLB, TLB_UNKNOWN);
	outcome.timed = outcome.load && zibs_sample_latency(sample, &(uint64_t){ 0 });
	return outcome.word;
}

uint64_t memory_find_accesses(const struct tile *tile, uint64_t *outcomes)
{
	uint64_t accesses = 0;

	class_cache_get(tile->classes, tile->resolver, tile->selected, classify, NULL, outcomes);
	for_each_bit(i, tile->selected) {
		union memory_outcome outcome = { outcomes[i] };

		accesses |= (uint64_t)((outcome.load | outcome.store) & !outcome.prefetch) << i;
	}
	/* The other ops, which are most, are never located. */
	resolver_locate(tile->resolver, accesses);
	return accesses;
}

uint64_t memory_weigh(const struct zibs_sample *sample, union memory_outcome outcome, double *sums)
{
	uint64_t cycles = 0;

	if (outcome.timed)
		zibs_sample_latency(sample, &cycles);
	sums[SUM_SAMPLES] = 1;
	sums[SUM_PERIODS] = sample_weight(sample);
	sums[SUM_LATENCY] = sample_weight(sample) * (double)cycles;
	sums[SUM_TIME] = 0;
	return cycles;
}

static void add_access(struct histogram *histograms, struct resolver *resolver,
		       union memory_outcome outcome)
{
	const struct zibs_sample *sample = resolver->sample;
	struct bin site = histogram_add(&histograms[BY_SITE]);
	struct bin wait = histogram_add(&histograms[BY_WAIT]);
	const struct data_names *data = resolver_data(resolver);
	uint64_t cycles = memory_weigh(sample, outcome, site.sums), start;

	memcpy(wait.sums, site.sums, WEIGHT_SUMS * sizeof(*wait.sums));
	site.key[SITE_DATA] = (uintptr_t)data;
	site.key[SITE_CODE] = (uintptr_t)memory_code_of(resolver);
	wait.key[WAIT_OUTCOME] = outcome.word;
	if (data->member && resolver_struct_address(resolver, &start))
		outcome.start = 1 + start % LINE_BYTES;
	site.key[SITE_OUTCOME] = outcome.word;
	wait.key[WAIT_CYCLES] = binned(cycles);
	wait.key[WAIT_PAGE_BYTES] = sample_value_or(sample, ZIBS_FIELD_PAGE_SIZE, 0);
}

static void add_tile(const struct tile *tile, struct histogram *histograms, void *arg G_GNUC_UNUSED)
{
	struct resolver *resolver = tile->resolver;
	uint64_t outcomes[TILE_SAMPLES];
	uint64_t accesses = memory_find_accesses(tile, outcomes);
	struct bin all = { 0 };

	for_each_bit(i, tile->selected) {
		const struct zibs_sample *sample = &resolver->tile[i];

		histogram_continue(&histograms[BY_EVENT], &all,
				   sample->event->index << 1 |
					   (union memory_outcome){ outcomes[i] }.prefetch);
		all.sums[SUM_SAMPLES]++;
		all.sums[SUM_PERIODS] += sample_weight(sample);
	}
	for_each_sample(resolver, accesses)
		add_access(histograms, resolver,
			   (union memory_outcome){ outcomes[resolver->sample - resolver->tile] });
}

struct memory_tally memory_tally_of(union memory_outcome outcome, const double *sums)
{
	uint64_t samples = (uint64_t)sums[SUM_SAMPLES];
	double weight = sums[SUM_PERIODS];

	return (struct memory_tally){
		.samples = samples,
		.loads = samples * outcome.load,
		.stores = samples * outcome.store,
		.timed = samples * outcome.timed,
		.weight = weight,
		.load_weight = weight * outcome.load,
		.store_weight = weight * outcome.store,
		.timed_weight = weight * outcome.timed,
		.waiting = sums[SUM_LATENCY],
	};
}

struct wait {
	uint64_t cycles;
	uint64_t page_bytes;
	union memory_outcome outcome;
	struct memory_tally tally;
};

static int compare_cycles(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct wait *)left)->cycles,
			    ((const struct wait *)right)->cycles);
}

static int compare_page_sizes(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct wait *)left)->page_bytes,
			    ((const struct wait *)right)->page_bytes);
}

size_t latency_bucket_of(uint64_t cycles)
{
	return MIN(63 - __builtin_clzll(cycles | 1), LATENCY_BUCKETS - 1);
}

/* A percentile is the least latency that so many of the loads did not exceed. */
static void add_in_order(struct memory_level *level, double *before, const struct wait *wait)
{
	double all = level->tally.timed_weight;

	if (100 * *before < 50 * all)
		level->p50 = wait->cycles;
	if (100 * *before < 90 * all)
		level->p90 = wait->cycles;
	if (100 * *before < 99 * all)
		level->p99 = wait->cycles;
	level->max = wait->cycles;
	level->buckets[latency_bucket_of(wait->cycles)] += wait->tally.timed_weight;
	*before += wait->tally.timed_weight;
}

static void sum_levels(struct memory_profile *profile, struct wait *waits, size_t count)
{
	double before_all = 0, before_level[LEVEL_COUNT] = { 0 }, before_node[2] = { 0 };

	zibs_sort(waits, count, sizeof(*waits), compare_cycles);
	for (const struct wait *wait = waits; wait < waits + count; wait++) {
		memory_tally_add(&profile->all.tally, &wait->tally);
		memory_tally_add(&profile->levels[wait->outcome.level].tally, &wait->tally);
		if (wait->outcome.node != NODE_UNKNOWN)
			memory_tally_add(&profile->nodes[wait->outcome.node].tally, &wait->tally);
	}
	for (const struct wait *wait = waits; wait < waits + count; wait++) {
		uint8_t level = wait->outcome.level, node = wait->outcome.node;
		struct memory_tally as_load = wait->tally;

		if (!wait->outcome.timed)
			continue;
		as_load.stores = 0;
		as_load.store_weight = 0;
		memory_tally_add(&profile->buckets[latency_bucket_of(wait->cycles)], &as_load);
		add_in_order(&profile->all, &before_all, wait);
		add_in_order(&profile->levels[level], &before_level[level], wait);
		if (node != NODE_UNKNOWN)
			add_in_order(&profile->nodes[node], &before_node[node], wait);
	}
}

static void sum_pages(GArray *sizes, struct wait *waits, size_t count)
{
	zibs_sort(waits, count, sizeof(*waits), compare_page_sizes);
	for (const struct wait *wait = waits; wait < waits + count; wait++) {
		struct memory_page_size *size;

		if (wait == waits || wait[-1].page_bytes != wait->page_bytes)
			g_array_set_size(sizes, sizes->len + 1);
		size = &g_array_index(sizes, struct memory_page_size, sizes->len - 1);
		size->bytes = wait->page_bytes;
		memory_tally_add(&size->by_tlb[wait->outcome.tlb], &wait->tally);
	}
}

static void sum_waits(struct memory_profile *profile, const struct histogram *histogram)
{
	g_autofree struct wait *waits = g_new(struct wait, histogram->bins.count + 1);
	size_t count = 0;

	for_each_bin(bin, histogram) {
		union memory_outcome outcome = { bin.key[WAIT_OUTCOME] };

		waits[count++] = (struct wait){ bin.key[WAIT_CYCLES], bin.key[WAIT_PAGE_BYTES],
						outcome, memory_tally_of(outcome, bin.sums) };
	}
	sum_levels(profile, waits, count);
	sum_pages(profile->page_sizes, waits, count);
}

static int compare_tallies(const struct memory_tally *a, const struct memory_tally *b)
{
	return ZIBS_COMPARE(b->waiting, a->waiting) ?: ZIBS_COMPARE(b->weight, a->weight);
}

/* No order may depend on an address or a thread. */
static int compare_rows(const void *left, const void *right)
{
	const struct memory_row *a = left, *b = right;
	const char *texts[][2] = {
		{ a->data->data, b->data->data },
		{ a->data->variable, b->data->variable },
		{ a->data->mapping, b->data->mapping },
		{ a->data->block, b->data->block },
		{ a->data->alloc_stack, b->data->alloc_stack },
		{ a->symbol, b->symbol },
		{ a->line, b->line },
		{ a->dso, b->dso },
		{ a->own.line, b->own.line },
		{ a->own.symbol, b->own.symbol },
	};
	int order = compare_tallies(&a->tally, &b->tally);

	for (size_t i = 0; i < ARRAY_SIZE(texts) && !order; i++)
		order = g_strcmp0(texts[i][0], texts[i][1]);
	return order ?: ZIBS_COMPARE(b->tally.loads, a->tally.loads) ?: a->level - b->level;
}

static const void *pointer_in(uint64_t word)
{
	return field_text(word);
}

/* A row while its levels are being added. */
struct partial_row {
	struct memory_row row;
	struct memory_tally top; /* of its level */
};

static void add_level(struct partial_row *to, int level, const struct memory_tally *tally)
{
	if ((compare_tallies(tally, &to->top) ?: level - to->row.level) < 0) {
		to->top = *tally;
		to->row.level = level;
	}
	memory_tally_add(&to->row.tally, tally);
	to->row.level_share = to->top.waiting ? 100 * to->top.waiting / to->row.tally.waiting :
						100 * to->top.weight / to->row.tally.weight;
}

/* Of a map from code, data and level to a tally. */
static struct memory_rows make_rows(const struct map *sites)
{
	struct memory_rows rows;
	struct map partial;

	map_init(&partial, SITE_OUTCOME, sizeof(struct partial_row));
	for (size_t i = 0; i < sites->count; i++)
		add_level(map_get(&partial, map_key(sites, i), SITE_OUTCOME),
			  (int)map_key(sites, i)[SITE_OUTCOME], map_value(sites, i));
	rows = (struct memory_rows){ g_new(struct memory_row, partial.count), partial.count };
	for (size_t i = 0; i < rows.count; i++) {
		const struct memory_code *code = pointer_in(map_key(&partial, i)[SITE_CODE]);
		struct memory_row *row = &rows.rows[i];

		*row = ((const struct partial_row *)map_value(&partial, i))->row;
		row->data = pointer_in(map_key(&partial, i)[SITE_DATA]);
		if (!code)
			continue;
		row->code = code;
		row->line = code->line;
		row->symbol = code->symbol;
		row->dso = code->dso;
		row->own = code->own;
		row->no_types = code->no_types;
	}
	map_release(&partial);
	zibs_sort(rows.rows, rows.count, sizeof(*rows.rows), compare_rows);
	return rows;
}

static struct memory_tally *tally_by_knowledge(struct memory_profile *profile,
					       const struct data_names *data)
{
	if (data->type || data->variable || data->block)
		return &profile->named;
	if (!data->mapping)
		return &profile->unknown;
	return strcmp(data->mapping, DATA_STACK) ? &profile->mapped : &profile->stack;
}

static uint64_t *own_key(uint64_t *key, struct own_frame own, const char *symbol, const void *data)
{
	key[0] = (uintptr_t)own.line;
	key[1] = (uintptr_t)own.symbol;
	key[2] = (uintptr_t)symbol;
	key[3] = (uintptr_t)data;
	return key;
}

/* @sites are the sorted rows of @by_site. */
static struct memory_rows merge_library_lines(const struct map *by_site, struct memory_rows sites)
{
	struct map worst_lines, by_own;
	uint64_t words[OWN_WORDS];

	map_init(&worst_lines, OWN_WORDS, sizeof(const char *));
	map_init(&by_own, SITE_WORDS, sizeof(struct memory_tally));
	for (size_t i = sites.count; i--;) {
		const struct memory_row *row = &sites.rows[i];

		*(const char **)map_get(&worst_lines,
					own_key(words, row->own, row->symbol, row->data),
					OWN_WORDS) = row->line;
	}
	for (size_t i = 0; i < by_site->count; i++) {
		const uint64_t *site = map_key(by_site, i);
		struct memory_code code = *(const struct memory_code *)pointer_in(site[SITE_CODE]);
		uint64_t key[] = { 0, site[SITE_DATA], site[SITE_OUTCOME] };

		own_key(words, code.own, code.symbol, pointer_in(site[SITE_DATA]));
		if (code.own.line)
			code.line = *(const char **)map_get(&worst_lines, words, OWN_WORDS);
		key[SITE_CODE] = (uintptr_t)intern_bytes(&code, sizeof(code));
		memory_tally_add(map_get(&by_own, key, SITE_WORDS), map_value(by_site, i));
	}
	sites = make_rows(&by_own);
	map_release(&by_own);
	map_release(&worst_lines);
	return sites;
}

static void add_start(struct memory_profile *profile, const struct data_names *data, size_t offset,
		      double weight)
{
	uint64_t key = (uintptr_t)data->layout;
	double *starts = map_get(&profile->struct_starts, &key, 1);

	starts[offset] += weight;
}

static void sum_sites(struct memory_profile *profile, const struct histogram *histogram)
{
	struct map by_site, by_data;

	map_init(&by_site, SITE_WORDS, sizeof(struct memory_tally));
	map_init(&by_data, SITE_WORDS, sizeof(struct memory_tally));
	for_each_bin(bin, histogram) {
		union memory_outcome outcome = { bin.key[SITE_OUTCOME] };
		struct memory_tally tally = memory_tally_of(outcome, bin.sums);
		uint64_t key[] = { bin.key[SITE_CODE], bin.key[SITE_DATA], outcome.level };

		memory_tally_add(map_get(&by_site, key, SITE_WORDS), &tally);
		key[SITE_CODE] = 0;
		memory_tally_add(map_get(&by_data, key, SITE_WORDS), &tally);
		memory_tally_add(tally_by_knowledge(profile, pointer_in(key[SITE_DATA])), &tally);
		if (outcome.start)
			add_start(profile, pointer_in(key[SITE_DATA]), outcome.start - 1,
				  tally.weight);
	}
	profile->sites = make_rows(&by_site);
	profile->own_sites = merge_library_lines(&by_site, profile->sites);
	profile->data = make_rows(&by_data);
	map_release(&by_site);
	map_release(&by_data);
}

static bool has_accesses(const struct selection *selection, uint32_t event)
{
	return selection->wanted[event] &&
	       zibs_field_applies(ZIBS_FIELD_LOAD, selection->events[event].kind);
}

static void make_tables(const struct histogram *histograms, void *arg)
{
	struct memory_profile *profile = arg;

	for_each_bin(bin, &histograms[BY_EVENT]) {
		uint64_t samples = (uint64_t)bin.sums[SUM_SAMPLES];
		uint32_t event = *bin.key >> 1;

		profile->by_event[event].plain += samples;
		profile->by_event[event].weighted += bin.sums[SUM_PERIODS];
		profile->samples += has_accesses(profile->selection, event) ? samples : 0;
		profile->prefetches += *bin.key & 1 ? samples : 0;
	}
	sum_waits(profile, &histograms[BY_WAIT]);
	sum_sites(profile, &histograms[BY_SITE]);
}

void memory_profile_collect(struct memory_profile *profile, struct scan *scan)
{
	const struct selection *selection = scan->selection;

	*profile = (struct memory_profile){
		.selection = selection,
		.fair = true,
		.by_event = g_new0(struct tally, selection->event_count),
		.page_sizes = g_array_new(FALSE, TRUE, sizeof(struct memory_page_size)),
	};
	map_init(&profile->struct_starts, 1, LINE_BYTES * sizeof(double));
	for (uint32_t i = selection->event_count; i--;) {
		const struct zibs_event *event = &selection->events[i];

		if (!has_accesses(selection, i))
			continue;
		profile->event = event;
		/* Other PMUs sample memory through filters of their own. */
		profile->fair &= !zibs_event_is_filtered(event) && zibs_event_uses_ibs(event);
	}
	if (!profile->event)
		return;
	scan_add(scan, &(struct collector){
			       .regs = MEMORY_REGS,
			       .shapes = { [BY_SITE] = { SITE_WORDS, WEIGHT_SUMS },
					   [BY_WAIT] = { WAIT_WORDS, WEIGHT_SUMS },
					   [BY_EVENT] = { 1, WEIGHT_SUMS } },
			       .add = add_tile,
			       .finish = make_tables,
			       .arg = profile,
		       });
}

int memory_profile_check(const struct memory_profile *profile, struct zibs_error *err)
{
	const struct selection *selection = profile->selection;
	enum zibs_event_kind kind = ZIBS_EVENT_TIMER;

	for (uint32_t i = selection->event_count; i--;)
		if (selection->wanted[i])
			kind = selection->events[i].kind;
	if (!profile->event)
		return zibs_fail(err, -ENODATA, RECORD_REMEDY,
				 "%s samples say nothing of loads and stores",
				 zibs_kinds[kind].title);
	if (profile->samples && !profile->all.tally.samples && !zibs_event_is_ibs(profile->event) &&
	    !selection->where)
		return zibs_fail(err, -ENODATA, RECORD_REMEDY,
				 "no sample of %s says that it is a load or a store",
				 profile->event->name);
	return 0;
}

int memory_profile_build(struct memory_profile *profile, const struct selection *selection,
			 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	struct scan scan = { selection, .progress = progress };

	memory_profile_collect(profile, &scan);
	return scan_run(&scan, err) ?: memory_profile_check(profile, err);
}

void memory_profile_release(struct memory_profile *profile)
{
	g_clear_pointer(&profile->page_sizes, g_array_unref);
	map_release(&profile->struct_starts);
	g_free(profile->by_event);
	g_free(profile->sites.rows);
	g_free(profile->own_sites.rows);
	g_free(profile->data.rows);
}
