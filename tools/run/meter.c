// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "lib/sampler/netlink.h"
#include "run/meter.h"
#include "run/modprobe.h"

/* How soon the end of a -p is noticed. */
#define WAIT_MS 250
#define LEAST_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define LONGEST_TICK_NS (ZIBS_INTERVAL_US_MAX * 1000ULL)

const struct option_range meter_interval = {
	.what = "a usable interval",
	.remedy = "give 10 milliseconds or more, as in 500, 500ms or 2s",
	.least = LEAST_INTERVAL_NS,
	.most = UINT64_MAX,
	.bare_ns = NSEC_PER_MSEC,
};

uint64_t meter_tick_ns(uint64_t interval_ns)
{
	return interval_ns ? interval_ns / ((interval_ns - 1) / LONGEST_TICK_NS + 1) :
			     METER_INTERVAL_NS;
}

void meter_load_module(void)
{
	struct zibs_uncore uncore;

	if (!zibs_uncore_init_here(&uncore) && !zibs_uncore_require(&uncore, NULL))
		modprobe_if_installed();
}

int meter_open(const struct zibs_counters_config *config, struct zibs_counters **counters)
{
	struct zibs_error err;

	if (config->source != ZIBS_SOURCE_PERF)
		meter_load_module();
	if (zibs_counters_create(config, counters, &err))
		return fail_error(&err);
	if (zibs_module_loaded() && *zibs_counters_why_not_module(*counters)->cause)
		note("counting through perf: %s", zibs_counters_why_not_module(*counters)->cause);
	return 0;
}

static int start(struct zibs_counters *counters)
{
	struct zibs_error err;

	return zibs_counters_start(counters, &err) ? fail_error(&err) : 0;
}

int meter_run(struct zibs_counters *counters, struct run *run, zibs_reading_fn fn, void *arg)
{
	const struct targets *targets = run->targets;
	int status = targets->delay_ns ? run_launch_and_delay(run) ?: start(counters) :
		     start(counters)   ?:
					 run_launch(run);
	uint64_t deadline_ns = targets->duration_ns ? zibs_now_ns() + targets->duration_ns : 0;
	struct zibs_error err;

	if (!status && !targets->command && !deadline_ns && !targets->pids->len)
		note("measuring until Ctrl-C");
	while (!status && run_wait(run, zibs_counters_fd(counters), WAIT_MS, deadline_ns))
		status = zibs_counters_read(counters, fn, arg);
	status = status ?: zibs_counters_stop(counters, fn, arg, &err);
	return status < 0 ? fail_error(&err) : status;
}
