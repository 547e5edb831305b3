// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/outside.h"

char *outside_data_path(const char *name)
{
	char path[PATH_MAX];

	g_snprintf(path, sizeof(path), "../shared/data/%s", name);
	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		print_message("# skipped: %s, other people's data, is not here\n", path);
		skip();
	}
	return g_strdup(path);
}

char **outside_data_lines(const char *name)
{
	g_autofree char *path = outside_data_path(name);
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return g_strsplit(g_strchomp(text), "\n", 0);
}
