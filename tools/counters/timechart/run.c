// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "counters/timechart/run.h"

#define WAIT_MS 100

/* Intervals end on a grid, so that lateness does not add up; one that would be short is skipped. */
static uint64_t next_interval_end(const struct timechart *chart)
{
	uint64_t earliest_ns = chart->elapsed_ns + TIMECHART_LEAST_INTERVAL_NS / 2;

	return chart->start_ns + (earliest_ns / chart->interval_ns + 1) * chart->interval_ns;
}

/* Return: whether the run goes on. */
static bool sleep_until(struct timechart *chart, struct run *run, uint64_t end_ns)
{
	for (;;) {
		uint64_t wake_ns = MIN(end_ns, zibs_now_ns() + timechart_poll_ns(chart));

		while (run_wait(run, -1, WAIT_MS, wake_ns))
			;
		if (run->over || wake_ns == end_ns)
			return !run->over;
		timechart_poll(chart);
	}
}

int timechart_launch(struct timechart *chart, struct run *run)
{
	bool delayed = run->targets->delay_ns;
	int status = delayed ? run_launch_and_delay(run) : 0;

	timechart_start(chart);
	return delayed ? status : run_launch(run);
}

int timechart_follow(struct timechart *chart, struct run *run,
		     int (*show)(const struct timechart *chart, void *arg), void *arg)
{
	const struct targets *targets = run->targets;
	uint64_t deadline_ns =
		targets->duration_ns ? chart->start_ns + targets->duration_ns : UINT64_MAX;
	int status = 0;
	bool going;

	if (!targets->command && !targets->duration_ns && !targets->pids->len)
		note("measuring until Ctrl-C");
	do {
		going = sleep_until(chart, run, MIN(next_interval_end(chart), deadline_ns));
		if (timechart_step(chart) && show)
			status = show(chart, arg);
	} while (!status && going && chart->start_ns + chart->elapsed_ns < deadline_ns);
	timechart_finish(chart);
	if (!chart->intervals)
		return fail("measure for 10 ms or more",
			    "the run was too short for the sensors to move");
	return status;
}
