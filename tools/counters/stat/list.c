// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs stat --list` and `--list-events`. */
#include "counters/stat/document.h"

#define FORMULA_INDENT 6

/* People see @text beside @title, and under itself where it is too long for a line. */
static void add_hanging(struct doc *parent, const char *title, size_t margin, enum style style,
			const char *text)
{
	struct doc *section = doc_section(parent, NULL);

	doc_set_margin(section, margin);
	doc_fact(section, title, style, "%s", text);
}

static void describe_group(struct doc *parent, const struct zibs_metric_group *group)
{
	const char *title = intern_printf("[%s]  ", group->name);

	add_hanging(parent, title, strlen(title), STYLE_PLAIN,
		    group->title != group->name ? group->title : "");
}

static void describe_metric(struct doc *parent, const struct zibs_core_metric *metric,
			    const char *formula)
{
	g_autoptr(GString) about = g_string_new(metric->help);
	const char *title = intern_printf("  %s ", metric->name);

	if (*metric->unit)
		g_string_append_printf(about, "%s[%s]", about->len ? " " : "", metric->unit);
	if (metric->limited)
		g_string_append_printf(about, "%sflagged %s %g", about->len ? "; " : "",
				       metric->worse == ZIBS_WORSE_HIGHER ? "above" : "below",
				       metric->limit);
	add_hanging(parent, title, strlen(title), STYLE_PLAIN, formula);
	if (about->len)
		add_hanging(parent, "", FORMULA_INDENT, STYLE_DIM, about->str);
}

static void add_metric(struct doc *row, const struct stat_catalog *catalog,
		       const struct stat_member *member)
{
	const struct zibs_core_metric *metric = member->metric;
	const char *why;
	const char *formula = stat_catalog_formula(catalog, metric, &why);

	doc_value(row, "group", cell_text(member->group ? member->group->name : NULL));
	doc_value(row, "name", cell_text(metric->name));
	doc_value(row, "unit", cell_text(*metric->unit ? metric->unit : NULL));
	doc_value(row, "formula", cell_text(formula));
	stat_put_limit(row, metric);
	doc_value(row, "help", cell_text(metric->help));
	describe_metric(row, metric,
			formula ? intern_printf("= %s", formula) :
				  intern_printf("= %s  (%s)", metric->formulas[0] ?: "?", why));
}

void stat_metric_list_document(struct doc *document, const struct stat_catalog *catalog,
			       const GArray *members)
{
	const struct zibs_pmu *pmu = catalog->caps->pmu;
	struct doc *table;

	doc_paragraph(
		document, STYLE_PLAIN,
		"The metrics of %s. -M takes a [group] or a metric; pki is per 1000 instructions.",
		pmu->title);
	if (pmu->dispatch_width)
		doc_paragraph(document, STYLE_PLAIN, "dispatch_width is %u.", pmu->dispatch_width);
	table = doc_table(document, DOC_WHOLE);
	for (guint i = 0; i < members->len; i++) {
		const struct stat_member *member = &g_array_index(members, struct stat_member, i);
		struct doc *row = doc_row(table, ROW_DATA);

		if (!i || member->group != member[-1].group) {
			doc_break(row);
			if (member->group)
				describe_group(row, member->group);
		}
		add_metric(row, catalog, member);
	}
	doc_break(document);
	doc_paragraph(document, STYLE_PLAIN, "Groups of groups: l1, cache, tlb, prefetch and all.");
}

static const char *kind_of(const struct stat_event *event)
{
	static const char *const kinds[] = { "core",	"software", "machine",
					     "machine", "software", "machine" };

	return event->source == STAT_SOURCE_CORE && event->code.type != PERF_TYPE_RAW ?
		       "generic" :
		       kinds[event->source];
}

void stat_event_list_document(struct doc *document, const struct stat_catalog *catalog)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct doc *table = doc_table(document, DOC_WHOLE);

	stat_event_names(names, false);
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		const struct zibs_core_event *core = zibs_pmu_event(catalog->caps->pmu, name);
		struct stat_event event;
		struct doc *row;

		if (stat_catalog_event(catalog, name, &event, NULL))
			continue;
		core = event.code.type == PERF_TYPE_RAW ? core : NULL;
		row = doc_row(table, ROW_DATA);
		doc_put(row, "name", "name", 0, cell_text(name));
		doc_put(row, "kind", "kind", 0, cell_text(kind_of(&event)));
		doc_put(row, "code", "code", 0,
			cell_text(core ? intern_printf("r%" G_GINT64_MODIFIER "x",
						       event.code.config[0]) :
					 NULL));
		doc_put(row, "perf_names", "perf_names", COLUMN_SHRINKS,
			cell_text(core ? core->perf_names : NULL));
	}
}
