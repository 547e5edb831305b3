// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/stat/event.h"
#include "lib/count/core_metrics.h"
#include "lib/cpu/cpu.h"
#include "manual/word_lists.h"
#include "query/field.h"
#include "query/metric.h"
#include "record/event_names.h"
#include "validate/suite.h"
#include "views/export/export.h"

static void add_fields(GPtrArray *words)
{
	struct field_list list;

	field_list_all(&list, true);
	for (size_t i = 0; i < list.count; i++)
		g_ptr_array_add(words, (void *)field_info(list.fields[i])->name);
}

static void add_figures(GPtrArray *words)
{
	for (const struct metric *metric = report_metrics; metric->name; metric++)
		g_ptr_array_add(words, (void *)metric->name);
}

static void add_metrics(GPtrArray *words)
{
	for (size_t i = 0; zibs_metric_group_at(i); i++)
		g_ptr_array_add(words, (void *)zibs_metric_group_at(i)->name);
	for (size_t i = 0; zibs_core_metric_at(i); i++)
		g_ptr_array_add(words, (void *)zibs_core_metric_at(i)->name);
}

static void add_counted_events(GPtrArray *words)
{
	stat_event_names(words, false);
}

static void add_formats(GPtrArray *words)
{
	for (size_t i = 0; export_format_at(i); i++)
		g_ptr_array_add(words, (void *)export_format_at(i)->name);
}

static void add_generations(GPtrArray *words)
{
	for (unsigned int zen = 1; zen <= zibs_zen_newest(); zen++) {
		g_autofree char *name = g_strdup_printf("zen%u", zen);

		g_ptr_array_add(words, (void *)g_intern_string(name));
	}
}

static void add_checks(GPtrArray *words)
{
	g_autoptr(GPtrArray) no_names = g_ptr_array_new();
	g_autoptr(GPtrArray) checks = suite_select(no_names, NULL);

	for (size_t i = 0; i < checks->len; i++)
		g_ptr_array_add(words, (void *)((const struct check *)checks->pdata[i])->name);
}

const struct word_list word_lists[] = {
	{ "fields", add_fields },
	{ "figures", add_figures },
	{ "metrics", add_metrics },
	{ "counted", add_counted_events },
	{ "sampled", event_names_add_all },
	{ "generations", add_generations },
	{ "formats", add_formats },
	{ "checks", add_checks },
	{ 0 },
};
