// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks: a line for each, of the thread's name, the functions and a count. */
#include <inttypes.h>

#include "views/export/export.h"
#include "views/export/flame.h"

/* A second number at the end of a line would make it a differential's. */
static void join_last_number(char *name)
{
	char *blank = strrchr(name, ' ');

	if (blank && !blank[1 + strspn(blank + 1, "0123456789.")])
		*blank = '_';
}

static const char *folded_name(GHashTable *names, const char *name)
{
	char *folded = g_hash_table_lookup(names, name);

	if (!folded) {
		folded = g_strdelimit(g_string_free(export_line_text(name), FALSE), ";", ':');
		join_last_number(folded);
		g_hash_table_insert(names, (void *)name, folded);
	}
	return folded;
}

static int write_folded(const struct export_job *job, FILE *to,
			struct zibs_error *err G_GNUC_UNUSED)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) ends = g_array_new(FALSE, TRUE, sizeof(size_t)); /* by depth */
	g_autoptr(GString) line = g_string_new(NULL);
	struct flame_walk walk = { .node = job->tree->nodes };
	struct weighting weighting = job->weighting;

	for (flame_step(&walk, true); walk.node && !ferror(to); flame_step(&walk, true)) {
		uint64_t count = weighting_take(&weighting, &walk.node->self);

		g_array_set_size(ends, walk.depth + 1);
		g_string_truncate(line, g_array_index(ends, size_t, walk.depth - 1));
		if (walk.depth > 1)
			g_string_append_c(line, ';');
		g_string_append(line, folded_name(names, flame_name(walk.node)));
		g_array_index(ends, size_t, walk.depth) = line->len;
		if (count)
			fprintf(to, "%s %" PRIu64 "\n", line->str, count);
	}
	return 0;
}

DEFINE_EXPORT_FORMAT(.name = "folded", .alias = "collapsed", .default_output = "out.folded",
		     .help = "a line for each stack, for flame graph tools",
		     .flags = EXPORT_ONE_EVENT | EXPORT_WEIGHED | EXPORT_FLAME,
		     .write = write_folded);
