// SPDX-License-Identifier: GPL-2.0-or-later
/* The summary and the findings, and the order in which the other parts are made. */
#include "cli/outfile.h"
#include "lib/util.h"
#include "output/progress.h"
#include "views/page/parts.h"
#include "views/report/document.h"

#define HEADING_BYTES 60 /* a target of this length can be read in the heading */

static void add_fact(const char *label, enum style style, const char *text,
		     struct json_object *facts)
{
	struct json_object *fact;

	if (!strcmp(label, REPORT_TARGET) && strlen(text) <= HEADING_BYTES)
		return;
	fact = page_object(facts, NULL);

	page_add(fact, "label", page_text(label));
	page_add(fact, "text", page_text(text));
	page_add(fact, "alarming", json_object_new_boolean(style != STYLE_PLAIN));
}

/* The index of the weight that --weight chose, in the order of add_weights(). */
static int first_weight(const struct page_parts *parts)
{
	const char *rank_by = parts->page->profile->query->rank_by;
	int ops = event_is_timed(parts->functions->events);

	if (!g_strcmp0(rank_by, "latency_share"))
		return ops + 1;
	return g_strcmp0(rank_by, "share") ? 0 : ops;
}

static void add_head(const struct page_parts *parts)
{
	const struct input *input = parts->selection->inputs;
	const char *target = input->recording->target;
	uint64_t start_ns = input->summary->run.start_ns + input->recording->wall_offset_ns;
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_utc((gint64)(start_ns / NSEC_PER_SEC));
	g_autofree char *date = g_date_time_format(start, "%F %T UTC");
	g_autofree char *file = g_path_get_basename(input->name);
	g_autofree char *generator = g_strdup_printf(
		"Made by zibs %s from %s%s. This page loads nothing and sends nothing.",
		zibs_version(), file, parts->selection->input_count > 1 ? " and others" : "");
	struct json_object *facts = page_array(parts->json, "facts");
	g_autoptr(Doc) header = report_facts(parts->functions);

	page_add(parts->json, "title", page_name(*target ? target : file));
	page_add(parts->json, "generator", page_text(generator));
	page_add(parts->json, "weight", json_object_new_int(first_weight(parts)));
	doc_for_each(fact, header)
		add_fact(fact->label.title, fact->cell.style, fact->cell.text, facts);
	if (input->recording->wall_offset_ns)
		add_fact("Recorded", STYLE_PLAIN, date, facts);
}

static void add_findings(struct json_object *json, const struct findings *findings)
{
	struct json_object *part = page_part(json, "findings");
	struct json_object *items = page_array(part, "items");

	for (size_t i = 0; i < findings->count; i++) {
		struct json_object *item = page_object(items, NULL);

		page_add(item, "statement", page_text(findings->items[i].statement));
		page_add(item, "evidence", page_text(findings->items[i].evidence));
		page_add(item, "command", page_text(findings->items[i].command));
	}
	if (!findings->count)
		page_note(part, "%s", findings->why_not ?: "No findings.");
}

/* The rates and means of the report's last row. */
static void add_figures(struct json_object *figures, const struct event_profile *event)
{
	for (size_t i = 0; i < event->plan.metric_count; i++) {
		const struct metric *metric = event->plan.metrics[i].metric;
		struct cell cell =
			report_metric_cell(event, &event->total, &event->plan.metrics[i]);
		g_autofree char *text = writer_spell(&text_writer, cell);
		g_autofree char *label = g_strdup(metric->title);
		struct json_object *figure;

		if (!label || cell.kind == CELL_NULL ||
		    (i && metric->formula != FORMULA_RATE && metric->formula != FORMULA_MEAN))
			continue;
		figure = page_object(figures, NULL);
		page_add(figure, "label", page_text(g_strdelimit(label, "\n", ' ')));
		page_add(figure, "text", page_text(text));
		page_add(figure, "legend", page_text(metric->legend));
	}
}

static void add_weight(struct page_event *event, enum weight weight, const char *words)
{
	event->weights[event->weight_count++] = weight;
	page_add(json_object_object_get(event->json, "weights"), NULL, page_text(words));
	page_add(json_object_object_get(event->json, "shares"), NULL,
		 page_text(weight_share_name(weight)));
}

static void add_weights(struct page_event *event)
{
	const struct zibs_event *settings = event->functions->event;
	g_autofree char *share_of = report_share_of(event->functions);
	struct weighting latency;

	page_array(event->json, "weights");
	page_array(event->json, "shares");
	if (event_is_timed(event->functions))
		add_weight(event, WEIGHT_TIME, "CPU time");
	add_weight(event, WEIGHT_PERIOD, zibs_event_is_filtered(settings) ? "samples" : share_of);
	if (weighting_init(&latency, event->functions, WEIGHT_LATENCY)) {
		g_autofree char *name = g_strdelimit(g_strdup(latency.name), "_", ' ');

		add_weight(event, WEIGHT_LATENCY, name);
	}
}

static void add_events(const struct page_parts *parts)
{
	struct json_object *events = page_array(parts->json, "events");

	for (size_t i = 0; i < parts->event_count; i++) {
		const struct event_profile *functions = &parts->functions->events[i];
		g_autofree char *title = report_title(functions);
		g_autoptr(Doc) notes = doc_new(&text_writer);
		struct event_profile flat = *functions;
		struct page_event *event = &parts->events[i];

		*event = (struct page_event){ page_part(events, NULL), functions,
					      .by_turns = page_rows_by_turns(functions),
					      .listings = g_hash_table_new(NULL, NULL) };
		page_add(event->json, "name", page_name(functions->event->name));
		page_add(event->json, "title", page_text(title));
		flat.calls = NULL; /* what stacks lack is told under the flame graph */
		report_add_notes(notes, parts->functions, &flat, true);
		page_notes(event->json, notes);
		add_weights(event);
		add_figures(page_array(event->json, "figures"), functions);
	}
}

static int write_page(FILE *to, const void *arg, struct zibs_error *err)
{
	const struct page *page = arg;
	const struct profile *functions = page->profiles->functions;
	g_autofree struct page_event *events = g_new(struct page_event, functions->event_count);
	struct page_parts parts = {
		page,	functions->selection,	functions,
		events, functions->event_count, .json = json_object_new_object()
	};
	struct scan scan = { functions->selection, .progress = progress_show };
	int status;

	add_head(&parts);
	add_findings(parts.json, page->findings);
	add_events(&parts);
	page_collect_sources(&parts, &scan);
	page_collect_timelines(&parts, &scan);
	status = scan_run(&scan, err);
	if (!status) {
		page_add_sources(&parts);
		page_add_tables(&parts);
		page_add_flames(&parts);
		page_add_memory(&parts);
		status = page_add_timelines(&parts, err);
	}
	if (!status)
		page_put_document(parts.json, to);
	for (size_t i = 0; i < parts.event_count; i++) {
		g_free(events[i].by_turns);
		g_ptr_array_unref(events[i].annotations);
		g_hash_table_unref(events[i].listings);
	}
	g_free(parts.slices);
	json_object_put(parts.json);
	return status;
}

int page_write(const struct page *page, const char *path)
{
	if (!page->profile->event_count)
		return fail("`zibs info` says what it holds", "the recording samples no event");
	return outfile_write(&(struct outfile){ .path = path,
						.option = "--html",
						.binary = true,
						.from = page->profile->selection,
						.write = write_page,
						.arg = page });
}
