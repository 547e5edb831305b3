// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public face of the counters: totals between a start and a stop. */
#include <math.h>
#include <string.h>

#include "lib/count/counters.h"
#include "lib/count/plan.h"
#include "lib/errors.h"
#include "lib/util.h"

struct zibs_bandwidth {
	struct zibs_counters *counters; /* NULL once stopped */
	struct zibs_layout layout;
	struct zibs_reading sum;
};

static int add_reading(const struct zibs_reading *reading, void *sum)
{
	zibs_reading_add(sum, reading);
	return 0;
}

/* The layout must outlive the counters, which are given back at the stop. */
static int copy_layout(struct zibs_bandwidth *bandwidth, struct zibs_error *err)
{
	const struct zibs_layout *layout = zibs_counters_layout(bandwidth->counters);
	size_t size = layout->slot_count * sizeof(*layout->slots);

	bandwidth->layout = *layout;
	bandwidth->layout.slots = malloc(size);
	if (!bandwidth->layout.slots || zibs_reading_init(&bandwidth->sum, &bandwidth->layout))
		return zibs_fail_memory(err);
	memcpy(bandwidth->layout.slots, layout->slots, size);
	return 0;
}

int zibs_bandwidth_start(enum zibs_source source, struct zibs_bandwidth **ret,
			 struct zibs_error *err)
{
	struct zibs_counters_config config = { source, ZIBS_ALL_BANKS,
					       ZIBS_INTERVAL_US_MAX * 1000ULL, false };
	struct zibs_bandwidth *bandwidth = calloc(1, sizeof(*bandwidth));
	struct zibs_error unread;
	int error;

	if (!bandwidth)
		return zibs_fail_memory(err);
	err = err ?: &unread;
	error = zibs_counters_create(&config, &bandwidth->counters, err);
	error = error ?: zibs_counters_start(bandwidth->counters, err);
	error = error ?: copy_layout(bandwidth, err);
	if (error)
		zibs_bandwidth_destroy(bandwidth);
	else
		*ret = bandwidth;
	return error;
}

int zibs_bandwidth_stop(struct zibs_bandwidth *bandwidth, struct zibs_error *err)
{
	struct zibs_error unread;
	int ret;

	if (!bandwidth->counters)
		return 0;
	ret = zibs_counters_stop(bandwidth->counters, add_reading, &bandwidth->sum, err ?: &unread);
	if (ret)
		zibs_reading_clear(&bandwidth->sum);
	zibs_counters_destroy(bandwidth->counters);
	bandwidth->counters = NULL;
	return ret;
}

bool zibs_bandwidth_get(const struct zibs_bandwidth *bandwidth, const char *metric, int socket,
			int channel, double *value)
{
	struct zibs_figure figure = zibs_reading_figure(&bandwidth->sum, metric, socket, channel);

	if (isnan(figure.value))
		return false;
	*value = figure.value;
	return true;
}

void zibs_bandwidth_destroy(struct zibs_bandwidth *bandwidth)
{
	if (!bandwidth)
		return;
	zibs_counters_destroy(bandwidth->counters);
	zibs_reading_release(&bandwidth->sum);
	free(bandwidth->layout.slots);
	free(bandwidth);
}
