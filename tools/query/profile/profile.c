// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "query/profile/profile.h"
#include "query/scan.h"

/* What one thread has of one event. */
struct part {
	const struct tally_plan *plan;
	struct map groups;
	struct class_cache classes;
};

struct build {
	struct profile *profile;
	struct event_profile **by_index; /* NULL for an event that is not wanted */
	struct part **parts;		 /* by thread, then by event's index; made on first use */
	const struct tile_observer *observer;
};

static void init_groups(struct map *groups, const struct profile *profile,
			const struct event_profile *event)
{
	map_init(groups, profile->query->keys.count + 1, event->plan.count * sizeof(struct tally));
}

/* A selected sample on its way to its row. */
struct pending_sample {
	const struct zibs_sample *sample;
	struct part *part;
	size_t home;
	uint64_t key[PROFILE_MAX_KEYS + 1];
};

static struct part *part_for(const struct build *build, size_t thread, uint32_t event)
{
	struct part **part = &build->parts[thread * build->profile->selection->event_count + event];

	if (!*part) {
		*part = g_new0(struct part, 1);
		(*part)->plan = &build->by_index[event]->plan;
		init_groups(&(*part)->groups, build->profile, build->by_index[event]);
	}
	return *part;
}

static void add_tile(const struct build *build, size_t thread, const struct scan_block *block)
{
	const struct field_list *keys = &build->profile->query->keys;
	struct resolver *resolver = block->resolver;
	struct pending_sample pending[TILE_SAMPLES];
	struct pending_sample *end = pending;

	for (size_t i = 0; i < resolver->tile_count; i++) {
		end->sample = &resolver->tile[i];
		if (!selection_holds(build->profile->selection, block->input, resolver,
				     end->sample))
			continue;
		end->part = part_for(build, thread, end->sample->event->index);
		resolver_make_key(resolver, keys, end->key);
		end->home = map_home(&end->part->groups, end->key, keys->count + 1);
		map_prefetch_slot(&end->part->groups, end->home);
		end++;
	}
	for (const struct pending_sample *at = pending; at < end; at++)
		map_prefetch_entry(&at->part->groups, at->home);
	for (const struct pending_sample *at = pending; at < end; at++) {
		resolver->sample = at->sample;
		tally_add(at->part->plan, &at->part->classes, resolver,
			  map_get(&at->part->groups, at->key, keys->count + 1));
	}
}

static void add_block(const struct scan_block *block, size_t thread, void *arg)
{
	const struct build *build = arg;

	for (size_t done = 0; done < block->count; done += TILE_SAMPLES) {
		resolver_set_tile(block->resolver, block->samples + done,
				  MIN(TILE_SAMPLES, block->count - done));
		add_tile(build, thread, block);
		if (build->observer)
			build->observer->observe(block, thread, build->observer->arg);
	}
}

/* Takes @part. */
static void merge_part(struct event_profile *event, struct part *part)
{
	struct map smaller = part->groups;

	if (smaller.count > event->groups.count) {
		smaller = event->groups;
		event->groups = part->groups;
	}
	for (size_t i = 0; i < smaller.count; i++)
		tally_merge(map_get(&event->groups, map_key(&smaller, i), smaller.key_words),
			    map_value(&smaller, i), event->plan.count);
	map_release(&smaller);
	g_free(part);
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
	size_t tally_count;
};

/* Namesakes fall back on their figures: no order may depend on an address or a thread. */
static int compare_rows(const void *first, const void *second, void *arg)
{
	const struct ranking *ranking = arg;
	const struct row *a = first, *b = second;
	int order = ZIBS_COMPARE(b->rank, a->rank);

	if (!order)
		order = ZIBS_COMPARE(b->tallies[0].weighted, a->tallies[0].weighted);
	if (!order)
		order = compare_keys(ranking->profile, a, b);
	for (size_t i = 0; i < ranking->tally_count && !order; i++)
		order = ZIBS_COMPARE(b->tallies[i].plain, a->tallies[i].plain);
	return order;
}

void profile_sort_rows(const struct profile *profile, struct event_profile *event)
{
	struct ranking ranking = { profile, event->plan.count };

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

static void init_events(struct profile *profile, struct event_profile **by_index)
{
	const struct selection *selection = profile->selection;

	profile->events = g_new0(struct event_profile, selection->event_count);
	for (uint32_t i = 0; i < selection->event_count; i++) {
		struct event_profile *event = &profile->events[profile->event_count];

		if (!selection->wanted[i])
			continue;
		profile->event_count++;
		by_index[i] = event;
		event->event = &selection->events[i];
		event->total.tallies = event->totals;
		coverage_measure(&event->coverage, selection, i);
		tally_plan_init(&event->plan, profile->query->metrics, event->event->kind);
		init_groups(&event->groups, profile, event);
	}
}

int profile_build(struct profile *profile, const struct selection *selection,
		  const struct query *query, struct zibs_error *err)
{
	return profile_build_observed(profile, selection, query, NULL, err);
}

int profile_build_observed(struct profile *profile, const struct selection *selection,
			   const struct query *query, const struct tile_observer *observer,
			   struct zibs_error *err)
{
	size_t threads = query->thread_count ? query->thread_count : scan_default_threads();
	size_t events = selection->event_count;
	g_autofree struct event_profile **by_index = g_new0(struct event_profile *, events);
	g_autofree struct part **parts = g_new0(struct part *, threads * events);
	struct build build = { profile, by_index, parts, observer };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &query->keys),
		.thread_count = threads,
		.visit = add_block,
		.arg = &build,
		.progress = query->progress,
	};
	int status;

	*profile = (struct profile){ .selection = selection, .query = query };
	if (query->keys.count > PROFILE_MAX_KEYS)
		return zibs_fail(err, -E2BIG, "name fewer, or see every sample with `zibs script`",
				 "samples can be grouped by at most %d fields", PROFILE_MAX_KEYS);
	init_events(profile, by_index);
	status = scan_run(&scan, err);
	for (size_t i = 0; i < threads * events; i++)
		if (parts[i])
			merge_part(by_index[i % events], parts[i]);
	for (size_t i = 0; i < profile->event_count; i++)
		rank_rows(profile, &profile->events[i]);
	return status;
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
