// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>

#include "output/tui/screen.h"
#include "views/report/document.h"
#include "views/report/sorts.h"
#include "views/top/view.h"

#define TABLE_FRAME_LINES 5 /* a blank one, two of titles, one for the rest and one for all */
#define LEAST_ROWS 5	    /* notes give way to these */
#define FOOTER "%s q quit  h help  < > rank  s sort  %sp %s  r reset "

static const char *const keys_help[][2] = {
	{ "< >, arrows", "rank by the previous or the next figure" },
	{ "l", "rank by latency, or by share again" },
	{ "s, S",
	  "the next or previous sort: function, binary, process, thread, line, level, CPU" },
	{ "e", "the next event" },
	{ "p, space", "pause the picture, or go on; sampling never stops" },
	{ "r, z", "reset: drop the samples so far" },
	{ "h, ?", "this help; any key leaves it" },
	{ "q", "quit" },
};

static size_t lines_left_after(const struct doc *doc)
{
	return screen_lines_left() - MIN(screen_lines_left(), text_line_count(doc, screen_width()));
}

static const char *default_ranking(const struct event_profile *event)
{
	return weight_share_name(profile_weight(event, NULL));
}

static struct doc *new_heading(const struct top_view *view, const struct profile *profile,
			       uint64_t lost, bool with_notes)
{
	const struct event_profile *event = &profile->events[view->event];
	const char *rank_by = view->query.rank_by;
	bool ranked = rank_by && !isnan(profile_metric(event, &event->total,
						       tally_plan_find(&event->plan, rank_by)));
	g_autofree char *title = report_title(event);
	struct doc *doc = doc_new(&text_writer);

	doc_set_brief(doc, true);
	report_add_headline(doc, profile);
	if (lost)
		doc_paragraph(doc, STYLE_WARM, "%" PRIu64 " samples were lost since the start.",
			      lost);
	doc_title(doc, "%s; ranked by %s", title, ranked ? rank_by : default_ranking(event));
	if (with_notes)
		report_add_notes(doc, profile, event, true);
	return doc;
}

static struct doc *new_picture(const struct top_view *view, const struct profile *profile,
			       uint64_t lost)
{
	const struct event_profile *event = &profile->events[view->event];
	struct doc *doc = new_heading(view, profile, lost, true);

	if (!event->row_count)
		return doc;
	if (lines_left_after(doc) < TABLE_FRAME_LINES + LEAST_ROWS) {
		doc_free(doc);
		doc = new_heading(view, profile, lost, false);
	}
	report_add_table(doc, profile, event,
			 MAX(lines_left_after(doc), TABLE_FRAME_LINES + 1) - TABLE_FRAME_LINES);
	return doc;
}

static struct doc *new_help(const struct profile *profile, const struct event_profile *event)
{
	struct doc *doc = doc_new(&text_writer);

	for (size_t i = 0; i < G_N_ELEMENTS(keys_help); i++)
		doc_fact(doc, keys_help[i][0], STYLE_PLAIN, "%s", keys_help[i][1]);
	for (size_t i = 0; screen_message(i); i++)
		doc_paragraph(doc, STYLE_WARM, "%s", screen_message(i));
	doc_break(doc);
	report_add_facts(doc, profile);
	report_add_table(doc, profile, event, 1);
	doc_legend(doc, ROUGH_WORDS);
	return doc;
}

void top_view_draw(const struct top_view *view, const struct profile *profile, uint64_t lost)
{
	g_autofree char *footer = g_strdup_printf(FOOTER, view->paused ? " PAUSED " : "",
						  profile->event_count > 1 ? "e event  " : "",
						  view->paused ? "go on" : "pause");
	g_autoptr(Doc) doc = NULL;

	screen_begin();
	doc = view->help ? new_help(profile, &profile->events[view->event]) :
			   new_picture(view, profile, lost);
	text_draw(doc, &(struct canvas){ screen_draw, .width = screen_width() });
	screen_end(footer, screen_message_count() ? "(messages: h) " : NULL);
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
	const struct planned_metric *now =
		tally_plan_find(plan, query->rank_by ?: default_ranking(event));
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
	size_t count = report_sort_count + 1;
	struct field_list *keys = &view->query.keys;

	do {
		view->sort = (view->sort + (back ? count - 1 : 1)) % count;
		*keys = view->first_keys;
	} while (view->sort && (field_list_parse(keys, report_sorts[view->sort - 1].fields, NULL) ||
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
