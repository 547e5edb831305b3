// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/function_name.h"
#include "output/name_cut.h"
#include "output/terminal.h"

#define DOTS ".."

/* As in a JIT's "py::parse:/usr/lib/json.py", where the start says the most. */
static bool has_lone_colon(const char *name)
{
	for (const char *at = name; (at = strchr(at, ':')); at += 2) {
		if (at[1] != ':')
			return true;
	}
	return false;
}

/* Return: the most parts at the end of @name that fit into @bytes, and at least one. */
static const char *last_parts(const char *name, size_t bytes)
{
	const char *end = name + strlen(name), *next;

	while ((size_t)(end - name) > bytes && (next = function_name_next_part(name)))
		name = next;
	return name;
}

/* The steps of function_name_abridge(), and then one that drops the parameters. For g_free(). */
static char *abridge(const char *name, unsigned int step)
{
	g_autofree char *folded = function_name_abridge(name, MIN(step, FUNCTION_NAME_STEPS - 1));
	g_autofree char *plain = NULL;

	/* The namespaces inside brackets go along with the parameters' types. */
	if (step < FUNCTION_NAME_STEPS - 2)
		return g_steal_pointer(&folded);
	plain = function_name_unqualify(folded);
	return step < FUNCTION_NAME_STEPS ? g_steal_pointer(&plain) :
					    function_name_without_parameters(plain);
}

char *name_cut(const char *text, size_t width)
{
	size_t margin = strspn(text, BRANCHES);
	g_autoptr(GString) line = g_string_new(text);

	for (unsigned int step = 0; step <= FUNCTION_NAME_STEPS && text_width(line->str) > width;
	     step++) {
		g_autofree char *name = abridge(text + margin, step);

		g_string_append(g_string_truncate(line, margin), name);
	}
	if (text_width(line->str) > width && !has_lone_colon(line->str)) {
		const char *name = line->str + margin;
		gssize dropped = last_parts(name, width - MIN(width, margin + strlen(DOTS))) - name;

		if (dropped)
			g_string_insert(g_string_erase(line, (gssize)margin, dropped),
					(gssize)margin, DOTS);
	}
	return text_cut(line->str, width);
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

	for (size_t at = 0; at < G_N_ELEMENTS(keywords) && text_width(text) > width; at++) {
		if (g_str_has_prefix(text, keywords[at]))
			g_string_erase(kept, 0, (gssize)strlen(keywords[at]));
	}
	if (text_width(kept->str) > width) {
		g_autofree char *folded = function_name_abridge(kept->str, FUNCTION_NAME_STEPS - 1);

		g_string_assign(kept, folded);
	}
	if (text_width(kept->str) > width)
		drop_from_last(kept, " in ");
	if (text_width(kept->str) > width)
		drop_from_last(kept, " +");
	return name_cut(kept->str, width);
}

char *line_cut(const char *text, size_t width)
{
	const char *end = text;

	if (text_width(text) <= width || width <= strlen(DOTS))
		return text_cut(text, width);
	while (strlen(DOTS) + text_width(end) > width)
		end = g_utf8_next_char(end);
	return g_strconcat(DOTS, end, NULL);
}
