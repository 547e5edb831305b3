// SPDX-License-Identifier: GPL-2.0-or-later
/* The opening of `zibs info`, which says in words what programs get as values. */
#include <inttypes.h>

#include "lib/sums.h"
#include "query/caveats.h"
#include "views/info/document.h"

#define MARGIN 11

static void add_if_known(struct doc *doc, const char *title, const char *text)
{
	if (text && *text)
		doc_fact(doc, title, STYLE_PLAIN, "%s", text);
}

static void add_file(struct doc *doc, const struct input *input)
{
	const struct zibs_summary *summary = input->summary;
	g_autofree char *size = g_format_size_full(summary->file_bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *lost = input_lost_sideband(input);

	doc_fact(doc, "File", STYLE_PLAIN, "%s: %s format %u, %s%s", input->name, summary->format,
		 summary->format_version, size, summary->complete ? ", complete" : "");
	if (!summary->complete) {
		doc_fact(doc, "", STYLE_HOT, "incomplete: %s", summary->damage.cause);
		add_if_known(doc, "", summary->damage.remedy);
	}
	if (lost)
		doc_fact(doc, "", STYLE_WARM, "%s", lost);
}

static void add_machine(struct doc *doc, const struct input *input)
{
	const struct zibs_recording *recording = input->recording;
	const struct zibs_run_totals *run = &input->summary->run;
	const char *generation = zibs_cpu_generation(&recording->cpu);
	g_autofree char *duration = duration_words(run_length_ns(run));
	g_autofree char *started = info_start_date(input);
	g_autoptr(GString) cpu = g_string_new(zibs_cpu_brand(&recording->cpu));

	if (generation)
		g_string_append_printf(cpu, " (%s)", generation);
	if (recording->topology.count)
		g_string_append_printf(cpu, "%s%u CPU%s", cpu->len ? ", " : "",
				       recording->topology.count,
				       recording->topology.count == 1 ? "" : "s");
	add_if_known(doc, "Target", recording->target);
	add_if_known(doc, "Host", recording->hostname);
	add_if_known(doc, "Kernel", recording->kernel_release);
	add_if_known(doc, "CPU", cpu->str);
	add_if_known(doc, "Source", source_name(recording->source));
	if (*recording->zibs_version)
		doc_fact(doc, "Recorder", STYLE_PLAIN, "%s %s", input->summary->format,
			 recording->zibs_version);
	add_if_known(doc, "Started", started);
	add_if_known(doc, "Duration", run->end_ns ? duration : NULL);
}

static void add_settings(struct doc *doc, const struct zibs_event *event)
{
	g_autoptr(GString) words = g_string_new(event->name);
	g_autofree char *filter = filter_words(event);

	if (event->rate_hz)
		g_string_append_printf(words, ", %u samples a second", event->rate_hz);
	else if (event->period)
		g_string_append_printf(words, ", every %" PRIu64 " %s", event->period,
				       period_unit(event));
	if (event->flags & ZIBS_EVENT_THROUGH_IBS)
		g_string_append(words, ", sampled by IBS without its registers");
	if (event->flags & ZIBS_EVENT_IMPRECISE)
		g_string_append(words, ", imprecise");
	if (event->flags & ZIBS_SAMPLER_USER_ONLY)
		g_string_append(words, ", user only");
	if (event->flags & ZIBS_SAMPLER_KERNEL_ONLY)
		g_string_append(words, ", kernel only");
	if (filter)
		g_string_append_printf(words, ", only %s", filter);
	doc_break(doc);
	doc_fact(doc, "Event", STYLE_BOLD, "%s", words->str);
}

static void add_total(struct doc *doc, const char *label, uint64_t total, enum style style_if_some)
{
	if (total == ZIBS_UNKNOWN)
		doc_fact(doc, label, STYLE_DIM, "not known");
	else
		doc_fact(doc, label, total ? style_if_some : STYLE_PLAIN, "%" PRIu64, total);
}

static void add_totals(struct doc *doc, uint64_t samples, const struct zibs_unit_totals *totals)
{
	add_total(doc, "  samples", samples, STYLE_PLAIN);
	add_total(doc, "  filtered", totals->filtered, STYLE_PLAIN);
	add_total(doc, "  lost", zibs_totals_all_causes(totals->lost), STYLE_WARM);
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++)
		if (total_is_some(totals->lost[i]))
			doc_fact(doc, "", STYLE_PLAIN, "%llu: %s", totals->lost[i],
				 cause_words(&zibs_loss_causes[i]));
	add_total(doc, "  gaps", zibs_totals_all_causes(totals->gaps), STYLE_WARM);
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++) {
		g_autofree char *length = duration_words(totals->gap_ns[i]);

		if (total_is_some(totals->gaps[i]))
			doc_fact(doc, "", STYLE_PLAIN, "%llu: %s, for %s", totals->gaps[i],
				 cause_words(&zibs_gap_causes[i]),
				 total_is_some(totals->gap_ns[i]) ? length : "an unknown time");
	}
	if (total_is_some(totals->nmi_ns)) {
		g_autofree char *all = duration_words(totals->nmi_ns);
		g_autofree char *others = duration_words(totals->nmi_ns_others);

		doc_fact(doc, "  NMIs", STYLE_PLAIN, "%s in handlers", all);
		if (total_is_some(totals->nmi_ns_others))
			doc_fact(doc, "", STYLE_PLAIN, "%s of that outside the target", others);
	}
	if (total_is_some(totals->empty_nmis))
		doc_fact(doc, "", STYLE_PLAIN, "%llu came without a sample", totals->empty_nmis);
}

void info_add_facts(struct doc *doc, const struct input *input)
{
	doc_set_margin(doc, MARGIN);
	add_file(doc, input);
	add_machine(doc, input);
	for (uint32_t i = 0; i < input->recording->event_count; i++) {
		add_settings(doc, &input->recording->events[i]);
		add_totals(doc, input->summary->samples[i], &input->summary->totals[i]);
	}
	doc_break(doc);
	if (input->summary->readings)
		doc_fact(doc, "Bandwidth", STYLE_PLAIN,
			 "%" PRIu64 " readings, which `zibs bandwidth -i` shows",
			 input->summary->readings);
}
