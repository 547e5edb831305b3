// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/perfdata/export.h"
#include "support/perf_dump.h"

#define BLANKS " \t\n"

/* A line is "label: hex", then pairs of a name and a value. DataSrc's value is all that is left. */
static void take_line(GHashTable *printed, char *line)
{
	char *rest;
	const char *name = strtok_r(line, ":", &rest);

	g_hash_table_insert(printed, g_strdup(name),
			    g_strconcat("0x", strtok_r(NULL, BLANKS, &rest), NULL));
	while ((name = strtok_r(NULL, BLANKS, &rest)))
		if (strcmp(name, "bytes") != 0)
			g_hash_table_insert(
				printed, g_strdup(name),
				g_strdup(strtok_r(NULL,
						  strcmp(name, "DataSrc") != 0 ? BLANKS : "\n",
						  &rest)));
}

static size_t read_dump(FILE *dump, perf_dump_fn fn, void *arg)
{
	g_autoptr(GHashTable) printed =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	size_t count = 0;
	char line[1024];

	while (fgets(line, sizeof(line), dump)) {
		if (!strncasecmp(line, "ibs", 3) || g_str_has_prefix(line, "ic_ibs")) {
			if (strchr(line, '\t'))
				take_line(printed, line);
		} else if (g_hash_table_size(printed)) {
			fn(printed, count++, arg);
			g_hash_table_remove_all(printed);
		}
	}
	return count;
}

size_t perf_dump(const char *perf, const struct zibs_reader *reader, perf_dump_fn fn, void *arg)
{
	struct zibs_perf_export_opts everything = { .last_ns = UINT64_MAX };
	int fd = memfd_create("perf.data", 0);
	g_autofree char *command = g_strdup_printf(
		"\"$(selftests/vm/fetch %s)\"/bin/perf report -D -f -q --kallsyms /dev/null -i /proc/self/fd/%d",
		perf, fd);
	size_t count;
	FILE *dump;

	assert_int_equal(zibs_perf_export(reader, &everything, fd, NULL), 0);
	dump = popen(command, "re"); /* NOLINT(cert-env33-c): a fixed command */
	assert_non_null(dump);
	count = read_dump(dump, fn, arg);
	assert_int_equal(pclose(dump), 0);
	close(fd);
	return count;
}
