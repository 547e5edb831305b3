// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines that open a report: what was recorded, how, and what is missing. */
#include <inttypes.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "query/caveats.h"
#include "views/report/document.h"
#include "views/report/running.h"

typedef enum style (*describe_fn)(GString *line, const struct event_profile *event);

static void add_cpu(struct doc *doc, const struct zibs_recording *recording)
{
	const char *brand = zibs_cpu_brand(&recording->cpu);
	g_autoptr(GString) line = g_string_new(brand && *brand ? brand : "unknown");

	if (recording->cpu.zen)
		g_string_append_printf(line, " (%s)", zibs_cpu_generation(&recording->cpu));
	doc_fact(doc, "CPU", STYLE_PLAIN, "%s", line->str);
}

static void add_source(struct doc *doc, const struct selection *selection)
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
	doc_fact(doc, "Source", STYLE_PLAIN, "%s", line->str);
}

static void add_duration(struct doc *doc, const struct selection *selection)
{
	uint64_t length_ns = selection_duration_ns(selection);
	g_autofree char *length =
		length_ns == ZIBS_UNKNOWN ? g_strdup("not known") : duration_words(length_ns);
	bool complete = selection_complete(selection);
	g_autofree char *line = g_strconcat(length, selection->input_count > 1 ? " in all" : "",
					    complete ? "" : ", incomplete", NULL);

	doc_fact(doc, "Duration", complete ? STYLE_PLAIN : STYLE_WARM, "%s", line);
}

static void add_running(struct doc *doc, const struct selection *selection)
{
	g_autofree char *words = running_words(selection);
	g_autofree char *length = words ? duration_words(running_cpu_ns(selection)) : NULL;

	if (words)
		doc_fact(doc, "Ran", STYLE_PLAIN, "%s (%s of CPU time)", words, length);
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
	if (zibs_event_counts_time(settings))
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

static enum style describe_samples(GString *line, const struct event_profile *event)
{
	const struct coverage *coverage = &event->coverage;

	g_string_append_printf(line, "%" PRIu64 ", ", coverage->samples);
	caveats_append_losses(line, coverage);
	if (total_is_some(coverage->filtered))
		g_string_append_printf(line, ", %" PRIu64 " filtered out", coverage->filtered);
	return total_is_some(coverage->lost) ? STYLE_WARM : STYLE_PLAIN;
}

static enum style describe_gaps(GString *line, const struct event_profile *event)
{
	caveats_append_gaps(line, &event->coverage);
	return STYLE_WARM;
}

/* A line for each event of which there is something to say. */
static void add_by_event(struct doc *doc, const struct profile *profile, const char *label,
			 describe_fn describe)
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
		doc_fact(doc, label, style, "%s", line->str);
		label = "";
	}
}

static void add_timer(struct doc *doc, const struct coverage *coverage)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) gaps = g_string_new(NULL);

	g_string_printf(line, "%" PRIu64 " samples, ", coverage->samples);
	caveats_append_losses(line, coverage);
	caveats_append_gaps(gaps, coverage);
	doc_fact(doc, "Timer",
		 gaps->len || total_is_some(coverage->lost) ? STYLE_WARM : STYLE_PLAIN, "%s%s%s",
		 line->str, gaps->len ? "; " : "", gaps->str);
}

void report_add_facts(struct doc *doc, const struct profile *profile)
{
	const struct selection *selection = profile->selection;
	const struct zibs_recording *recording = selection->inputs[0].recording;

	add_cpu(doc, recording);
	add_source(doc, selection);
	if (*recording->target)
		doc_put(doc, NULL, REPORT_TARGET, COLUMN_SHRINKS, cell_text(recording->target));
	add_by_event(doc, profile, "Period", describe_period);
	add_duration(doc, selection);
	add_running(doc, selection);
	add_by_event(doc, profile, "Samples", describe_samples);
	add_by_event(doc, profile, "Gaps", describe_gaps);
	if (profile->event_count && profile->events->timer)
		add_timer(doc, &profile->events->timer_coverage);
}

struct doc *report_facts(const struct profile *profile)
{
	struct doc *doc = doc_new(&text_writer);

	report_add_facts(doc, profile);
	return doc;
}
