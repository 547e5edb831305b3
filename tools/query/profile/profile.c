// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "query/profile/profile.h"
#include "query/scan.h"

/*
 * A bin's key is a row's, but its last word has two more parts above the bits of the valid keys:
 * the event's position in the profile, and the conditions that the samples meet.
 */
#define EVENT_SHIFT PROFILE_MAX_KEYS
#define MATCHED_SHIFT 32

static uint64_t classify(struct resolver *resolver, const void *arg)
{
	const struct profile *profile = arg;
	uint32_t index = selection_event_of(profile->selection, resolver->sample);
	uint64_t at = 0;

	while (profile->events[at].event->index != index)
		at++;
	return at << EVENT_SHIFT | (uint64_t)tally_plan_test(&profile->events[at].plan, resolver)
					   << MATCHED_SHIFT;
}

static struct event_profile *event_in(const struct profile *profile, uint64_t last_word)
{
	return &profile->events[(uint32_t)last_word >> EVENT_SHIFT];
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct profile *profile = arg;
	const struct field_list *keys = &profile->query->keys;
	struct resolver *resolver = tile->resolver;
	struct bin bin = histogram_add_many(histogram, __builtin_popcountll(tile->selected));
	uint64_t classes[TILE_SAMPLES];

	class_cache_get(tile->classes, resolver, tile->selected, classify, profile, classes);
	resolver_make_keys(resolver, keys, tile->selected, bin.key, histogram->bins.entry_words);
	for_each_bit(i, tile->selected) {
		const struct tally_plan *plan = &event_in(profile, classes[i])->plan;

		bin.key[keys->count] |= classes[i];
		tally_plan_weigh(plan, &resolver->tile[i], classes[i] >> MATCHED_SHIFT, bin.sums);
		for (size_t sum = tally_plan_sums(plan); sum < profile->sum_count; sum++)
			bin.sums[sum] = 0;
		histogram_step(histogram, &bin);
	}
}

static int compare_keys(const struct profile *profile, const struct row *a, const struct row *b)
{
	const struct field_list *keys = &profile->query->keys;
	int order = 0;

	for (size_t i = 0; i < keys->count && !order; i++) {
		uint64_t x, y;
		bool has_x = profile_key(profile, a, i, &x);
		bool has_y = profile_key(profile, b, i, &y);

		if (!has_x || !has_y)
			order = ZIBS_COMPARE(has_y, has_x);
		else if (field_is_text(keys->fields[i]))
			order = strcmp(field_text(x), field_text(y));
		else
			order = ZIBS_COMPARE(x, y);
	}
	return order;
}

struct ranking {
	const struct profile *profile;
	const struct tally_plan *plan;
};

/* Namesakes fall back on their figures: no order may depend on an address or a thread. */
static int compare_rows(const void *first, const void *second, void *arg)
{
	const struct ranking *ranking = arg;
	const struct row *a = first, *b = second;
	size_t time = ranking->plan->time;
	int order = ZIBS_COMPARE(b->rank, a->rank);

	if (!order)
		order = ZIBS_COMPARE(b->tallies[time].weighted, a->tallies[time].weighted);
	if (!order)
		order = ZIBS_COMPARE(b->tallies[0].weighted, a->tallies[0].weighted);
	if (!order)
		order = compare_keys(ranking->profile, a, b);
	for (size_t i = 0; i < ranking->plan->count && !order; i++)
		order = ZIBS_COMPARE(b->tallies[i].plain, a->tallies[i].plain);
	return order;
}

void profile_sort_rows(const struct profile *profile, struct event_profile *event)
{
	struct ranking ranking = { profile, &event->plan };

	if (event->row_count)
		qsort_r(event->rows, event->row_count, sizeof(struct row), compare_rows, &ranking);
}

static void rank_rows(const struct profile *profile, struct event_profile *event)
{
	const char *name = profile->query->rank_by;
	const struct planned_metric *metric = name ? tally_plan_find(&event->plan, name) : NULL;

	event->row_count = event->groups.count;
	if (!event->row_count)
		return;
	event->rows = g_new(struct row, event->row_count);
	for (size_t i = 0; i < event->row_count; i++) {
		event->rows[i] = (struct row){ .key = map_key(&event->groups, i),
					       .tallies = map_value(&event->groups, i) };
		tally_merge(event->totals, event->rows[i].tallies, event->plan.count);
	}
	for (size_t i = 0; i < event->row_count; i++)
		event->rows[i].rank = fmax(profile_metric(event, &event->rows[i], metric), -1);
	profile_sort_rows(profile, event);
}

static void make_rows(const struct histogram *histogram, void *arg)
{
	const struct profile *profile = arg;
	size_t last = profile->query->keys.count;

	for_each_bin(bin, histogram) {
		struct event_profile *event = event_in(profile, bin.key[last]);
		uint32_t matched = bin.key[last] >> MATCHED_SHIFT;

		bin.key[last] &= (1U << EVENT_SHIFT) - 1;
		tally_plan_add(&event->plan, matched, bin.sums,
			       map_get(&event->groups, bin.key, last + 1));
	}
	for (size_t i = 0; i < profile->event_count; i++)
		rank_rows(profile, &profile->events[i]);
}

static void add_event(struct profile *profile, uint32_t index)
{
	struct event_profile *event = &profile->events[profile->event_count++];
	const struct query *query = profile->query;

	event->event = &profile->selection->events[index];
	event->total.tallies = event->totals;
	coverage_measure(&event->coverage, profile->selection, index);
	tally_plan_init(&event->plan, query->metrics, event->event->kind);
	if (!index && event->plan.time)
		event->timer = selection_timer(profile->selection, &query->keys);
	if (event->timer)
		coverage_measure(&event->timer_coverage, profile->selection, event->timer->index);
	map_init(&event->groups, query->keys.count + 1, event->plan.count * sizeof(struct tally));
	profile->sum_count = MAX(profile->sum_count, tally_plan_sums(&event->plan));
}

void profile_collect(struct profile *profile, struct scan *scan, const struct query *query)
{
	const struct selection *selection = scan->selection;

	g_assert(query->keys.count <= PROFILE_MAX_KEYS);
	*profile =
		(struct profile){ selection, query,
				  .events = g_new0(struct event_profile, selection->event_count) };
	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i])
			add_event(profile, i);
	scan_add(scan, &(struct collector){
			       .regs = selection_regs(selection, &query->keys),
			       .shapes = { { query->keys.count + 1, profile->sum_count } },
			       .add = add_tile,
			       .finish = make_rows,
			       .arg = profile,
			       .timed = profile->event_count && profile->events->timer,
		       });
}

int profile_build(struct profile *profile, const struct selection *selection,
		  const struct query *query, struct zibs_error *err)
{
	struct scan scan = { selection, query->progress, .thread_count = query->thread_count };

	*profile = (struct profile){ 0 };
	if (query->keys.count > PROFILE_MAX_KEYS)
		return zibs_fail(err, -E2BIG, "name fewer, or see every sample with `zibs script`",
				 "samples can be grouped by at most %d fields", PROFILE_MAX_KEYS);
	profile_collect(profile, &scan, query);
	return scan_run(&scan, err);
}

void profile_release(struct profile *profile)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		tally_plan_release(&profile->events[i].plan);
		map_release(&profile->events[i].groups);
		g_free(profile->events[i].rows);
		g_free(profile->events[i].caller_keys);
	}
	g_free(profile->events);
}

enum weight profile_weight(const struct event_profile *event, const char *rank_by)
{
	const struct planned_metric *latency = tally_plan_find(&event->plan, "latency_share");

	if (!g_strcmp0(rank_by, "latency_share") && latency && event->totals[latency->of].plain)
		return WEIGHT_LATENCY;
	return event_is_timed(event) && g_strcmp0(rank_by, "share") ? WEIGHT_TIME : WEIGHT_PERIOD;
}

const char *weight_share_name(enum weight weight)
{
	static const char *const names[WEIGHTS] = { [WEIGHT_SAMPLES] = "samples",
						    [WEIGHT_PERIOD] = "share",
						    [WEIGHT_LATENCY] = "latency_share",
						    [WEIGHT_TIME] = "time_share" };

	return names[weight];
}

bool profile_has_samples(const struct profile *profile)
{
	for (size_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].row_count)
			return true;
	return false;
}

bool profile_key(const struct profile *profile, const struct row *row, size_t index,
		 uint64_t *value)
{
	*value = row->key[index];
	return row->key[profile->query->keys.count] >> index & 1;
}

static struct metric_tallies tallies_for(const struct row *row,
					 const struct planned_metric *planned)
{
	return (struct metric_tallies){ row->tallies[planned->of], row->tallies[planned->per] };
}

double profile_metric(const struct event_profile *event, const struct row *row,
		      const struct planned_metric *planned)
{
	if (!planned || planned->metric->needs & event->coverage.lacks)
		return NAN;
	return metric_evaluate(planned->metric, tallies_for(row, planned),
			       tallies_for(&event->total, planned));
}
