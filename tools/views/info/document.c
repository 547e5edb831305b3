// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/sums.h"
#include "lib/util.h"
#include "query/caveats.h"
#include "symbols/binary/image.h"
#include "views/info/document.h"

#define BRIEF_ROWS 16

char *info_start_date(const struct input *input)
{
	uint64_t offset_ns = input->recording->wall_offset_ns;
	g_autoptr(GDateTime) date = NULL;

	if (!offset_ns || !input->summary->run.start_ns)
		return NULL;
	date = g_date_time_new_from_unix_utc(
		(gint64)((offset_ns + input->summary->run.start_ns) / NSEC_PER_SEC));
	return g_date_time_format_iso8601(date);
}

char *info_build_id(const struct zibs_binary *binary)
{
	struct build_id id = { binary->build_id, binary->build_id_size };

	return id.size ? build_id_text(id) : NULL;
}

static struct cell text_if_any(const char *text)
{
	return cell_text(*text ? text : NULL);
}

static struct cell number_if_any(uint64_t number)
{
	return number ? cell_number(number) : cell_null();
}

static struct cell reader_total(const struct input *input, enum zibs_total which)
{
	uint64_t total = ZIBS_UNKNOWN;

	zibs_reader_total(input->reader, which, &total);
	return cell_total(total);
}

static void put_recording(struct doc *row, const struct input *input)
{
	const struct zibs_recording *recording = input->recording;
	const struct zibs_summary *summary = input->summary;
	g_autofree char *started = info_start_date(input);

	doc_value(row, "format", cell_text(summary->format));
	doc_value(row, "format_version", cell_number(summary->format_version));
	doc_value(row, "file_bytes", cell_number(summary->file_bytes));
	doc_value(row, "complete", cell_flag(summary->complete));
	doc_value(row, "damage", text_if_any(summary->damage.cause));
	doc_value(row, "source", cell_text(source_name(recording->source)));
	doc_value(row, "cpu", text_if_any(zibs_cpu_brand(&recording->cpu)));
	doc_value(row, "generation", cell_text(zibs_cpu_generation(&recording->cpu)));
	doc_value(row, "cpu_count", number_if_any(recording->topology.count));
	doc_value(row, "hostname", text_if_any(recording->hostname));
	doc_value(row, "kernel_release", text_if_any(recording->kernel_release));
	doc_value(row, "recorder_version", text_if_any(recording->zibs_version));
	doc_value(row, "target", text_if_any(recording->target));
	doc_value(row, "started", cell_text(started));
	doc_value(row, "duration_ns",
		  summary->run.end_ns ? cell_number(run_length_ns(&summary->run)) : cell_null());
	doc_value(row, "sideband_lost", cell_total(summary->run.sideband_lost));
}

static void put_totals(struct doc *row, uint64_t samples, const struct zibs_unit_totals *totals)
{
	uint64_t nmi_ns = totals->nmi_ns;

	doc_put(row, "samples", "samples", 0, cell_total(samples));
	doc_put(row, "lost", "lost", COLUMN_PLACE(1),
		cell_total(zibs_totals_all_causes(totals->lost)));
	doc_put(row, "filtered", "filtered", 0, cell_total(totals->filtered));
	doc_put(row, NULL, "gaps", COLUMN_PLACE(1),
		cell_total(zibs_totals_all_causes(totals->gaps)));
	doc_value(row, "nmi_ns", cell_total(nmi_ns));
	doc_put(row, NULL, "NMI ms", COLUMN_PLACE(1),
		nmi_ns == ZIBS_UNKNOWN ? cell_null() : cell_real((double)nmi_ns / 1e6));
	doc_value(row, "nmi_ns_others", cell_total(totals->nmi_ns_others));
	doc_value(row, "empty_nmis", cell_total(totals->empty_nmis));
	if (!doc_is_flat(row))
		caveats_put_causes(row, (const uint64_t *)totals->lost,
				   (const uint64_t *)totals->gaps,
				   (const uint64_t *)totals->gap_ns);
}

static void put_event(struct doc *row, const struct input *input, const struct zibs_event *event)
{
	g_autofree char *filter = filter_words(event);

	doc_value(row, "name", cell_text(event->name));
	doc_value(row, "ibs",
		  cell_flag(zibs_event_is_ibs(event) || event->flags & ZIBS_EVENT_THROUGH_IBS));
	doc_value(row, "imprecise", cell_flag(event->flags & ZIBS_EVENT_IMPRECISE));
	doc_value(row, "period", number_if_any(event->period));
	doc_value(row, "period_unit", cell_text(period_unit(event)));
	doc_value(row, "rate_hz", number_if_any(event->rate_hz));
	doc_value(row, "user", cell_flag(!(event->flags & ZIBS_SAMPLER_KERNEL_ONLY)));
	doc_value(row, "kernel", cell_flag(!(event->flags & ZIBS_SAMPLER_USER_ONLY)));
	doc_value(row, "filter", cell_text(filter));
	put_totals(row, input->summary->samples[event->index],
		   &input->summary->totals[event->index]);
}

/* A flat row has the recording too, and its totals by cause as columns of their own. */
static void put_flattened(struct doc *row, const struct input *input,
			  const struct zibs_unit_totals *totals)
{
	put_recording(row, input);
	doc_value(row, "gaps", cell_total(zibs_totals_all_causes(totals->gaps)));
	doc_value(row, "gap_ns", cell_total(zibs_totals_all_causes(totals->gap_ns)));
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++) {
		g_autofree char *name = g_strconcat("lost_", zibs_loss_causes[i].key, NULL);

		if (zibs_loss_causes[i].key)
			doc_value(row, name, cell_total(totals->lost[i]));
	}
}

static void add_values(struct doc *doc, const struct input *input)
{
	const struct zibs_event *timer = zibs_recording_timer(input->recording);
	struct doc *events;

	put_recording(doc, input);
	doc_value(doc, "bandwidth_readings", cell_number(input->summary->readings));
	doc_value(doc, "start_ns", number_if_any(input->summary->run.start_ns));
	doc_value(doc, "samples", reader_total(input, ZIBS_TOTAL_SAMPLES));
	doc_value(doc, "lost", reader_total(input, ZIBS_TOTAL_LOST));
	doc_value(doc, "filtered", reader_total(input, ZIBS_TOTAL_FILTERED));
	events = doc_table(doc, "events");
	for (uint32_t i = 0; i < input->recording->event_count; i++) {
		struct doc *row;

		if (zibs_event_is_beside(&input->recording->events[i]))
			continue;
		row = doc_row(events, ROW_DATA);
		put_event(row, input, &input->recording->events[i]);
		if (doc_is_flat(doc))
			put_flattened(row, input, &input->summary->totals[i]);
	}
	if (timer && !doc_is_flat(doc))
		put_event(doc_section(doc, "timer"), input, timer);
	else
		doc_value(doc, "timer", cell_null());
}

static struct doc *add_row(struct doc *table, const struct input *input, uint32_t event,
			   uint32_t cpu)
{
	struct doc *row = doc_row(table, ROW_DATA);

	doc_put(row, "event", "event", 0, cell_text(input->recording->events[event].name));
	doc_put(row, "cpu", "cpu", 0, cpu == ZIBS_ANY_CPU ? cell_null() : cell_number(cpu));
	return row;
}

static void count_left_out(struct doc *doc, size_t shown, size_t count, const char *what)
{
	if (shown && shown < count)
		doc_paragraph(doc, STYLE_PLAIN, "and %zu more %s, which --verbose lists",
			      count - shown, what);
}

/* Programs add these rows up, so they get none of the timer beside IBS Op. */
static bool is_listed(const struct doc *doc, const struct input *input, uint32_t event)
{
	return doc_is_for_people(doc) || !zibs_event_is_beside(&input->recording->events[event]);
}

/* Of a large machine, the brief form has only the CPUs that missed something. */
static void add_cpus(struct doc *doc, const struct input *input, bool verbose)
{
	struct doc *table = doc_table(doc, "cpus");
	size_t count = input->summary->cpu_totals_count, shown = 0;

	for (size_t i = 0; i < count; i++) {
		const struct zibs_cpu_totals *cpu = &input->summary->cpu_totals[i];

		if (!is_listed(doc, input, cpu->event))
			continue;
		if (!verbose && count > BRIEF_ROWS &&
		    !total_is_some(zibs_totals_all_causes(cpu->totals.lost)) &&
		    !total_is_some(zibs_totals_all_causes(cpu->totals.gaps)))
			continue;
		put_totals(add_row(table, input, cpu->event, cpu->cpu), cpu->totals.delivered,
			   &cpu->totals);
		shown++;
	}
	count_left_out(doc, shown, count, "rows without a loss");
}

static void add_gaps(struct doc *doc, const struct input *input, bool verbose)
{
	const struct zibs_summary *summary = input->summary;
	size_t shown = verbose ? summary->gap_count : MIN(summary->gap_count, BRIEF_ROWS);
	struct doc *table = doc_table(doc, "gaps");

	for (const struct zibs_gap *gap = summary->gaps; gap < summary->gaps + shown; gap++) {
		const struct zibs_cause *cause = &zibs_gap_causes[gap->cause];
		g_autofree char *length = duration_words(gap->end_ns - gap->start_ns);
		struct doc *row = add_row(table, input, gap->event, gap->cpu);

		doc_put_words(row, "cause", "gap", 0, cell_text(cause->key), "%s",
			      cause_words(cause));
		doc_value(row, "start_ns", cell_number(gap->start_ns));
		doc_value(row, "end_ns", cell_number(gap->end_ns));
		doc_put(row, NULL, "from second", 0,
			cell_time(gap->start_ns - MIN(gap->start_ns, summary->run.start_ns)));
		doc_put(row, NULL, "for", 0, cell_text(length));
	}
	count_left_out(doc, shown, summary->gap_count, "gaps");
}

static void add_binaries(struct doc *doc, const struct zibs_summary *summary)
{
	struct doc *table = doc_table(doc, "binaries");

	for (size_t i = 0; i < summary->binary_count; i++) {
		g_autofree char *build_id = info_build_id(&summary->binaries[i]);
		struct doc *row = doc_row(table, ROW_DATA);

		doc_put(row, "name", "mapped", COLUMN_PLACE(1),
			cell_text(summary->binaries[i].name));
		doc_put(row, "build_id", "build id", 0, cell_text(build_id));
	}
}

void info_document(struct doc *doc, const struct input *input, bool verbose)
{
	if (doc_is_for_people(doc)) {
		info_add_facts(doc, input);
	} else {
		add_values(doc, input);
		verbose = true;
	}
	add_cpus(doc, input, verbose);
	add_gaps(doc, input, verbose);
	if (verbose)
		add_binaries(doc, input->summary);
}
