// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "analysis/function_name.h"
#include "render/name_cut.h"
#include "render/terminal.h"

#define BRANCHES " |`-"

char *name_cut(const char *text, size_t width)
{
	int margin = (int)strspn(text, BRANCHES);
	g_autofree char *line = g_strdup(text), *name = NULL;

	for (unsigned int step = 0; step < FUNCTION_NAME_STEPS && text_width(line) > width;
	     step++) {
		g_free(name);
		g_free(line);
		name = function_name_abridge(text + margin, step);
		line = g_strdup_printf("%.*s%s", margin, text, name);
	}
	for (const char *rest = name;
	     text_width(line) > width && (rest = function_name_next_part(rest));) {
		g_free(line);
		line = g_strdup_printf("%.*s..%s", margin, text, rest);
	}
	return text_cut(line, width);
}
