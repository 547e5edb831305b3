// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/count/metrics.h"
#include "lib/count/readings.h"
#include "lib/util.h"

/* A hiccup must not cost a long run its figure, nor a guess pass for one. */
#define MAX_MISSING_SHARE 0.01

int zibs_reading_init(struct zibs_reading *reading, const struct zibs_layout *layout)
{
	*reading = (struct zibs_reading){
		.layout = layout,
		.tallies = calloc(layout->slot_count, sizeof(*reading->tallies)),
	};
	return reading->tallies ? 0 : -ENOMEM;
}

void zibs_reading_release(struct zibs_reading *reading)
{
	free(reading->tallies);
	*reading = (struct zibs_reading){ 0 };
}

void zibs_reading_clear(struct zibs_reading *reading)
{
	reading->start_ns = reading->end_ns = 0;
	memset(reading->tallies, 0, reading->layout->slot_count * sizeof(*reading->tallies));
}

void zibs_reading_add(struct zibs_reading *sum, const struct zibs_reading *later)
{
	if (!sum->end_ns)
		sum->start_ns = later->start_ns;
	sum->end_ns = later->end_ns;
	for (size_t i = 0; i < sum->layout->slot_count; i++) {
		sum->tallies[i].count += later->tallies[i].count;
		sum->tallies[i].enabled_ns += later->tallies[i].enabled_ns;
		sum->tallies[i].running_ns += later->tallies[i].running_ns;
		sum->tallies[i].spoiled_ns += later->tallies[i].spoiled_ns;
		sum->tallies[i].starved_ns += later->tallies[i].starved_ns;
	}
}

struct scope {
	const struct zibs_reading *reading;
	int socket;
	int channel;
	struct zibs_figure figure;
};

static bool holds(const struct scope *scope, const struct zibs_slot *slot)
{
	return (scope->socket == ZIBS_ALL || scope->socket == slot->socket) &&
	       (scope->channel == ZIBS_ALL || scope->channel == slot->channel);
}

/* The counters' own time, since they are not all read at one instant. */
static double mean_seconds(const struct scope *scope)
{
	const struct zibs_layout *layout = scope->reading->layout;
	double sum_ns = 0;
	double count = 0;

	for (size_t i = 0; i < layout->slot_count; i++) {
		uint64_t enabled_ns = scope->reading->tallies[i].enabled_ns;

		if (enabled_ns && layout->slots[i].channel != ZIBS_ALL &&
		    holds(scope, &layout->slots[i])) {
			sum_ns += (double)enabled_ns;
			count++;
		}
	}
	return sum_ns / count / NSEC_PER_SEC;
}

static double estimate(const struct zibs_tally *tally, struct zibs_figure *figure)
{
	double missing_ns = (double)tally->spoiled_ns + (double)tally->starved_ns;
	double share = (double)tally->running_ns / (double)tally->enabled_ns;

	if (!(share > 0) || missing_ns > MAX_MISSING_SHARE * (double)tally->enabled_ns) {
		enum zibs_figure_status status =
			tally->spoiled_ns ? ZIBS_FIGURE_SPOILED : ZIBS_FIGURE_STARVED;

		figure->status = MAX(figure->status, status);
		figure->counted = MIN(figure->counted, share > 0 ? share : 0);
		return NAN;
	}
	figure->counted = MIN(figure->counted, share);
	figure->patched |= missing_ns > 0;
	return (double)tally->count / MIN(share, 1);
}

/* Each slot is scaled before they are added, since they took different turns. */
static bool sum_slots(const struct zibs_count_event *event, double *count, void *arg)
{
	struct scope *scope = arg;
	const struct zibs_layout *layout = scope->reading->layout;
	bool found = false;

	*count = 0;
	for (size_t i = 0; i < layout->slot_count; i++) {
		if (layout->slots[i].event == event && holds(scope, &layout->slots[i])) {
			*count += estimate(&scope->reading->tallies[i], &scope->figure);
			found = true;
		}
	}
	return found;
}

struct zibs_figure zibs_reading_figure(const struct zibs_reading *reading, const char *metric,
				       int socket, int channel)
{
	struct scope scope = { reading, socket, channel, { .counted = 1 } };
	struct zibs_metric_inputs inputs = { reading->layout->zen, mean_seconds(&scope), sum_slots,
					     &scope };

	if (!zibs_metric_look_up(metric, &inputs, &scope.figure.value))
		return (struct zibs_figure){ .value = NAN, .status = ZIBS_FIGURE_ABSENT };
	return scope.figure;
}
