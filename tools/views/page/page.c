// SPDX-License-Identifier: GPL-2.0-or-later
/* The summary and the findings, and the order in which the other parts are made. */
#include "base/shell_word.h"
#include "cli/outfile.h"
#include "lib/util.h"
#include "output/progress.h"
#include "views/annotate/annotation.h"
#include "views/page/document.h"
#include "views/page/parts.h"
#include "views/report/document.h"

#define HEADING_BYTES 60 /* a target of this length can be read in the heading */

/* The page may be passed on, so it has the recordings' names without their folders. */
static GString *report_command(const struct selection *selection)
{
	GString *command = g_string_new("zibs report");

	for (size_t i = 0; i < selection->input_count; i++) {
		g_autofree char *name = g_path_get_basename(selection->inputs[i].name);

		shell_word_append(command, "-i");
		shell_word_append(command, name);
	}
	return command;
}

static struct json_object *new_page(const struct page *page)
{
	const struct selection *selection = page->profile->selection;
	const struct input *input = selection->inputs;
	const char *target = input->recording->target;
	uint64_t start_ns = input->summary->run.start_ns + input->recording->wall_offset_ns;
	g_autoptr(GDateTime) start =
		g_date_time_new_from_unix_utc((gint64)(start_ns / NSEC_PER_SEC));
	g_autofree char *date = g_date_time_format(start, "%F %T UTC");
	g_autofree char *file = g_path_get_basename(input->name);
	g_autofree char *sources =
		g_strconcat(file, selection->input_count > 1 ? " and others" : "", NULL);
	struct json_object *json = page_new("report", *target ? target : file, sources);
	struct json_object *facts = json_object_object_get(json, "facts");
	g_autoptr(Doc) header = report_facts(page->profiles->functions);
	g_autoptr(GString) command = report_command(selection);

	page_add(json, "weight", page_text(page->profile->query->rank_by));
	page_add(json, "where", page_text(page->where));
	page_add(json, "command", page_text(command->str));
	doc_for_each(fact, header)
		if (strcmp(fact->label.title, REPORT_TARGET) != 0 ||
		    strlen(fact->cell.text) > HEADING_BYTES)
			page_fact(facts, fact->label.title, fact->cell.style, fact->cell.text);
	if (input->recording->wall_offset_ns)
		page_fact(facts, "Recorded", STYLE_PLAIN, date);
	return json;
}

/* The name of an own frame is spelt like its function's, but lies at another address. */
static const char *listed_namesake(const struct page_parts *parts, const char *name)
{
	for (size_t i = 0; i < parts->event_count; i++) {
		const GPtrArray *annotations = parts->events[i].annotations;

		for (size_t at = 0; at < annotations->len; at++) {
			const struct annotation *annotation = annotations->pdata[at];

			if (!g_strcmp0(annotation->symbol, name))
				return annotation->symbol;
		}
	}
	return NULL;
}

static void add_place(const struct page_parts *parts, struct json_object *places,
		      const char *symbol, const char *line)
{
	for (size_t i = 0; i < parts->event_count; i++) {
		struct json_object *listing = page_listing_of(&parts->events[i], symbol);
		struct json_object *place;

		if (!listing)
			continue;
		place = page_object(places, NULL);
		page_add(place, "event", page_index(i));
		page_add(place, "listing", listing);
		page_add(place, "line", page_name(line ?: ""));
		return;
	}
}

/* The user's own line is listed with its function, or with the one that this was inlined into. */
static void add_places(const struct page_parts *parts, const struct finding *finding,
		       struct json_object *places)
{
	if (finding->own.line) {
		add_place(parts, places, listed_namesake(parts, finding->own.symbol),
			  finding->own.line);
		add_place(parts, places, finding->symbol, finding->own.line);
	}
	add_place(parts, places, finding->symbol, finding->line);
}

static void add_findings(const struct page_parts *parts)
{
	const struct findings *findings = parts->page->findings;
	struct json_object *part = page_part(parts->json, "findings");
	struct json_object *items = page_array(part, "items");

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		struct json_object *item = page_object(items, NULL);

		page_add(item, "statement", page_text(finding->statement));
		page_add(item, "evidence", page_text(finding->evidence));
		if (finding->change)
			page_add(item, "change", page_text(finding->change));
		page_add(item, "command", page_text(finding->command));
		page_list_sites(parts, finding, page_array(item, "sites"));
		add_places(parts, finding, page_array(item, "places"));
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
	struct json_object *json =
		page_object(json_object_object_get(event->json, "weights"), NULL);

	event->weights[event->weight_count++] = weight;
	page_add(json, "name", page_text(words));
	page_add(json, "column", page_text(weight_share_name(weight)));
}

static void add_weights(struct page_event *event)
{
	const struct zibs_event *settings = event->functions->event;
	g_autofree char *share_of = report_share_of(event->functions);
	struct weighting latency;

	page_array(event->json, "weights");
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
					      .by_turns = page_rows_by_turns(functions, false),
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

static int add_parts(struct page_parts *parts, struct zibs_error *err)
{
	struct scan scan = { parts->selection, .progress = progress_show };
	int status;

	add_events(parts);
	page_add_grid(parts);
	page_add_tables(parts, &scan);
	page_add_timelines(parts, &scan);
	page_add_memory(parts, &scan);
	page_collect_sources(parts, &scan);
	status = scan_run(&scan, err)		     ?:
			 page_add_states(parts, err) ?:
						       page_add_traffic(parts, err);
	if (status)
		return status;
	page_add_sources(parts);
	page_link_tables(parts);
	page_add_flames(parts);
	add_findings(parts);
	/* With --limit the rest may take any room, and the cubes still need some. */
	cubes_pack(&parts->cubes, PAGE_BYTES - MIN(page_bytes(parts->json), PAGE_BYTES * 3 / 4),
		   parts->json);
	return 0;
}

static int write_page(FILE *to, const void *arg, struct zibs_error *err)
{
	const struct page *page = arg;
	const struct profile *functions = page->profiles->functions;
	g_autofree struct page_event *events = g_new(struct page_event, functions->event_count);
	struct page_parts parts = { page,   functions->selection,   functions,
				    events, functions->event_count, .json = new_page(page) };
	int status;

	cubes_init(&parts.cubes, &page->profiles->grid);
	status = add_parts(&parts, err);
	if (!status)
		page_put_document(parts.json, to);
	for (size_t i = 0; i < parts.event_count; i++) {
		g_free(events[i].by_turns);
		g_ptr_array_unref(events[i].annotations);
		g_hash_table_unref(events[i].listings);
	}
	g_ptr_array_unref(parts.tables);
	cubes_release(&parts.cubes);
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
