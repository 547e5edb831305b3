// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs info` for programs. */
#include "base/words.h"
#include "lib/sums.h"
#include "lib/util.h"
#include "symbols/binary/image.h"
#include "views/info/print.h"

void json_put_causes(struct json_object *object, const char *key, const struct zibs_cause *causes,
		     const uint64_t *totals)
{
	struct json_object *by_cause = json_object_new_object();

	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++)
		if (causes[i].key)
			json_put(by_cause, causes[i].key, cell_total(totals[i]));
	json_object_object_add(object, key, by_cause);
}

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

static void put_recording(struct table *row, const struct input *input)
{
	const struct zibs_recording *recording = input->recording;
	const struct zibs_summary *summary = input->summary;
	g_autofree char *started = info_start_date(input);

	table_put(row, "format", cell_text(summary->format));
	table_put(row, "format_version", cell_number(summary->format_version));
	table_put(row, "file_bytes", cell_number(summary->file_bytes));
	table_put(row, "complete", cell_flag(summary->complete));
	table_put(row, "damage", text_if_any(summary->damage.cause));
	table_put(row, "source", cell_text(source_name(recording->source)));
	table_put(row, "cpu", text_if_any(zibs_cpu_brand(&recording->cpu)));
	table_put(row, "generation", cell_text(zibs_cpu_generation(&recording->cpu)));
	table_put(row, "cpu_count", number_if_any(recording->topology.count));
	table_put(row, "hostname", text_if_any(recording->hostname));
	table_put(row, "kernel_release", text_if_any(recording->kernel_release));
	table_put(row, "recorder_version", text_if_any(recording->zibs_version));
	table_put(row, "target", text_if_any(recording->target));
	table_put(row, "started", cell_text(started));
	table_put(row, "duration_ns",
		  summary->run.end_ns ? cell_number(run_length_ns(&summary->run)) : cell_null());
	table_put(row, "sideband_lost", cell_total(summary->run.sideband_lost));
}

static void put_totals(struct table *row, uint64_t samples, const struct zibs_unit_totals *totals)
{
	table_put(row, "samples", cell_total(samples));
	table_put(row, "lost", cell_total(zibs_totals_all_causes(totals->lost)));
	table_put(row, "filtered", cell_total(totals->filtered));
	table_put(row, "nmi_ns", cell_total(totals->nmi_ns));
	table_put(row, "nmi_ns_others", cell_total(totals->nmi_ns_others));
	table_put(row, "empty_nmis", cell_total(totals->empty_nmis));
}

static void put_event(struct table *row, const struct input *input, const struct zibs_event *event)
{
	g_autofree char *filter = filter_words(event);

	table_put(row, "name", cell_text(event->name));
	table_put(row, "ibs",
		  cell_flag(zibs_event_is_ibs(event) || event->flags & ZIBS_EVENT_THROUGH_IBS));
	table_put(row, "imprecise", cell_flag(event->flags & ZIBS_EVENT_IMPRECISE));
	table_put(row, "period", number_if_any(event->period));
	table_put(row, "period_unit", cell_text(period_unit(event)));
	table_put(row, "rate_hz", number_if_any(event->rate_hz));
	table_put(row, "user", cell_flag(!(event->flags & ZIBS_SAMPLER_KERNEL_ONLY)));
	table_put(row, "kernel", cell_flag(!(event->flags & ZIBS_SAMPLER_USER_ONLY)));
	table_put(row, "filter", cell_text(filter));
	put_totals(row, input->summary->samples[event->index],
		   &input->summary->totals[event->index]);
}

/* Frees @row. */
static struct json_object *with_causes(struct table *row, const struct zibs_unit_totals *totals)
{
	struct json_object *object = table_row_to_json(row, 0);

	json_put_causes(object, "lost_by", zibs_loss_causes, (const uint64_t *)totals->lost);
	json_put_causes(object, "gaps", zibs_gap_causes, (const uint64_t *)totals->gaps);
	json_put_causes(object, "gap_ns", zibs_gap_causes, (const uint64_t *)totals->gap_ns);
	table_free(row);
	return object;
}

static struct json_object *add_array(struct json_object *document, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(document, key, array);
	return array;
}

static void add_events(struct json_object *array, const struct input *input)
{
	for (uint32_t i = 0; i < input->recording->event_count; i++) {
		struct table *row = table_new();

		put_event(row, input, &input->recording->events[i]);
		json_object_array_add(array, with_causes(row, &input->summary->totals[i]));
	}
}

static void add_cpus(struct json_object *array, const struct input *input)
{
	for (size_t i = 0; i < input->summary->cpu_totals_count; i++) {
		const struct zibs_cpu_totals *cpu = &input->summary->cpu_totals[i];
		struct table *row = table_new();

		table_put(row, "event", cell_text(input->recording->events[cpu->event].name));
		table_put(row, "cpu",
			  cpu->cpu == ZIBS_ANY_CPU ? cell_null() : cell_number(cpu->cpu));
		put_totals(row, cpu->totals.delivered, &cpu->totals);
		json_object_array_add(array, with_causes(row, &cpu->totals));
	}
}

static void add_gaps(struct json_object *array, const struct input *input)
{
	for (size_t i = 0; i < input->summary->gap_count; i++) {
		const struct zibs_gap *gap = &input->summary->gaps[i];
		struct json_object *item = json_object_new_object();

		json_put(item, "event", cell_text(input->recording->events[gap->event].name));
		json_put(item, "cpu",
			 gap->cpu == ZIBS_ANY_CPU ? cell_null() : cell_number(gap->cpu));
		json_put(item, "cause", cell_text(zibs_gap_causes[gap->cause].key));
		json_put(item, "start_ns", cell_number(gap->start_ns));
		json_put(item, "end_ns", cell_number(gap->end_ns));
		json_object_array_add(array, item);
	}
}

static void add_binaries(struct json_object *array, const struct zibs_summary *summary)
{
	for (size_t i = 0; i < summary->binary_count; i++) {
		g_autofree char *build_id = info_build_id(&summary->binaries[i]);
		struct json_object *item = json_object_new_object();

		json_put(item, "name", cell_text(summary->binaries[i].name));
		json_put(item, "build_id", cell_text(build_id));
		json_object_array_add(array, item);
	}
}

static void print_json(const struct input *input)
{
	g_autoptr(Table) row = table_new();
	struct json_object *document;

	put_recording(row, input);
	table_put(row, "bandwidth_readings", cell_number(input->summary->readings));
	table_put(row, "start_ns", number_if_any(input->summary->run.start_ns));
	table_put(row, "samples", reader_total(input, ZIBS_TOTAL_SAMPLES));
	table_put(row, "lost", reader_total(input, ZIBS_TOTAL_LOST));
	table_put(row, "filtered", reader_total(input, ZIBS_TOTAL_FILTERED));
	document = table_row_to_json(row, 0);
	add_events(add_array(document, "events"), input);
	add_cpus(add_array(document, "cpus"), input);
	add_gaps(add_array(document, "gaps"), input);
	add_binaries(add_array(document, "binaries"), input->summary);
	json_print(document);
}

static void put_losses(struct table *row, const struct zibs_unit_totals *totals)
{
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++) {
		g_autofree char *name = g_strconcat("lost_", zibs_loss_causes[i].key, NULL);

		if (zibs_loss_causes[i].key)
			table_put(row, name, cell_total(totals->lost[i]));
	}
}

static void print_csv(const struct input *input)
{
	g_autoptr(Table) table = table_new();

	for (uint32_t event = 0; event < input->recording->event_count; event++) {
		const struct zibs_unit_totals *totals = &input->summary->totals[event];
		g_autoptr(Table) row = table_new();

		put_event(row, input, &input->recording->events[event]);
		put_recording(row, input);
		table_put(row, "gaps", cell_total(zibs_totals_all_causes(totals->gaps)));
		table_put(row, "gap_ns", cell_total(zibs_totals_all_causes(totals->gap_ns)));
		put_losses(row, totals);
		for (size_t i = 0; i < row->columns->len; i++) {
			if (!event)
				table_add_column(table, table_column(row, i)->name, NULL, 0);
			table_add(table, table_cell(row, 0, i));
		}
	}
	table_print(table, FORMAT_CSV);
}

void info_print(const struct input *input, enum format format, bool verbose)
{
	if (format == FORMAT_JSON)
		print_json(input);
	else if (format == FORMAT_CSV)
		print_csv(input);
	else
		info_print_text(input, verbose);
}
