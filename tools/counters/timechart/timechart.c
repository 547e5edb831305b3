// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/timechart/timechart.h"
#include "lib/errors.h"

const struct measure_words measure_words[MEASURES] = {
	[MEASURE_PACKAGE_POWER] = { "package_power", "Package power", "W", "watts" },
	[MEASURE_CORE_POWER] = { "core_power", "Core power", "W", "watts" },
	[MEASURE_FREQUENCY] = { "frequency", "Frequency", "MHz", "mhz" },
	[MEASURE_BUSY] = { "busy", "Busy time", "%", "busy_percent" },
	[MEASURE_TEMPERATURE] = { "temperature", "Temperature", "°C", "celsius" },
};

static const enum zibs_sensor_kind kinds[MEASURES] = {
	[MEASURE_PACKAGE_POWER] = ZIBS_SENSOR_PACKAGE_ENERGY,
	[MEASURE_CORE_POWER] = ZIBS_SENSOR_CORE_ENERGY,
	[MEASURE_FREQUENCY] = ZIBS_SENSOR_CLOCK,
	[MEASURE_BUSY] = ZIBS_SENSOR_CLOCK,
	[MEASURE_TEMPERATURE] = ZIBS_SENSOR_TEMPERATURE,
};

static void release_series(void *item)
{
	struct series *series = item;

	g_free(series->name);
	g_free(series->title);
	g_array_unref(series->sensors);
	g_array_unref(series->history);
}

static void name_series(struct series *series, enum measure measure)
{
	const char *scope = series->core < 0 ? "socket" : "core";
	int32_t number = series->core < 0 ? series->socket : series->core;
	g_autofree char *label = g_strconcat(series->label ? " " : "", series->label, NULL);
	g_autofree char *name =
		g_strdup_printf("%s%d%s_%s", scope, number, label, measure_words[measure].unit_key);

	series->title = g_strdup_printf("%s %d%s", scope, number, label);
	series->name = g_strcanon(g_ascii_strdown(name, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
}

static struct series *series_for(struct timechart_group *group, enum measure measure,
				 const struct zibs_sensor *sensor)
{
	struct series added = { .socket = sensor->place.socket,
				.core = measure == MEASURE_PACKAGE_POWER ? -1 : sensor->place.core,
				.label = *sensor->label ? sensor->label : NULL,
				.least = NAN,
				.most = NAN };

	for_each_series(series, group) {
		if (added.core >= 0 && series->core == added.core)
			return series;
	}
	name_series(&added, measure);
	added.sensors = g_array_new(FALSE, FALSE, sizeof(size_t));
	added.history = g_array_new(FALSE, FALSE, sizeof(float));
	g_array_append_val(group->series, added);
	return &g_array_index(group->series, struct series, group->series->len - 1);
}

static void open_group(struct timechart *chart, enum measure measure, const struct zibs_error *err)
{
	const struct zibs_sensors *sensors = &chart->sensors[kinds[measure]];
	struct timechart_group *group = &chart->groups[measure];

	group->series = g_array_new(FALSE, FALSE, sizeof(struct series));
	g_array_set_clear_func(group->series, release_series);
	group->why_not = *err;
	if (measure == MEASURE_BUSY && sensors->gauge) {
		zibs_fail(&group->why_not, 0, "that takes APERF and MPERF, which root can read",
			  "cpufreq does not tell it");
		return;
	}
	group->source = sensors->source;
	for (size_t i = 0; i < sensors->count; i++)
		g_array_append_val(series_for(group, measure, &sensors->items[i])->sensors, i);
}

bool timechart_open(struct timechart *chart, const struct zibs_sensors_config *config)
{
	struct zibs_error errors[ZIBS_SENSOR_KINDS] = { 0 };
	bool any = false;

	for (int kind = 0; kind < ZIBS_SENSOR_KINDS; kind++) {
		any |= !zibs_sensors_open(&chart->sensors[kind], kind, config, &errors[kind]);
		chart->before[kind] = g_new0(struct zibs_sensor, chart->sensors[kind].count);
	}
	for (int measure = 0; measure < MEASURES; measure++)
		open_group(chart, measure, &errors[kinds[measure]]);
	chart->ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return any;
}

void timechart_close(struct timechart *chart)
{
	if (!chart->ends)
		return;
	for (int measure = 0; measure < MEASURES; measure++)
		g_array_unref(chart->groups[measure].series);
	for (int kind = 0; kind < ZIBS_SENSOR_KINDS; kind++) {
		zibs_sensors_close(&chart->sensors[kind]);
		g_free(chart->before[kind]);
	}
	g_array_unref(chart->ends);
}

static void read_all(struct timechart *chart)
{
	for (int kind = 0; kind < ZIBS_SENSOR_KINDS; kind++)
		zibs_sensors_read(&chart->sensors[kind]);
}

static void remember(struct timechart *chart)
{
	for (int kind = 0; kind < ZIBS_SENSOR_KINDS; kind++) {
		for (size_t i = 0; i < chart->sensors[kind].count; i++)
			chart->before[kind][i] = chart->sensors[kind].items[i];
	}
}

void timechart_start(struct timechart *chart)
{
	read_all(chart);
	chart->start_ns = zibs_now_ns();
	remember(chart);
}

void timechart_poll(struct timechart *chart)
{
	zibs_sensors_read(&chart->sensors[ZIBS_SENSOR_PACKAGE_ENERGY]);
	zibs_sensors_read(&chart->sensors[ZIBS_SENSOR_CORE_ENERGY]);
}

uint64_t timechart_poll_ns(const struct timechart *chart)
{
	return MIN(chart->sensors[ZIBS_SENSOR_PACKAGE_ENERGY].period_ns,
		   chart->sensors[ZIBS_SENSOR_CORE_ENERGY].period_ns);
}

/* A value is @sum / @weight, and so is that of several threads or intervals together. */
struct share {
	double sum, weight;
};

static struct share share_of(enum measure measure, const struct zibs_sensors *sensors,
			     const struct zibs_sensor *now, const struct zibs_sensor *before)
{
	double seconds = (double)(now->time_ns - before->time_ns) / NSEC_PER_SEC;
	double steps[ZIBS_SENSOR_VALUES], tsc_mhz;

	if (!now->valid || !before->time_ns || now->breaks != before->breaks)
		return (struct share){ 0 };
	if (sensors->gauge)
		return (struct share){ (double)now->values[0] * sensors->scale * seconds, seconds };
	/* A virtual machine may show a counter that never moves. That is not zero watts. */
	if (!now->values[0])
		return (struct share){ 0 };
	for (int i = 0; i < ZIBS_SENSOR_VALUES; i++)
		steps[i] = (double)(now->values[i] - before->values[i]);
	if (sensors->kind != ZIBS_SENSOR_CLOCK)
		return (struct share){ steps[0] * sensors->scale, seconds };
	/* The three are not read at one instant, so MPERF can seem to outrun the TSC. */
	if (measure == MEASURE_BUSY)
		return (struct share){ 100 * fmin(steps[ZIBS_MPERF], steps[ZIBS_TSC]),
				       steps[ZIBS_TSC] };
	tsc_mhz = 1e3 * (double)now->values[ZIBS_TSC] / (double)(now->time_ns - now->first_ns);
	return (struct share){ tsc_mhz * steps[ZIBS_APERF], steps[ZIBS_MPERF] };
}

static void advance(const struct timechart *chart, enum measure measure, struct series *series,
		    bool shown)
{
	const struct zibs_sensors *sensors = &chart->sensors[kinds[measure]];
	struct share total = { 0 };
	float kept;

	for (guint i = 0; i < series->sensors->len; i++) {
		size_t index = g_array_index(series->sensors, size_t, i);
		struct share share = share_of(measure, sensors, &sensors->items[index],
					      &chart->before[kinds[measure]][index]);

		series->broken |=
			sensors->items[index].breaks != chart->before[kinds[measure]][index].breaks;
		total.sum += share.sum;
		total.weight += share.weight;
	}
	series->sum += total.sum;
	series->weight += total.weight;
	if (!shown)
		return;
	series->value = total.weight > 0 ? total.sum / total.weight : NAN;
	series->least = fmin(series->least, series->value);
	series->most = fmax(series->most, series->value);
	kept = (float)series->value;
	if (chart->keeps_history)
		g_array_append_val(series->history, kept);
}

bool timechart_step(struct timechart *chart)
{
	uint64_t elapsed_ns;
	bool shown;

	read_all(chart);
	elapsed_ns = zibs_now_ns() - chart->start_ns;
	chart->length_ns = elapsed_ns - chart->elapsed_ns;
	chart->elapsed_ns = elapsed_ns;
	/* Energy counters move about once a millisecond. */
	shown = chart->length_ns >= TIMECHART_LEAST_INTERVAL_NS / 2;
	for (int measure = 0; measure < MEASURES; measure++) {
		for_each_series(series, &chart->groups[measure])
			advance(chart, measure, series, shown);
	}
	remember(chart);
	chart->intervals += shown;
	chart->late_intervals += chart->length_ns >= 2 * chart->interval_ns;
	if (shown && chart->keeps_history)
		g_array_append_val(chart->ends, elapsed_ns);
	return shown;
}

void timechart_finish(struct timechart *chart)
{
	for (int measure = 0; measure < MEASURES; measure++) {
		struct timechart_group *group = &chart->groups[measure];
		bool silent = group->series->len;

		for_each_series(series, group)
			silent &= !(series->weight > 0);
		if (!silent)
			continue;
		zibs_fail(&group->why_not, 0, NULL,
			  "%s's counters stood still, as in a virtual machine", group->source);
		g_array_set_size(group->series, 0);
		group->source = NULL;
	}
}

char *timechart_why_not(const struct timechart_group *group)
{
	const struct zibs_error *err = &group->why_not;

	return *err->remedy ? g_strdup_printf("%s (%s)", err->cause, err->remedy) :
			      g_strdup(err->cause);
}
