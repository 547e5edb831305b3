// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines that open a report: what was recorded, how, and what is missing. */
#include <inttypes.h>

#include "base/words.h"
#include "output/terminal.h"
#include "views/report/print.h"

#define MARGIN 10

struct listener {
	report_fact_fn fact;
	void *arg;
};

typedef enum style (*describe_fn)(GString *line, const struct event_profile *event);

static void tell_cpu(const struct listener *to, const struct zibs_recording *recording)
{
	const char *brand = zibs_cpu_brand(&recording->cpu);
	g_autoptr(GString) line = g_string_new(brand && *brand ? brand : "unknown");

	if (recording->cpu.zen)
		g_string_append_printf(line, " (%s)", zibs_cpu_generation(&recording->cpu));
	to->fact("CPU", STYLE_PLAIN, line->str, to->arg);
}

static void tell_source(const struct listener *to, const struct selection *selection)
{
	const struct zibs_recording *recording = selection->inputs[0].recording;
	g_autoptr(GString) line = g_string_new(source_name(recording->source));

	if (selection->input_count > 1) {
		g_string_append_printf(line, ", %zu recordings", selection->input_count);
	} else {
		if (*recording->hostname)
			g_string_append_printf(line, ", on %s", recording->hostname);
		if (*recording->kernel_release)
			g_string_append_printf(line, ", Linux %s", recording->kernel_release);
	}
	to->fact("Source", STYLE_PLAIN, line->str, to->arg);
}

static void tell_duration(const struct listener *to, const struct selection *selection)
{
	uint64_t length_ns = selection_duration_ns(selection);
	g_autofree char *length =
		length_ns == ZIBS_UNKNOWN ? g_strdup("not known") : duration_words(length_ns);
	bool complete = selection_complete(selection);
	g_autofree char *line = g_strconcat(length, selection->input_count > 1 ? " in all" : "",
					    complete ? "" : ", incomplete", NULL);

	to->fact("Duration", complete ? STYLE_PLAIN : STYLE_WARM, line, to->arg);
}

static enum style describe_period(GString *line, const struct event_profile *event)
{
	const struct zibs_event *settings = event->event;
	const struct tally *all = &event->totals[0];
	g_autofree char *filter = filter_words(settings);
	uint64_t period = event->coverage.period;
	g_autofree char *amount = NULL;

	if (!period && all->plain)
		period = (uint64_t)(all->weighted / (double)all->plain);
	if (settings->kind == ZIBS_EVENT_TIMER)
		amount = duration_words(period);
	else
		amount = g_strdup_printf("%" PRIu64 " %s", period, period_unit(settings));
	g_string_append(line, period ? amount : "varying");
	if (period && !event->coverage.period)
		g_string_append(line, " on average");
	if (settings->rate_hz)
		g_string_append_printf(line, ", for %u samples a second", settings->rate_hz);
	if (settings->flags & (ZIBS_SAMPLER_USER_ONLY | ZIBS_SAMPLER_KERNEL_ONLY))
		g_string_append_printf(line, ", %s code only",
				       settings->flags & ZIBS_SAMPLER_USER_ONLY ? "user" :
										  "kernel");
	if (settings->flags & ZIBS_EVENT_IMPRECISE)
		g_string_append(line, ", imprecise");
	if (settings->flags & ZIBS_EVENT_THROUGH_IBS)
		g_string_append(line, ", through IBS");
	if (filter)
		g_string_append_printf(line, ", only %s", filter);
	return STYLE_PLAIN;
}

static bool is_some(uint64_t total)
{
	return total && total != ZIBS_UNKNOWN;
}

static enum style describe_samples(GString *line, const struct event_profile *event)
{
	const struct coverage *coverage = &event->coverage;
	const char *separator = " (";

	g_string_append_printf(line, "%" PRIu64 ", ", coverage->samples);
	if (coverage->lost == ZIBS_UNKNOWN)
		g_string_append(line, "losses unknown");
	else
		g_string_append_printf(line, "%" PRIu64 " lost", coverage->lost);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		const char *words = zibs_loss_causes[cause].words;

		if (!is_some(coverage->lost_by[cause]))
			continue;
		g_string_append_printf(line, "%s%s: %" PRIu64, separator, words ? words : "other",
				       coverage->lost_by[cause]);
		separator = ", ";
	}
	if (*separator == ',')
		g_string_append_c(line, ')');
	if (is_some(coverage->filtered))
		g_string_append_printf(line, ", %" PRIu64 " filtered out", coverage->filtered);
	return is_some(coverage->lost) ? STYLE_WARM : STYLE_PLAIN;
}

static enum style describe_gaps(GString *line, const struct event_profile *event)
{
	const struct coverage *coverage = &event->coverage;

	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		g_autofree char *length = duration_words(coverage->gap_ns[cause]);
		const char *words = zibs_gap_causes[cause].words;
		uint64_t count = coverage->gaps[cause];

		if (!is_some(count))
			continue;
		g_string_append_printf(line, "%s%s %" PRIu64 " time%s", line->len ? ", " : "",
				       words ? words : "other", count, count == 1 ? "" : "s");
		if (is_some(coverage->gap_ns[cause]))
			g_string_append_printf(line, " (%s)", length);
	}
	return STYLE_WARM;
}

/* A line for each event of which there is something to say. */
static void tell_by_event(const struct listener *to, const struct profile *profile,
			  const char *label, describe_fn describe)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event_profile *event = &profile->events[i];
		g_autoptr(GString) line = g_string_new(NULL);
		enum style style = describe(line, event);

		if (!line->len)
			continue;
		if (profile->event_count > 1) {
			g_string_prepend(line, ": ");
			g_string_prepend(line, event->event->name);
		}
		to->fact(label, style, line->str, to->arg);
		label = "";
	}
}

void report_facts(const struct profile *profile, report_fact_fn fact, void *arg)
{
	const struct selection *selection = profile->selection;
	const struct zibs_recording *recording = selection->inputs[0].recording;
	const struct listener to = { fact, arg };

	tell_cpu(&to, recording);
	tell_source(&to, selection);
	if (*recording->target)
		fact(REPORT_TARGET, STYLE_PLAIN, recording->target, arg);
	tell_by_event(&to, profile, "Period", describe_period);
	tell_duration(&to, selection);
	tell_by_event(&to, profile, "Samples", describe_samples);
	tell_by_event(&to, profile, "Gaps", describe_gaps);
}

/* A command line is cut, where the other facts are wrapped. */
static void print_fact(const char *label, enum style style, const char *text,
		       void *arg G_GNUC_UNUSED)
{
	size_t width = strcmp(label, REPORT_TARGET) ? 0 : terminal_width();
	g_autofree char *cut = text_cut_safely(text, width > MARGIN ? width - MARGIN : SIZE_MAX);

	print_labelled(label, MARGIN, style, cut);
}

void report_print_header(const struct profile *profile)
{
	report_facts(profile, print_fact, NULL);
}
