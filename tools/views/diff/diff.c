// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "run/usage.h"
#include "views/diff/diff.h"
#include "views/diff/stable_name.h"

#define NO_LATENCY (-1)
#define GATED_PART 0.01 /* of the total after: smaller rows fail no gate */

/* Tally 0 sums the periods, and this makes tally 1 sum their squares. */
TABLE_OF_METRICS
static const struct metric squared_periods[] = {
	{ "estimate", ANY_KIND, FORMULA_ESTIMATE, .per.sum = "period" },
	{ 0 },
};

/* What one key has of one figure. */
struct sums {
	uint64_t samples[SIDES];
	double moment; /* divided by the sum of the values, it gives a typical latency */
	struct {
		double value;
		double variance;
	} runs[];
};

static void free_figure(void *pointer)
{
	struct figure *figure = pointer;

	map_release(&figure->sums);
	g_free(figure->spoiled);
	g_free(figure->rows);
	g_free(figure->runs);
	g_free(figure);
}

static size_t sums_bytes(const struct diff_query *query)
{
	return offsetof(struct sums, runs[diff_run_count(query)]);
}

static struct figure *add_figure(struct diff *diff, enum figure_kind kind,
				 const struct zibs_event *event)
{
	struct figure *figure = g_new(struct figure, 1);

	*figure = (struct figure){
		.kind = kind,
		.event = event,
		.runs = g_new0(struct measurement, diff_run_count(diff->query)),
	};
	map_init(&figure->sums, diff->query->keys.count + 1, sums_bytes(diff->query));
	g_ptr_array_add(diff->figures, figure);
	return figure;
}

static int latency_field(const struct figure *figure)
{
	if (figure->kind == FIGURE_MISS_LATENCY)
		return ZIBS_FIELD_MISS_LATENCY;
	return figure->kind == FIGURE_FETCH_LATENCY ? ZIBS_FIELD_FETCH_LATENCY : NO_LATENCY;
}

/* The first reason stays. */
static void spoil(struct figure *figure, const struct input *input, const char *why)
{
	if (why && !figure->spoiled)
		figure->spoiled = g_strdup_printf("in %s, %s", input->name, why);
}

static void add_times(struct diff *diff)
{
	struct figure *elapsed = add_figure(diff, FIGURE_ELAPSED_TIME, NULL);
	struct figure *cpu = add_figure(diff, FIGURE_CPU_TIME, NULL);

	for (size_t run = 0; run < diff_run_count(diff->query); run++) {
		const struct input *input = diff_run(diff->query, run);
		uint64_t cpu_ns = usage_read(input->reader).cpu_ns;

		elapsed->runs[run].value = (double)run_length_ns(&input->summary->run);
		cpu->runs[run].value = (double)cpu_ns;
		if (!input->summary->complete)
			spoil(elapsed, input, "the recording is incomplete");
		if (!input->summary->run.end_ns)
			spoil(elapsed, input, "there are no timestamps");
		if (cpu_ns == ZIBS_UNKNOWN)
			spoil(cpu, input,
			      "it was not measured; `zibs record` does so for a command and for -p");
	}
}

static void add_event(struct diff *diff, const struct zibs_event *event)
{
	add_figure(diff, FIGURE_PERIODS, event);
	/* A sample that stands for so many cycles stands for an unknown number of loads. */
	if (event->kind == ZIBS_EVENT_OP && !(event->flags & ZIBS_SAMPLER_COUNT_CYCLES))
		add_figure(diff, FIGURE_MISS_LATENCY, event);
	if (event->kind == ZIBS_EVENT_FETCH)
		add_figure(diff, FIGURE_FETCH_LATENCY, event);
}

size_t diff_timed_runs(const struct diff_query *query)
{
	size_t timers = 0;

	for (size_t run = 0; run < diff_run_count(query); run++)
		timers += !!zibs_recording_timer(diff_run(query, run)->recording);
	return timers;
}

static void add_figures(struct diff *diff, const struct selection *first)
{
	/* The times are of whole runs, and so say nothing of a part. */
	if (!selection_is_narrowed(first))
		add_times(diff);
	/* Time comes first: ops and latency are its reasons. */
	if (diff_timed_runs(diff->query) == diff_run_count(diff->query))
		diff->timer = selection_timer(first, &diff->query->keys);
	if (diff->timer)
		add_event(diff, diff->timer);
	for (uint32_t i = 0; i < first->event_count; i++)
		if (first->wanted[i])
			add_event(diff, &first->events[i]);
}

static void make_key(const struct field_list *keys, const struct profile *profile,
		     const struct row *row, struct stable_names *names, uint64_t *key)
{
	key[keys->count] = 0;
	for (size_t i = 0; i < keys->count; i++) {
		if (!profile_key(profile, row, i, &key[i]))
			continue;
		key[keys->count] |= 1U << i;
		if (field_is_text(keys->fields[i]))
			key[i] = (uintptr_t)stable_name(names, keys->fields[i], field_text(key[i]));
	}
}

/* Return: whether the row's samples count towards the figure, each with @amount. */
static bool amount_of(const struct figure *figure, const struct profile *profile,
		      const struct row *row, uint64_t *amount)
{
	const struct field_list *keys = &profile->query->keys;

	*amount = 1;
	for (size_t i = 0; i < keys->count; i++)
		if (keys->fields[i] == latency_field(figure))
			return profile_key(profile, row, i, amount);
	return true;
}

static void note_coverage(struct figure *figure, size_t run, const struct profile *profile,
			  const struct event_profile *event)
{
	const struct input *input = &profile->selection->inputs[0];
	const struct coverage *coverage = &event->coverage;
	const struct tally *all = event->totals;

	if (coverage->lacks & NEEDS_NO_FILTER)
		spoil(figure, input,
		      "a filter kept only some samples, from which no total follows; record without it");
	if (coverage->holes) {
		g_autofree char *why =
			g_strconcat(coverage->holes, "; record it again",
				    coverage->too_fast ? ", with a longer period (-c)" : "", NULL);

		spoil(figure, input, why);
	}
	figure->runs[run].step =
		all[0].plain ? all[1].weighted / all[0].weighted : (double)coverage->period;
	/* Long waits are never missed, so what a row may lack is an ordinary one. */
	if (event->event->kind == ZIBS_EVENT_WALL && all[0].plain)
		figure->runs[run].step = all[0].weighted / (double)all[0].plain;
	figure->runs[run].missing = coverage_missing_samples(coverage);
	if (!figure->runs[run].step)
		spoil(figure, input, "no sample has a period; record it with a fixed one (-c)");
}

static void add_run(const struct diff_query *query, struct figure *figure, size_t run,
		    const struct profile *profile, const struct event_profile *event,
		    struct stable_names *names)
{
	uint64_t key[DIFF_MAX_KEYS + 1], amount;

	note_coverage(figure, run, profile, event);
	for (size_t i = 0; i < event->row_count; i++) {
		const struct row *row = &event->rows[i];
		struct sums *sums;
		double each;

		if (!amount_of(figure, profile, row, &amount) || !amount)
			continue;
		each = (double)amount;
		make_key(&query->keys, profile, row, names, key);
		sums = map_get(&figure->sums, key, query->keys.count + 1);
		sums->samples[run >= query->counts[BEFORE]] += row->tallies[0].plain;
		sums->moment += row->tallies[0].weighted * each * each;
		sums->runs[run].value += row->tallies[0].weighted * each;
		sums->runs[run].variance += row->tallies[1].weighted * each * each;
	}
}

static void add_profile(struct diff *diff, size_t run, const struct profile *profile)
{
	struct stable_names *names = stable_names_new();

	for (size_t i = 0; i < diff_run_count(diff->query); i++)
		stable_names_add_run(names, diff_run(diff->query, i)->summary);
	for (size_t i = 0; i < diff->figures->len; i++) {
		struct figure *figure = diff_figure(diff, i);

		for (size_t event = 0; figure->event && event < profile->event_count; event++)
			if (profile->events[event].event->index == figure->event->index)
				add_run(diff->query, figure, run, profile, &profile->events[event],
					names);
	}
	stable_names_free(names);
}

/* With the latency as a key, the engine's rows give the sum of its squares too. */
static int read_selection(struct diff *diff, size_t run, struct selection *selection,
			  struct zibs_error *err)
{
	struct query query = { .keys = diff->query->keys,
			       .metrics = squared_periods,
			       .progress = diff->query->progress };
	struct profile profile;
	int status;

	if (!run)
		add_figures(diff, selection);
	/* The timer gets rows of its own here, since the latencies among the keys are not its. */
	selection->timer = NULL;
	if (diff->timer)
		selection->wanted[diff->timer->index] = true;
	for (size_t i = 0; i < diff->figures->len; i++)
		if (latency_field(diff_figure(diff, i)) != NO_LATENCY)
			field_list_add(&query.keys, latency_field(diff_figure(diff, i)));
	status = profile_build(&profile, selection, &query, err);
	if (!status)
		add_profile(diff, run, &profile);
	profile_release(&profile);
	return status;
}

static int read_run(struct diff *diff, size_t run, struct zibs_error *err)
{
	const struct diff_query *query = diff->query;
	struct selection selection;
	int status = selection_init(&selection, diff_run(query, run), 1, query->event, query->where,
				    query->symfs, err);

	status = status ?: selection_check_fields(&selection, &query->keys, err);
	status = status ?: read_selection(diff, run, &selection, err);
	selection_release(&selection);
	return status;
}

static double sum_of_runs(const struct diff_query *query, const struct sums *sums)
{
	double sum = 0;

	for (size_t run = 0; run < diff_run_count(query); run++)
		sum += sums->runs[run].value;
	return sum;
}

static struct diff_row estimate_row(const struct diff_query *query, const struct figure *figure,
				    const struct sums *sums, double risk)
{
	g_autofree struct measurement *runs =
		g_memdup2(figure->runs, diff_run_count(query) * sizeof(*runs));
	double typical = sums->moment ? sums->moment / sum_of_runs(query, sums) : 1;

	for (size_t run = 0; run < diff_run_count(query); run++) {
		runs[run].value = sums->runs[run].value;
		runs[run].variance = sums->runs[run].variance;
		runs[run].step *= typical;
	}
	return (struct diff_row){ .samples = { sums->samples[BEFORE], sums->samples[AFTER] },
				  .change = change_estimate(runs, query->counts, risk),
				  .typical = typical };
}

static void add_sums(const struct diff_query *query, struct sums *into, const struct sums *from)
{
	for (int side = 0; side < SIDES; side++)
		into->samples[side] += from->samples[side];
	into->moment += from->moment;
	for (size_t run = 0; run < diff_run_count(query); run++) {
		into->runs[run].value += from->runs[run].value;
		into->runs[run].variance += from->runs[run].variance;
	}
}

static int compare_rows(const void *first, const void *second)
{
	const struct diff_row *a = first, *b = second;
	const struct change *x = &a->change, *y = &b->change;
	int order = ZIBS_COMPARE(x->verdict == VERDICT_UNCLEAR, y->verdict == VERDICT_UNCLEAR);

	if (!order)
		order = ZIBS_COMPARE(fabs(y->difference.value), fabs(x->difference.value));
	return order ? order : ZIBS_COMPARE(a->key, b->key);
}

/*
 * Half of @rows_risk is split evenly among the rows, and half by their size over both sides, which
 * says nothing of their change. So a long tail of small rows does not hide a change in a large one.
 */
static void estimate_sampled(const struct diff_query *query, struct figure *figure,
			     double total_risk, double rows_risk)
{
	g_autofree struct sums *total = g_malloc0(sums_bytes(query));
	size_t count = figure->sums.count;
	double all;

	for (size_t i = 0; i < count; i++)
		add_sums(query, total, map_value(&figure->sums, i));
	all = sum_of_runs(query, total);
	figure->total = estimate_row(query, figure, total, total_risk);
	figure->row_count = count;
	figure->rows = g_new(struct diff_row, count);
	for (size_t i = 0; i < count; i++) {
		const struct sums *sums = map_value(&figure->sums, i);
		double part = (1 / (double)count + sum_of_runs(query, sums) / all) / 2;

		figure->rows[i] = estimate_row(query, figure, sums, rows_risk * part);
		figure->rows[i].key = map_key(&figure->sums, i);
	}
	zibs_sort(figure->rows, count, sizeof(*figure->rows), compare_rows);
}

static void estimate(struct diff *diff)
{
	double totals = 0, tables = 0;

	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		totals += !figure->spoiled;
		tables += !figure->spoiled && figure->sums.count;
	}
	for (size_t i = 0; i < diff->figures->len; i++) {
		struct figure *figure = diff_figure(diff, i);
		double total_risk = DIFF_TOTALS_RISK / (100 * totals);

		if (figure->spoiled)
			figure->total.change = (struct change){ .mean = { NAN, NAN },
								.difference = { NAN, NAN, NAN },
								.percent = { NAN, NAN, NAN } };
		else if (figure->event)
			estimate_sampled(diff->query, figure, total_risk,
					 DIFF_ROWS_RISK / (100 * tables));
		else
			figure->total.change =
				change_estimate(figure->runs, diff->query->counts, total_risk);
	}
}

static int check_alike(const struct diff_query *query, struct zibs_error *err)
{
	const struct input *first = diff_run(query, 0);

	for (size_t run = 1; run < diff_run_count(query); run++) {
		const struct input *other = diff_run(query, run);
		const char *what = recordings_difference(first->recording, other->recording);

		if (what)
			return zibs_fail(
				err, -EINVAL,
				"record all in the same way, but for the period; `zibs info` shows how each was made",
				"%s and %s cannot be compared: they have different %s", first->name,
				other->name, what);
	}
	return 0;
}

int diff_build(struct diff *diff, const struct diff_query *query, struct zibs_error *err)
{
	int status = check_alike(query, err);

	*diff = (struct diff){ query, .figures = g_ptr_array_new_with_free_func(free_figure) };
	for (size_t run = 0; run < diff_run_count(query) && !status; run++)
		status = read_run(diff, run, err);
	if (!status)
		estimate(diff);
	return status;
}

void diff_release(struct diff *diff)
{
	g_ptr_array_unref(diff->figures);
}

bool diff_figure_counts_work(const struct figure *figure)
{
	const struct zibs_event *event = figure->event;

	if (figure->kind != FIGURE_PERIODS)
		return false;
	if (zibs_event_uses_ibs(event))
		return !(event->flags & ZIBS_SAMPLER_COUNT_CYCLES) ||
		       event->kind == ZIBS_EVENT_FETCH;
	/* A counter is known by its name alone. Cycles, stalls and misses all follow the time. */
	return g_regex_match_simple("\\b(instructions|branches)\\b", event->name,
				    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool diff_row_fails(const struct figure *figure, const struct diff_row *row, double percent)
{
	return row->change.percent.low > percent &&
	       row->change.mean[AFTER] >= GATED_PART * figure->total.change.mean[AFTER];
}
