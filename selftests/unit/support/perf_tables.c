// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/outside.h"
#include "support/perf_tables.h"

static GHashTable *read_by(const char *key, unsigned int zen)
{
	g_autofree char *path = NULL;
	g_autoptr(GDir) directory = NULL;
	GHashTable *entries;
	const char *file;

	g_strfreev(outside_data_lines("perf-pmu-events/README.md"));
	entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (void *)json_object_put);
	path = g_strdup_printf("../shared/data/perf-pmu-events/amdzen%u", zen);
	directory = g_dir_open(path, 0, NULL);
	assert_non_null(directory);
	while ((file = g_dir_read_name(directory))) {
		g_autofree char *file_path = g_build_filename(path, file, NULL);
		struct json_object *list = json_object_from_file(file_path);

		for (size_t i = 0; i < json_object_array_length(list); i++) {
			struct json_object *entry = json_object_array_get_idx(list, i);
			struct json_object *name = json_object_object_get(entry, key);

			if (name)
				g_hash_table_replace(entries, (void *)json_object_get_string(name),
						     json_object_get(entry));
		}
		json_object_put(list);
	}
	return entries;
}

GHashTable *perf_tables_read(unsigned int zen)
{
	return read_by("EventName", zen);
}

GHashTable *perf_tables_read_metrics(unsigned int zen)
{
	return read_by("MetricName", zen);
}

uint64_t perf_tables_number(struct json_object *entry, const char *key)
{
	return strtoull(json_object_get_string(json_object_object_get(entry, key)) ?: "0", NULL, 0);
}
