// SPDX-License-Identifier: GPL-2.0-or-later
/* The one line that opens a brief document: what was recorded, and what is missing from it. */
#include <inttypes.h>

#include "base/words.h"
#include "query/caveats.h"
#include "views/report/document.h"
#include "views/report/running.h"

static void add_time(GString *line, const char *before, uint64_t length_ns, const char *after)
{
	g_autofree char *length = total_is_some(length_ns) ? duration_words(length_ns) : NULL;

	if (length)
		g_string_append_printf(line, "%s%s%s", before, length, after);
}

struct missing {
	uint64_t lost, gaps, gap_ns;
	bool losses_unknown;
};

static uint64_t known_part(uint64_t total)
{
	return total == ZIBS_UNKNOWN ? 0 : total;
}

static void count_missing(struct missing *missing, const struct coverage *coverage)
{
	missing->losses_unknown |= coverage->lost == ZIBS_UNKNOWN;
	missing->lost += known_part(coverage->lost);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		missing->gaps += known_part(coverage->gaps[cause]);
		missing->gap_ns += known_part(coverage->gap_ns[cause]);
	}
}

/* Return: whether anything is. */
static bool add_what_is_missing(GString *line, const struct profile *profile)
{
	struct missing missing = { 0 };
	size_t length = line->len;

	for (size_t i = 0; i < profile->event_count; i++) {
		count_missing(&missing, &profile->events[i].coverage);
		if (profile->events[i].timer)
			count_missing(&missing, &profile->events[i].timer_coverage);
	}
	if (!selection_complete(profile->selection))
		g_string_append(line, ", incomplete");
	if (missing.lost)
		g_string_append_printf(line, ", %" PRIu64 " lost", missing.lost);
	else if (missing.losses_unknown)
		g_string_append(line, ", losses unknown");
	if (missing.gaps)
		g_string_append_printf(line, ", %" PRIu64 " gap%s", missing.gaps,
				       missing.gaps > 1 ? "s" : "");
	add_time(line, " (", missing.gap_ns, ")");
	return line->len > length;
}

static bool shows_wall_clock(const struct profile *profile)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		if (profile->events[i].event->kind == ZIBS_EVENT_WALL)
			return true;
	}
	return false;
}

/* What matters most comes first, since the end may be cut. */
void report_add_headline(struct doc *doc, const struct profile *profile)
{
	const struct selection *selection = profile->selection;
	const struct zibs_recording *recording = selection->inputs[0].recording;
	const char *brand = zibs_cpu_brand(&recording->cpu);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *running = running_words(selection);
	uint64_t samples = 0, flags = 0;
	bool alarms;

	if (!doc_is_brief(doc))
		return;
	for (size_t i = 0; i < profile->event_count; i++) {
		/* The wall clock holds copies of the timer's samples. */
		if (profile->events[i].event->kind != ZIBS_EVENT_TIMER ||
		    !shows_wall_clock(profile))
			samples += profile->events[i].coverage.samples;
		flags |= profile->events[i].event->flags;
	}
	g_string_printf(line, "%" PRIu64 " samples", samples);
	if (flags & (ZIBS_SAMPLER_USER_ONLY | ZIBS_SAMPLER_KERNEL_ONLY))
		g_string_append_printf(line, " of %s code",
				       flags & ZIBS_SAMPLER_USER_ONLY ? "user" : "kernel");
	add_time(line, " in ", selection_duration_ns(selection), "");
	if (running)
		g_string_append_printf(line, ", ran %s", running);
	alarms = add_what_is_missing(line, profile);
	if (selection->input_count > 1)
		g_string_append_printf(line, ", from %zu recordings", selection->input_count);
	if (*recording->target)
		g_string_append_printf(line, ": %s", recording->target);
	if (brand && *brand)
		g_string_append_printf(line, ", on %s", brand);
	doc_put(doc_section(doc, NULL), NULL, "", COLUMN_SHRINKS,
		cell_styled(cell_text(line->str), alarms ? STYLE_WARM : STYLE_PLAIN));
}
