// SPDX-License-Identifier: GPL-2.0-or-later
/* Hidden: the build makes shell completion from it. Each line is a list's name and its words. */
#include <stdio.h>

#include "cli/command.h"
#include "count/core_metrics.h"
#include "counters/stat/event.h"
#include "cpu/cpu.h"
#include "query/field.h"
#include "query/metric.h"
#include "record/event_names.h"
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

static const struct {
	const char *name;
	void (*add)(GPtrArray *words);
} lists[] = {
	{ "fields", add_fields },	    { "figures", add_figures },
	{ "metrics", add_metrics },	    { "counted", add_counted_events },
	{ "sampled", event_names_add_all }, { "generations", add_generations },
	{ "formats", add_formats },
};

static int run(int argc G_GNUC_UNUSED, char **argv G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		g_autoptr(GPtrArray) words = g_ptr_array_new();
		g_autofree char *line = NULL;

		lists[i].add(words);
		g_ptr_array_add(words, NULL);
		line = g_strjoinv(" ", (char **)words->pdata);
		printf("list\t%s\t%s\n", lists[i].name, line);
	}
	return 0;
}

DEFINE_COMMAND("_values", run, NULL);
