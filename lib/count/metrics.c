// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/count/formula.h"
#include "lib/count/metrics.h"
#include "lib/util.h"

/* A formula holds for the generations that have its events. */
static const struct zibs_metric metrics[] = {
	{ "read_bytes", "64 * umc_reads" },
	{ "read_bytes", "64 * df_reads" },
	{ "read_bytes", "64 * (df_local_reads + df_remote_reads)" },
	{ "write_bytes", "64 * umc_writes" },
	{ "write_bytes", "64 * df_writes" },
	{ "write_bytes", "64 * (df_local_writes + df_remote_writes)" },
	{ "total_bytes", "read_bytes + write_bytes" },
	{ "total_bytes", "64 * df_beats" },
	{ "read_gb_s", "read_bytes / seconds / 1e9" },
	{ "write_gb_s", "write_bytes / seconds / 1e9" },
	{ "total_gb_s", "total_bytes / seconds / 1e9" },
	/* Eight bytes on each edge of the clock. */
	{ "peak_gb_s", "16 * umc_clocks / seconds / 1e9" },
	/* An idle L3 can count more misses than lookups. */
	{ "l3_miss_rate", "min(100, 100 * l3_misses / l3_lookups)" },
	{ "l3_miss_latency_ns", "10 * l3_sampled_latency / l3_sampled_fills" },
	{ "l3_miss_latency_cycles", "16 * l3_fill_latency / l3_fills" },
};

const struct zibs_metric *zibs_metric_at(size_t index)
{
	return index < ARRAY_SIZE(metrics) ? &metrics[index] : NULL;
}

static bool look_up(const char *name, double *value, void *inputs)
{
	return zibs_metric_look_up(name, inputs, value);
}

bool zibs_metric_look_up(const char *name, const struct zibs_metric_inputs *inputs, double *value)
{
	const struct zibs_count_event *event = zibs_count_event_find(name, inputs->zen);

	if (event)
		return inputs->count(event, value, inputs->arg);
	if (strcmp(name, "seconds") != 0)
		return zibs_metric_evaluate(name, inputs, value);
	*value = inputs->seconds;
	return true;
}

bool zibs_metric_evaluate(const char *name, const struct zibs_metric_inputs *inputs, double *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		if (!strcmp(name, metrics[i].name) &&
		    !zibs_formula_evaluate(metrics[i].formula, look_up, (void *)inputs, value,
					   NULL))
			return true;
	}
	return false;
}
