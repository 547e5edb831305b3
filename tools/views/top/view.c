// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>

#include "base/diag.h"
#include "base/words.h"
#include "output/text.h"
#include "output/writer.h"
#include "views/report/document.h"
#include "views/top/screen.h"
#include "views/top/view.h"

#define TABLE_FRAME_LINES 4  /* two of titles, one for the rest and one for all */
#define LEAST_TABLE_LINES 12 /* notes give way to these */
#define NOTE_LINES 2
#define FOOTER " q quit  h help  < > rank  s sort  %sp %s  r reset "

static const char *const sorts[] = { "symbol,dso",  "dso",   "pid,comm", "comm,symbol,dso",
				     "line,symbol", "level", "cpu" };

static const struct {
	const char *keys;
	const char *meaning;
} help[] = {
	{ "< >, arrows", "rank by the previous or the next figure" },
	{ "l", "rank by latency, or by share again" },
	{ "s, S", "the next or previous sort: function, binary, process, line, level, CPU" },
	{ "e", "the next event" },
	{ "p, space", "pause the picture, or go on; sampling never stops" },
	{ "r, z", "reset: drop the samples so far" },
	{ "h, ?", "this help; any key leaves it" },
	{ "q", "quit" },
};

static void draw_labelled(const char *label, int margin, enum style style, const char *text)
{
	g_autofree char *padded = g_strdup_printf("%-*s", margin, label);

	screen_draw(STYLE_BOLD, padded);
	screen_paragraph(style, text, 1);
}

static void draw_headline(const struct top_view *view, const struct profile *profile)
{
	const struct zibs_recording *recording = profile->selection->inputs[0].recording;
	g_autofree char *length = duration_words(selection_duration_ns(profile->selection));
	g_autofree char *text = g_strdup_printf(
		"%s, the last %s of %s", source_name(recording->source), length, recording->target);

	if (view->paused)
		screen_draw(STYLE_HOT, "PAUSED ");
	draw_labelled("zibs top", 10, STYLE_PLAIN, text);
}

/* The headline has those before the period, and the duration. */
static void draw_facts(const struct profile *profile)
{
	static const char *const wanted[] = { "Period", "Samples", "Gaps", "", NULL };
	g_autoptr(Doc) facts = report_facts(profile);

	doc_for_each(fact, facts)
		if (g_strv_contains(wanted, fact->label.title))
			draw_labelled(fact->label.title, 10, fact->cell.style, fact->cell.text);
}

static void draw_losses(const struct profile *profile, uint64_t lost)
{
	uint64_t sideband_lost = profile->selection->inputs[0].summary->run.sideband_lost;
	g_autoptr(GString) text = g_string_new(NULL);

	if (lost)
		g_string_printf(text, "%" PRIu64 " samples%s", lost, sideband_lost ? ", " : "");
	if (sideband_lost == ZIBS_UNKNOWN)
		g_string_append(text, "some records of mappings and forks");
	else if (sideband_lost)
		g_string_append_printf(text, "%" PRIu64 " records of mappings and forks",
				       sideband_lost);
	if (text->len)
		draw_labelled("Lost", 10, STYLE_WARM,
			      g_string_append(text, " since the start")->str);
}

static void draw_event(const struct top_view *view, const struct profile *profile)
{
	const struct event_profile *event = &profile->events[view->event];
	const char *rank_by = view->query.rank_by;
	bool ranked = rank_by && !isnan(profile_metric(event, &event->total,
						       tally_plan_find(&event->plan, rank_by)));
	g_auto(GStrv) notes = report_notes(profile, event);
	g_autofree char *title = report_title(event);
	g_autofree char *line =
		g_strdup_printf("%s; ranked by %s", title, ranked ? rank_by : "share");
	g_autoptr(Doc) doc = doc_new(&text_writer);

	screen_draw(STYLE_PLAIN, "\n");
	screen_paragraph(STYLE_BOLD, line, 1);
	for (char **text = notes; *text; text++)
		if (!event->row_count || screen_lines_left() > LEAST_TABLE_LINES)
			screen_paragraph(STYLE_WARM, *text, NOTE_LINES);
	if (!event->row_count)
		return;
	report_add_table(doc, profile, event,
			 MAX(screen_lines_left(), TABLE_FRAME_LINES + 1) - TABLE_FRAME_LINES);
	text_draw(doc, &(struct canvas){ screen_draw, .width = screen_width() });
}

static void draw_help(const struct event_profile *event)
{
	screen_draw(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < G_N_ELEMENTS(help); i++)
		draw_labelled(help[i].keys, 14, STYLE_PLAIN, help[i].meaning);
	screen_draw(STYLE_PLAIN, "\n");
	for (size_t i = 0; i < event->plan.metric_count; i++) {
		const struct metric *metric = event->plan.metrics[i].metric;
		g_autofree char *title = g_strdup(metric->title);

		if (title && metric->legend)
			draw_labelled(g_strdelimit(title, "\n", ' '), 14, STYLE_DIM,
				      metric->legend);
	}
	for (size_t i = 0; screen_message(i); i++)
		screen_paragraph(STYLE_WARM, screen_message(i), NOTE_LINES);
}

void top_view_draw(const struct top_view *view, const struct profile *profile, uint64_t lost)
{
	g_autoptr(GString) footer = g_string_new(NULL);
	size_t messages;

	screen_begin();
	draw_headline(view, profile);
	if (view->help) {
		draw_help(&profile->events[view->event]);
	} else {
		draw_facts(profile);
		draw_losses(profile, lost);
		draw_event(view, profile);
	}
	messages = screen_message_count();
	g_string_printf(footer, FOOTER, profile->event_count > 1 ? "e event  " : "",
			view->paused ? "go on" : "pause");
	if (messages)
		g_string_append_printf(footer, " (%zu message%s: h) ", messages,
				       messages > 1 ? "s" : "");
	screen_end(footer->str);
}

static bool can_rank(const struct event_profile *event, const struct planned_metric *planned)
{
	return planned && planned->metric->title &&
	       planned->metric->formula != FORMULA_SHARE_ERROR &&
	       !isnan(profile_metric(event, &event->total, planned));
}

static void step_ranking(struct query *query, const struct event_profile *event, bool back)
{
	const struct tally_plan *plan = &event->plan;
	const struct planned_metric *now = tally_plan_find(plan, query->rank_by ?: "share");
	size_t count = plan->metric_count, at = now ? (size_t)(now - plan->metrics) : 0;

	for (size_t tries = 0; tries < count; tries++) {
		at = (at + (back ? count - 1 : 1)) % count;
		if (can_rank(event, &plan->metrics[at])) {
			query->rank_by = plan->metrics[at].metric->name;
			return;
		}
	}
}

static void toggle_latency(struct query *query, const struct event_profile *event)
{
	const char *name = "latency_share";
	bool wanted = g_strcmp0(query->rank_by, name) != 0;

	query->rank_by =
		wanted && can_rank(event, tally_plan_find(&event->plan, name)) ? name : NULL;
}

static bool same_keys(const struct field_list *a, const struct field_list *b)
{
	return a->count == b->count && !memcmp(a->fields, b->fields, a->count * sizeof(*a->fields));
}

/* It passes over the presets that these events cannot give. */
static void step_sort(struct top_view *view, const struct selection *selection, bool back)
{
	size_t count = G_N_ELEMENTS(sorts) + 1;
	struct field_list *keys = &view->query.keys;

	do {
		view->sort = (view->sort + (back ? count - 1 : 1)) % count;
		*keys = view->first_keys;
	} while (view->sort && (field_list_parse(keys, sorts[view->sort - 1], NULL) ||
				selection_check_fields(selection, keys, NULL) ||
				same_keys(keys, &view->first_keys)));
}

bool top_view_press(struct top_view *view, const struct profile *profile, int key)
{
	const struct event_profile *event = &profile->events[view->event];

	if (view->help) {
		view->help = key == SCREEN_OTHER;
		return false;
	}
	switch (key) {
	case '<':
	case '>':
	case SCREEN_LEFT:
	case SCREEN_RIGHT:
		step_ranking(&view->query, event, key == '<' || key == SCREEN_LEFT);
		return true;
	case 'l':
		toggle_latency(&view->query, event);
		return true;
	case 's':
	case 'S':
		step_sort(view, profile->selection, key == 'S');
		return true;
	case 'e':
		view->event = (view->event + 1) % profile->event_count;
		return false;
	case 'p':
	case ' ':
		view->paused = !view->paused;
		return false;
	default:
		view->help = key == 'h' || key == '?';
		return false;
	}
}
