// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/sums.h"
#include "lib/util.h"
#include "query/coverage.h"
#include "run/usage.h"
#include "views/report/running.h"

#define LITTLE_PERCENT 50
/* Starting any command, and learning of its end, leaves the CPU idle for a moment. */
#define LEAST_WAIT_NS (50 * NSEC_PER_MSEC)
#define SEVERAL_CPUS_PERCENT 105

static const struct zibs_event *find_event(const struct input *input, enum zibs_event_kind kind)
{
	for (uint32_t i = 0; i < input->recording->event_count; i++)
		if (input->recording->events[i].kind == kind)
			return &input->recording->events[i];
	return NULL;
}

/* Return: the time that the timer's samples stand for, or ZIBS_UNKNOWN. */
static uint64_t sampled_ns(const struct input *input, const struct zibs_event *timer)
{
	uint64_t ns;

	if (!timer || !timer->period ||
	    __builtin_mul_overflow(input->summary->samples[timer->index], timer->period, &ns))
		return ZIBS_UNKNOWN;
	return ns;
}

static bool saw_everything(const struct input *input, const struct zibs_event *timer)
{
	const struct zibs_unit_totals *totals = &input->summary->totals[timer->index];

	return !(timer->flags & (ZIBS_SAMPLER_USER_ONLY | ZIBS_SAMPLER_KERNEL_ONLY)) &&
	       !zibs_totals_all_causes(totals->lost) && !zibs_totals_all_causes(totals->gaps) &&
	       input->summary->complete;
}

static bool has_children(const struct input *input)
{
	struct zibs_sideband sideband;

	for (size_t i = 0; zibs_reader_sideband(input->reader, i, &sideband); i++)
		if (sideband.kind == ZIBS_SIDEBAND_FORK && sideband.time_ns &&
		    sideband.pid != sideband.fork.parent_pid)
			return true;
	return false;
}

static bool is_of_tasks(const struct input *input)
{
	return g_str_has_prefix(input->recording->target, "process ") ||
	       g_str_has_prefix(input->recording->target, "thread ");
}

/*
 * The kernel's count is exact, but lacks children that nobody had waited for, and is gone once an
 * attached process ends. The timer makes up for both.
 */
static uint64_t cpu_ns_of(const struct input *input)
{
	const struct zibs_event *timer = find_event(input, ZIBS_EVENT_TIMER);
	struct usage usage = usage_read(input->reader);
	uint64_t timer_ns = sampled_ns(input, timer);

	if (usage.cpu_ns == ZIBS_UNKNOWN)
		return timer && is_of_tasks(input) && saw_everything(input, timer) ? timer_ns :
										     ZIBS_UNKNOWN;
	if (timer_ns != ZIBS_UNKNOWN)
		return MAX(usage.cpu_ns, timer_ns);
	return usage.exit_status == ZIBS_UNKNOWN && has_children(input) ? ZIBS_UNKNOWN :
									  usage.cpu_ns;
}

uint64_t running_cpu_ns(const struct selection *selection)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < selection->input_count; i++)
		sum = zibs_total_add(sum, cpu_ns_of(&selection->inputs[i]));
	return sum;
}

double running_percent(const struct selection *selection)
{
	uint64_t cpu_ns = running_cpu_ns(selection), elapsed_ns = selection_duration_ns(selection);

	if (cpu_ns == ZIBS_UNKNOWN || elapsed_ns == ZIBS_UNKNOWN || !elapsed_ns)
		return NAN;
	return 100 * (double)cpu_ns / (double)elapsed_ns;
}

char *running_words(const struct selection *selection)
{
	double percent = running_percent(selection);

	if (isnan(percent))
		return NULL;
	if (percent >= SEVERAL_CPUS_PERCENT)
		return g_strdup_printf("on %.1f CPUs", percent / 100);
	if (percent < 1)
		return g_strdup("under 1% of the time");
	return g_strdup_printf("%.0f%% of the time", fmin(percent, 100));
}

void running_add_note(struct doc *doc, const struct selection *selection)
{
	g_autofree char *words = running_words(selection);

	if (!words || running_percent(selection) >= LITTLE_PERCENT ||
	    selection_duration_ns(selection) - running_cpu_ns(selection) < LEAST_WAIT_NS)
		return;
	doc_note(
		doc, "ran_little",
		"It ran only %s, and these samples are of that part alone. %s shows what it waited for.",
		words,
		find_event(selection->inputs, ZIBS_EVENT_WALL) ? "`--weight wall`" :
								 "`zibs record --off-cpu`");
}
