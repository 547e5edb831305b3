// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "lib/decode/decode.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/scan.h"
#include "query/tally.h"
#include "symbols/binary/object.h"
#include "symbols/lines/lines.h"
#include "views/mem/memory.h"

#define LATENCY_BITS 16
#define RECORD_REMEDY \
	"record with `zibs record --op` or `perf mem record`; `zibs doctor` says whether this machine can"

#define NODE_UNKNOWN 2 /* beside local and remote */

/* Interned. */
struct memory_code {
	const char *line, *symbol, *dso, *no_types;
};

/* The words of the keys. Each value is a struct memory_tally. */
enum {
	SITE_CODE,
	SITE_DATA,
	SITE_LEVEL,
	SITE_WORDS
};
enum {
	WAIT_CYCLES,
	WAIT_LEVEL,
	WAIT_NODE,
	WAIT_WORDS
};
enum {
	PAGE_BYTES,
	PAGE_TLB,
	PAGE_WORDS
};

/* What one thread gathers. */
struct memory_part {
	struct map sites;
	struct map waits; /* IBS has 65,536 latencies, which bounds it */
	struct map pages;
	struct tally *by_event;
	uint64_t prefetches;
};

struct build {
	const struct selection *selection;
	struct memory_part **parts; /* by thread; made on first use */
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

static void init_codes(void *codes, struct resolver *resolver G_GNUC_UNUSED)
{
	map_init(codes, 2, sizeof(const struct memory_code *));
}

static void release_codes(void *codes)
{
	map_release(codes);
}

/* binary, offset -> const struct memory_code * */
static const struct state_kind known_codes = { sizeof(struct map), init_codes, release_codes };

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
	}
	return intern_bytes(&code, sizeof(code));
}

static const struct memory_code *code_of(struct resolver *resolver, struct map *codes)
{
	const struct place *place = resolver_place(resolver);
	uint64_t key[] = { place->key[0], place->key[0] == NO_BINARY ? (uintptr_t)place->names.dso :
								       place->key[1] };
	const struct memory_code **code = map_get(codes, key, ARRAY_SIZE(key));

	return *code = *code ?: describe_code(resolver->symbolizer, place);
}

/* perf gives a weight of 0 to what it has no latency for. */
static bool latency_of(const struct zibs_sample *sample, uint64_t *cycles)
{
	if (sample->event->kind == ZIBS_EVENT_OP)
		return zibs_sample_get(sample, ZIBS_FIELD_MISS_LATENCY, cycles);
	return zibs_sample_get(sample, ZIBS_FIELD_WEIGHT, cycles) && *cycles;
}

/* Only another PMU's can be longer than IBS counts; those lose their lowest bits. */
static uint64_t binned(uint64_t cycles)
{
	int excess = 64 - __builtin_clzll(cycles | 1) - LATENCY_BITS;

	return excess > 0 ? cycles >> excess << excess : cycles;
}

/* @site is its key there. */
static void add_access(struct memory_part *part, const struct zibs_sample *sample,
		       const uint64_t *site)
{
	bool load = sample_value_or(sample, ZIBS_FIELD_LOAD, 0),
	     store = sample_value_or(sample, ZIBS_FIELD_STORE, 0);
	uint64_t cycles = 0;
	bool timed = load && latency_of(sample, &cycles);
	double weight = sample_weight(sample);
	struct memory_tally tally = {
		.samples = 1,
		.loads = load,
		.stores = store,
		.timed = timed,
		.weight = weight,
		.load_weight = weight * load,
		.store_weight = weight * store,
		.timed_weight = weight * timed,
		.waiting = weight * (double)cycles,
	};
	uint64_t wait[] = { binned(cycles), site[SITE_LEVEL],
			    load ? sample_value_or(sample, ZIBS_FIELD_REMOTE, NODE_UNKNOWN) :
				   NODE_UNKNOWN };
	uint64_t page[] = { sample_value_or(sample, ZIBS_FIELD_PAGE_SIZE, 0),
			    sample_value_or(sample, ZIBS_FIELD_TLB, TLB_UNKNOWN) };

	memory_tally_add(map_get(&part->sites, site, SITE_WORDS), &tally);
	memory_tally_add(map_get(&part->waits, wait, WAIT_WORDS), &tally);
	memory_tally_add(map_get(&part->pages, page, PAGE_WORDS), &tally);
}

/* In stages, so that the cache misses of a tile's samples overlap. */
static void add_accesses(struct memory_part *part, struct resolver *resolver,
			 const struct zibs_sample *samples, size_t count)
{
	struct map *codes = resolver_state(resolver, &known_codes);
	uint64_t sites[TILE_SAMPLES][SITE_WORDS];
	size_t homes[TILE_SAMPLES];

	if (!count)
		return;
	resolver_set_tile(resolver, samples, count);
	prefetch_by_place(resolver, codes);
	for (size_t i = 0; i < count; i++) {
		resolver->sample = &samples[i];
		sites[i][SITE_DATA] = (uintptr_t)resolver_data(resolver);
		sites[i][SITE_CODE] = (uintptr_t)code_of(resolver, codes);
		sites[i][SITE_LEVEL] =
			sample_value_or(&samples[i], ZIBS_FIELD_LEVEL, LEVEL_UNKNOWN);
		homes[i] = map_home(&part->sites, sites[i], SITE_WORDS);
		map_prefetch_slot(&part->sites, homes[i]);
	}
	for (size_t i = 0; i < count; i++)
		map_prefetch_entry(&part->sites, homes[i]);
	for (size_t i = 0; i < count; i++)
		add_access(part, &samples[i], sites[i]);
}

/* Return: whether it is a load or a store, and no prefetch. */
static bool count_sample(struct memory_part *part, const struct zibs_sample *sample)
{
	bool access = sample_value_or(sample, ZIBS_FIELD_LOAD, 0) |
		      sample_value_or(sample, ZIBS_FIELD_STORE, 0);
	bool prefetch = sample_value_or(sample, ZIBS_FIELD_PREFETCH, 0);

	part->by_event[sample->event->index].plain++;
	part->by_event[sample->event->index].weighted += sample_weight(sample);
	part->prefetches += prefetch;
	return access & !prefetch;
}

static struct memory_part *new_part(const struct selection *selection)
{
	struct memory_part *part = g_new0(struct memory_part, 1);

	map_init(&part->sites, SITE_WORDS, sizeof(struct memory_tally));
	map_init(&part->waits, WAIT_WORDS, sizeof(struct memory_tally));
	map_init(&part->pages, PAGE_WORDS, sizeof(struct memory_tally));
	part->by_event = g_new0(struct tally, selection->event_count);
	return part;
}

static void free_part(struct memory_part *part)
{
	map_release(&part->sites);
	map_release(&part->waits);
	map_release(&part->pages);
	g_free(part->by_event);
	g_free(part);
}

static void add_block(const struct scan_block *block, size_t thread, void *arg)
{
	const struct build *build = arg;
	struct memory_part *part = build->parts[thread] =
		build->parts[thread] ?: new_part(build->selection);
	struct zibs_sample accesses[TILE_SAMPLES];

	/* The other ops, which are most, are never located. */
	for (size_t done = 0; done < block->count; done += TILE_SAMPLES) {
		const struct zibs_sample *tile = block->samples + done;
		size_t count = MIN(TILE_SAMPLES, block->count - done), kept = 0;

		resolver_set_tile(block->resolver, tile, count);
		for (size_t i = 0; i < count; i++) {
			accesses[kept] = tile[i];
			if (selection_holds(build->selection, block->input, block->resolver,
					    &tile[i]))
				kept += count_sample(part, &tile[i]);
		}
		add_accesses(part, block->resolver, accesses, kept);
	}
}

static void merge_map(struct map *into, const struct map *from)
{
	for (size_t i = 0; i < from->count; i++)
		memory_tally_add(map_get(into, map_key(from, i), from->key_words),
				 map_value(from, i));
}

/* Takes @from. */
static void merge_part(struct memory_part *into, struct memory_part *from, size_t event_count)
{
	merge_map(&into->sites, &from->sites);
	merge_map(&into->waits, &from->waits);
	merge_map(&into->pages, &from->pages);
	tally_merge(into->by_event, from->by_event, event_count);
	into->prefetches += from->prefetches;
	free_part(from);
}

struct entry {
	const uint64_t *key;
	const struct memory_tally *tally;
};

/* For g_free(). */
static struct entry *sorted_entries(const struct map *map, zibs_compare_fn compare)
{
	struct entry *entries = g_new(struct entry, map->count);

	for (size_t i = 0; i < map->count; i++)
		entries[i] = (struct entry){ map_key(map, i), map_value(map, i) };
	zibs_sort(entries, map->count, sizeof(*entries), compare);
	return entries;
}

static int compare_first_words(const void *left, const void *right)
{
	return ZIBS_COMPARE(*((const struct entry *)left)->key,
			    *((const struct entry *)right)->key);
}

static size_t bucket_of(uint64_t cycles)
{
	return MIN(63 - __builtin_clzll(cycles | 1), LATENCY_BUCKETS - 1);
}

/* A percentile is the least latency that so many of the loads did not exceed. */
static void add_in_order(struct memory_level *level, double *before, const struct entry *wait)
{
	uint64_t cycles = wait->key[WAIT_CYCLES];
	double all = level->tally.timed_weight;

	if (!wait->tally->timed)
		return;
	if (100 * *before < 50 * all)
		level->p50 = cycles;
	if (100 * *before < 90 * all)
		level->p90 = cycles;
	if (100 * *before < 99 * all)
		level->p99 = cycles;
	level->max = cycles;
	level->buckets[bucket_of(cycles)] += wait->tally->timed_weight;
	*before += wait->tally->timed_weight;
}

static void add_to_bucket(struct memory_profile *profile, const struct entry *wait)
{
	const struct memory_tally *all = wait->tally;
	struct memory_tally timed = { .samples = all->timed,
				      .loads = all->timed,
				      .timed = all->timed,
				      .weight = all->timed_weight,
				      .load_weight = all->timed_weight,
				      .timed_weight = all->timed_weight,
				      .waiting = all->waiting };

	memory_tally_add(&profile->buckets[bucket_of(wait->key[WAIT_CYCLES])], &timed);
}

static void sum_waits(struct memory_profile *profile, const struct map *map)
{
	g_autofree struct entry *waits = sorted_entries(map, compare_first_words);
	double before_all = 0, before_level[LEVEL_COUNT] = { 0 }, before_node[2] = { 0 };

	for (const struct entry *wait = waits; wait < waits + map->count; wait++) {
		memory_tally_add(&profile->all.tally, wait->tally);
		memory_tally_add(&profile->levels[wait->key[WAIT_LEVEL]].tally, wait->tally);
		if (wait->key[WAIT_NODE] != NODE_UNKNOWN)
			memory_tally_add(&profile->nodes[wait->key[WAIT_NODE]].tally, wait->tally);
		add_to_bucket(profile, wait);
	}
	for (const struct entry *wait = waits; wait < waits + map->count; wait++) {
		uint64_t level = wait->key[WAIT_LEVEL], node = wait->key[WAIT_NODE];

		add_in_order(&profile->all, &before_all, wait);
		add_in_order(&profile->levels[level], &before_level[level], wait);
		if (node != NODE_UNKNOWN)
			add_in_order(&profile->nodes[node], &before_node[node], wait);
	}
}

static void sum_pages(struct memory_profile *profile, const struct map *map)
{
	g_autofree struct entry *pages = sorted_entries(map, compare_first_words);
	GArray *sizes = g_array_new(FALSE, TRUE, sizeof(struct memory_page_size));

	for (const struct entry *page = pages; page < pages + map->count; page++) {
		struct memory_page_size *size;

		if (page == pages || page[-1].key[PAGE_BYTES] != page->key[PAGE_BYTES])
			g_array_set_size(sizes, sizes->len + 1);
		size = &g_array_index(sizes, struct memory_page_size, sizes->len - 1);
		size->bytes = page->key[PAGE_BYTES];
		size->by_tlb[page->key[PAGE_TLB]] = *page->tally;
	}
	profile->page_sizes = sizes;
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
		{ a->symbol, b->symbol },
		{ a->line, b->line },
		{ a->dso, b->dso },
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

static struct memory_rows make_rows(const struct map *sites)
{
	struct memory_rows rows;
	struct map partial;

	map_init(&partial, SITE_LEVEL, sizeof(struct partial_row));
	for (size_t i = 0; i < sites->count; i++)
		add_level(map_get(&partial, map_key(sites, i), SITE_LEVEL),
			  (int)map_key(sites, i)[SITE_LEVEL], map_value(sites, i));
	rows = (struct memory_rows){ g_new(struct memory_row, partial.count), partial.count };
	for (size_t i = 0; i < rows.count; i++) {
		const struct memory_code *code = pointer_in(map_key(&partial, i)[SITE_CODE]);
		struct memory_row *row = &rows.rows[i];

		*row = ((const struct partial_row *)map_value(&partial, i))->row;
		row->data = pointer_in(map_key(&partial, i)[SITE_DATA]);
		if (!code)
			continue;
		row->line = code->line;
		row->symbol = code->symbol;
		row->dso = code->dso;
		row->no_types = code->no_types;
	}
	map_release(&partial);
	zibs_sort(rows.rows, rows.count, sizeof(*rows.rows), compare_rows);
	return rows;
}

static struct memory_tally *tally_by_knowledge(struct memory_profile *profile,
					       const struct data_names *data)
{
	if (data->type || data->variable)
		return &profile->named;
	if (!data->mapping)
		return &profile->unknown;
	return strcmp(data->mapping, DATA_STACK) ? &profile->mapped : &profile->stack;
}

static void sum_sites(struct memory_profile *profile, const struct map *sites)
{
	struct map by_data;

	map_init(&by_data, SITE_WORDS, sizeof(struct memory_tally));
	for (size_t i = 0; i < sites->count; i++) {
		const uint64_t *site = map_key(sites, i);
		uint64_t key[] = { 0, site[SITE_DATA], site[SITE_LEVEL] };

		memory_tally_add(map_get(&by_data, key, SITE_WORDS), map_value(sites, i));
		memory_tally_add(tally_by_knowledge(profile, pointer_in(site[SITE_DATA])),
				 map_value(sites, i));
	}
	profile->sites = make_rows(sites);
	profile->data = make_rows(&by_data);
	map_release(&by_data);
}

/* Makes the tables of @profile from what the threads gathered. */
static void sum_part(struct memory_profile *profile, const struct memory_part *part)
{
	profile->prefetches = part->prefetches;
	sum_waits(profile, &part->waits);
	sum_pages(profile, &part->pages);
	sum_sites(profile, &part->sites);
}

static bool has_accesses(const struct selection *selection, uint32_t event)
{
	return selection->wanted[event] &&
	       zibs_field_applies(ZIBS_FIELD_LOAD, selection->events[event].kind);
}

static int choose_event(struct memory_profile *profile, struct zibs_error *err)
{
	const struct selection *selection = profile->selection;
	const struct zibs_event *other = selection->events;

	profile->fair = true;
	for (uint32_t i = selection->event_count; i--;) {
		const struct zibs_event *event = &selection->events[i];

		if (selection->wanted[i])
			other = event;
		if (!has_accesses(selection, i))
			continue;
		profile->event = event;
		/* Other PMUs sample memory through filters of their own. */
		profile->fair &=
			!zibs_event_is_filtered(event) &&
			(event->kind == ZIBS_EVENT_OP || event->flags & ZIBS_EVENT_THROUGH_IBS);
	}
	if (profile->event)
		return 0;
	return zibs_fail(err, -ENODATA, RECORD_REMEDY, "%s samples say nothing of loads and stores",
			 other && other->kind == ZIBS_EVENT_FETCH ? "IBS Fetch" : "timer");
}

int memory_profile_build(struct memory_profile *profile, const struct selection *selection,
			 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	size_t threads = scan_default_threads();
	g_autofree struct memory_part **parts = g_new0(struct memory_part *, threads);
	struct build build = { selection, parts };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &(struct field_list){}) | 1U << ZIBS_OP_LIN_ADDR,
		.thread_count = threads,
		.visit = add_block,
		.arg = &build,
		.progress = progress,
	};
	int status;

	*profile = (struct memory_profile){ .selection = selection };
	status = choose_event(profile, err);
	if (status)
		return status;
	parts[0] = new_part(selection);
	status = scan_run(&scan, err);
	for (size_t i = 1; i < threads; i++)
		if (parts[i])
			merge_part(parts[0], parts[i], selection->event_count);
	profile->by_event = g_steal_pointer(&parts[0]->by_event);
	for (uint32_t i = 0; i < selection->event_count; i++)
		profile->samples += has_accesses(selection, i) ? profile->by_event[i].plain : 0;
	sum_part(profile, parts[0]);
	free_part(parts[0]);
	if (!status && profile->samples && !profile->all.tally.samples &&
	    profile->event->kind == ZIBS_EVENT_OTHER && !selection->where)
		return zibs_fail(err, -ENODATA, RECORD_REMEDY,
				 "no sample of %s says that it is a load or a store",
				 profile->event->name);
	return status;
}

void memory_profile_release(struct memory_profile *profile)
{
	g_clear_pointer(&profile->page_sizes, g_array_unref);
	g_free(profile->by_event);
	g_free(profile->sites.rows);
	g_free(profile->data.rows);
}
