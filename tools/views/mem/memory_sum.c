// SPDX-License-Identifier: GPL-2.0-or-later
/* From what the threads gathered to the tables of a memory profile. */
#include "util.h"
#include "views/mem/memory_part.h"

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
struct growing_row {
	struct memory_row row;
	struct memory_tally top; /* of its level */
};

static void add_level(struct growing_row *to, int level, const struct memory_tally *tally)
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
	struct map growing;

	map_init(&growing, SITE_LEVEL, sizeof(struct growing_row));
	for (size_t i = 0; i < sites->count; i++)
		add_level(map_get(&growing, map_key(sites, i), SITE_LEVEL),
			  (int)map_key(sites, i)[SITE_LEVEL], map_value(sites, i));
	rows = (struct memory_rows){ g_new(struct memory_row, growing.count), growing.count };
	for (size_t i = 0; i < rows.count; i++) {
		const struct memory_code *code = pointer_in(map_key(&growing, i)[SITE_CODE]);
		struct memory_row *row = &rows.rows[i];

		*row = ((const struct growing_row *)map_value(&growing, i))->row;
		row->data = pointer_in(map_key(&growing, i)[SITE_DATA]);
		if (!code)
			continue;
		row->line = code->line;
		row->symbol = code->symbol;
		row->dso = code->dso;
		row->no_types = code->no_types;
	}
	map_release(&growing);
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

void memory_profile_sum(struct memory_profile *profile, const struct memory_part *part)
{
	profile->prefetches = part->prefetches;
	sum_waits(profile, &part->waits);
	sum_pages(profile, &part->pages);
	sum_sites(profile, &part->sites);
}
