// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/distribution.h"
#include "lib/util.h"
#include "run/launcher.h"
#include "views/report/imbalance.h"

/* That an even job shows any row of one event as uneven. */
#define RISK 0.05
#define TALLIES 2 /* of the periods, and of their squares */

/* What the ranks have of one row. */
struct sums {
	struct spread spread;
	size_t ranks;
	struct tally all;
	double longest_period; /* of any rank: that of equal samples with the same variance */
};

static void count_ranks(struct imbalance *imbalance, const struct selection *selection)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	imbalance->repeated_rank = ZIBS_UNKNOWN;
	for (size_t i = 0; i < selection->input_count; i++) {
		struct job_place place = job_place_read(selection->inputs[i].reader);

		if (place.rank == ZIBS_UNKNOWN)
			return;
		imbalance->mixed_jobs |= i && place.ranks != imbalance->ranks_in_job;
		imbalance->ranks_in_job = place.ranks;
		if (!g_hash_table_add(seen, GSIZE_TO_POINTER(place.rank)))
			imbalance->repeated_rank = place.rank;
	}
	imbalance->rank_count = g_hash_table_size(seen);
}

static bool picks_ranks(const struct where *where)
{
	struct field_list tested = { 0 };

	where_list_fields(where, &tested);
	return field_list_has(&tested, FIELD_RANK) || field_list_has(&tested, ZIBS_FIELD_PID) ||
	       field_list_has(&tested, ZIBS_FIELD_TID);
}

/* A rank that the user left out must not count as one that did nothing. */
static void count_picked_ranks(struct imbalance *imbalance)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	size_t rank_at = imbalance->query.keys.count - 1;

	for (size_t i = 0; i < imbalance->by_rank.event_count; i++) {
		const struct event_profile *event = &imbalance->by_rank.events[i];

		for (size_t row = 0; row < event->row_count; row++)
			g_hash_table_add(seen, GSIZE_TO_POINTER(event->rows[row].key[rank_at]));
	}
	imbalance->rank_count = g_hash_table_size(seen);
	imbalance->ranks_in_job = ZIBS_UNKNOWN;
}

static void add_rank(struct sums *sums, uint64_t rank, const struct tally *tally)
{
	struct spread *spread = &sums->spread;

	if (!sums->ranks || tally->weighted > spread->most ||
	    (tally->weighted == spread->most && rank < spread->heaviest_rank)) {
		spread->most = tally->weighted;
		spread->heaviest_rank = rank;
	}
	spread->least = sums->ranks++ ? MIN(spread->least, tally->weighted) : tally->weighted;
	sums->longest_period = fmax(sums->longest_period, tally[1].weighted / tally->weighted);
	tally_merge(&sums->all, tally, 1);
}

/*
 * In an even job, each of a row's samples falls to any one rank with the same chance. Where periods
 * differ, the ranks are known no better than if all had the longest.
 */
static struct spread conclude(const struct sums *sums, size_t rank_count, size_t row_count)
{
	struct spread spread = sums->spread;
	double ranks = (double)rank_count;
	double samples = round(sums->all.weighted / sums->longest_period);

	spread.mean = sums->all.weighted / ranks;
	if (sums->ranks < rank_count)
		spread.least = 0;
	if (sums->all.plain) {
		double heaviest = round(samples * spread.most / sums->all.weighted);

		spread.significant = binomial_tail(heaviest, samples, 1 / ranks) <
				     RISK / ranks / (double)(row_count + 1);
	}
	return spread;
}

static int by_excess(const void *first, const void *second)
{
	const struct spread *a = first, *b = second;

	return ZIBS_COMPARE(b->most - b->mean, a->most - a->mean) ?: ZIBS_COMPARE(a->row, b->row);
}

static struct spread spread_of_totals(const struct map *totals, size_t rank_count, size_t row_count)
{
	struct sums sums = { 0 };

	for (size_t i = 0; i < totals->count; i++)
		add_rank(&sums, *map_key(totals, i), map_value(totals, i));
	return conclude(&sums, rank_count, row_count);
}

static void measure(struct event_imbalance *result, const struct imbalance *imbalance)
{
	size_t rank_at = imbalance->query.keys.count - 1, words = rank_at + 2;
	const struct event_profile *event = result->event;
	struct map rows, totals;

	map_init(&rows, words, sizeof(struct sums));
	map_init(&totals, 1, TALLIES * sizeof(struct tally));
	for (const struct row *row = event->rows; row < event->rows + event->row_count; row++) {
		uint64_t key[PROFILE_MAX_KEYS + 1], rank = row->key[rank_at];
		struct sums *sums;

		memcpy(key, row->key, words * sizeof(*key));
		key[rank_at] = 0;
		sums = map_get(&rows, key, words);
		sums->spread.row = sums->spread.row ?: row;
		add_rank(sums, rank, row->tallies);
		tally_merge(map_get(&totals, &rank, 1), row->tallies, TALLIES);
	}
	result->total = spread_of_totals(&totals, imbalance->rank_count, rows.count);
	result->uneven = g_array_new(FALSE, FALSE, sizeof(struct spread));
	for (size_t i = 0; i < rows.count; i++) {
		struct spread spread =
			conclude(map_value(&rows, i), imbalance->rank_count, rows.count);

		if (spread.significant)
			g_array_append_val(result->uneven, spread);
	}
	g_array_sort(result->uneven, by_excess);
	map_release(&rows);
	map_release(&totals);
}

static void measure_events(const struct histogram *none G_GNUC_UNUSED, void *arg)
{
	struct imbalance *imbalance = arg;

	if (picks_ranks(imbalance->by_rank.selection->where))
		count_picked_ranks(imbalance);
	if (imbalance->rank_count < 2) {
		profile_release(&imbalance->by_rank);
		imbalance->by_rank = (struct profile){ 0 };
		return;
	}
	imbalance->events = g_new0(struct event_imbalance, imbalance->by_rank.event_count);
	for (size_t i = 0; i < imbalance->by_rank.event_count; i++) {
		imbalance->events[i].event = &imbalance->by_rank.events[i];
		measure(&imbalance->events[i], imbalance);
	}
}

void imbalance_collect(struct imbalance *imbalance, struct scan *scan, const struct query *query)
{
	/* Rows times ranks can be many, so each holds no more than it must. */
	static const struct metric samples_only[] = {
		{ .name = "samples", .kinds = ANY_KIND, .per.sum = "period" }, { 0 }
	};
	struct field_list *keys = &imbalance->query.keys;

	*imbalance = (struct imbalance){ .query.metrics = samples_only };
	count_ranks(imbalance, scan->selection);
	if (imbalance->rank_count < 2)
		return;
	for (size_t i = 0; i < query->keys.count && keys->count < PROFILE_MAX_KEYS - 1; i++) {
		if (query->keys.fields[i] != FIELD_RANK)
			field_list_add(keys, query->keys.fields[i]);
	}
	field_list_add(keys, FIELD_RANK);
	profile_collect(&imbalance->by_rank, scan, &imbalance->query);
	scan_add(scan, &(struct collector){ .finish = measure_events, .arg = imbalance });
}

void imbalance_release(struct imbalance *imbalance)
{
	for (size_t i = 0; imbalance->events && i < imbalance->by_rank.event_count; i++)
		g_array_unref(imbalance->events[i].uneven);
	g_free(imbalance->events);
	profile_release(&imbalance->by_rank);
}
