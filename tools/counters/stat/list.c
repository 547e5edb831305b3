// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs stat --list` and `--list-events`. */
#include <stdio.h>

#include "base/diag.h"
#include "counters/stat/print.h"
#include "output/table.h"
#include "output/terminal.h"

#define FORMULA_INDENT 6

static void print_member(const struct zibs_core_metric *metric, const char *formula)
{
	g_autoptr(GString) about = g_string_new(metric->help);
	g_autofree char *label = g_strdup_printf("  %s ", metric->name);

	if (*metric->unit)
		g_string_append_printf(about, "%s[%s]", about->len ? " " : "", metric->unit);
	if (metric->limited)
		g_string_append_printf(about, "%sflagged %s %g", about->len ? "; " : "",
				       metric->worse == ZIBS_WORSE_HIGHER ? "above" : "below",
				       metric->limit);
	print_labelled(label, strlen(label), STYLE_PLAIN, formula);
	if (about->len)
		print_labelled("", FORMULA_INDENT, STYLE_DIM, about->str);
}

static void print_metrics_text(const struct stat_catalog *catalog, const GArray *members)
{
	double width;

	stat_catalog_constant(catalog, "dispatch_width", &width);
	printf("The metrics of %s. -M takes a [group] or a metric; pki is per 1000 instructions.\n",
	       catalog->caps->pmu->title);
	if (width > 0)
		printf("dispatch_width is %.0f.\n", width);
	for (guint i = 0; i < members->len; i++) {
		const struct stat_member *member = &g_array_index(members, struct stat_member, i);
		const char *why;
		const char *formula = stat_catalog_formula(catalog, member->metric, &why);

		if (!i || member->group != member[-1].group)
			putchar('\n');
		if (member->group && (!i || member->group != member[-1].group))
			printf("%s[%s]%s  %s\n", terminal_style(STYLE_BOLD), member->group->name,
			       terminal_style(STYLE_PLAIN),
			       member->group->title != member->group->name ? member->group->title :
									     "");
		print_member(member->metric,
			     formula ?
				     intern_printf("= %s", formula) :
				     intern_printf("= %s  (%s)", member->metric->formulas[0], why));
	}
	puts("\nGroups of groups: l1, cache, tlb, prefetch and all.");
}

static void print_record(struct table *record, enum format format, struct json_object *list,
			 bool first)
{
	if (format == FORMAT_CSV)
		table_print_csv(record, first);
	else
		json_object_array_add(list, table_row_to_json(record, 0));
}

void stat_print_metric_list(const struct stat_catalog *catalog, const GArray *members,
			    enum format format)
{
	struct json_object *list = format == FORMAT_JSON ? json_object_new_array() : NULL;

	if (format == FORMAT_TEXT)
		print_metrics_text(catalog, members);
	for (guint i = 0; format != FORMAT_TEXT && i < members->len; i++) {
		const struct stat_member *member = &g_array_index(members, struct stat_member, i);
		const struct zibs_core_metric *metric = member->metric;
		g_autoptr(Table) record = table_new();

		table_put(record, "group", cell_text(member->group ? member->group->name : NULL));
		table_put(record, "name", cell_text(metric->name));
		table_put(record, "unit", cell_text(*metric->unit ? metric->unit : NULL));
		table_put(record, "formula",
			  cell_text(stat_catalog_formula(catalog, metric, NULL)));
		stat_put_limit(record, metric);
		table_put(record, "help", cell_text(metric->help));
		print_record(record, format, list, !i);
	}
	if (list)
		json_print(list);
}

static const char *kind_of(const struct stat_event *event)
{
	static const char *const kinds[] = { "core",	"software", "machine",
					     "machine", "software", "machine" };

	return event->source == STAT_SOURCE_CORE && event->code.type != PERF_TYPE_RAW ?
		       "generic" :
		       kinds[event->source];
}

void stat_print_event_list(const struct stat_catalog *catalog, enum format format)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(Table) table = table_new();

	table_add_column(table, "name", NULL, 0);
	table_add_column(table, "kind", NULL, 0);
	table_add_column(table, "code", NULL, 0);
	table_add_column(table, "perf_names", NULL, COLUMN_SHRINKS);
	stat_event_names(names, false);
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		const struct zibs_core_event *core = zibs_pmu_event(catalog->caps->pmu, name);
		struct stat_event event;

		if (stat_catalog_event(catalog, name, &event, NULL))
			continue;
		core = event.code.type == PERF_TYPE_RAW ? core : NULL;
		table_add(table, cell_text(name));
		table_add(table, cell_text(kind_of(&event)));
		table_add(table, cell_text(core ? intern_printf("r%" G_GINT64_MODIFIER "x",
								event.code.config[0]) :
						  NULL));
		table_add(table, cell_text(core ? core->perf_names : NULL));
	}
	table_print(table, format);
}
