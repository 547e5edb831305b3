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

static void drop_from_last(GString *text, const char *mark)
{
	const char *at = g_strrstr(text->str, mark);

	if (at)
		g_string_truncate(text, at - text->str);
}

char *data_cut(const char *text, size_t width)
{
	static const char *const keywords[] = { "struct ", "class ", "union " };
	g_autoptr(GString) kept = g_string_new(text);
	g_autofree char *folded = NULL;

	for (size_t at = 0; at < G_N_ELEMENTS(keywords) && text_width(text) > width; at++) {
		if (g_str_has_prefix(text, keywords[at]))
			g_string_erase(kept, 0, (gssize)strlen(keywords[at]));
	}
	folded = function_name_abridge(kept->str, FUNCTION_NAME_STEPS - 1);
	if (text_width(kept->str) > width)
		g_string_assign(kept, folded);
	if (text_width(kept->str) > width)
		drop_from_last(kept, " in ");
	if (text_width(kept->str) > width)
		drop_from_last(kept, " +");
	return name_cut(kept->str, width);
}
