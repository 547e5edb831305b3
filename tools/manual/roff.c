// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdio.h>

#include "manual/roff.h"

static const char *const escapes[128] = {
	['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq", ['`'] = "\\(ga",
	['~'] = "\\(ti", ['^'] = "\\(ha", ['\t'] = "    ",
};

const char *roff_literal(const char *text)
{
	/* A line that starts with a dot would be a request. */
	g_autoptr(GString) roff = g_string_new(*text == '.' ? "\\&" : "");

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < G_N_ELEMENTS(escapes) && escapes[*at])
			g_string_append(roff, escapes[*at]);
		else
			g_string_append_c(roff, (char)*at);
	}
	return g_intern_string(roff->str);
}

const char *roff_prose(const char *text)
{
	/* The pattern's group keeps the separators, so every second piece is markup. */
	g_auto(GStrv) pieces = g_regex_split_simple("(`[^`]+(?=`)|@[a-z_]+)`?", text, 0, 0);
	g_autoptr(GString) roff = g_string_new(NULL);

	for (size_t i = 0; pieces[i]; i++) {
		if (i % 2)
			g_string_append_printf(roff, "\\f%c%s\\fP", *pieces[i] == '@' ? 'I' : 'B',
					       roff_literal(pieces[i] + 1));
		else
			g_string_append(roff, roff_literal(pieces[i]));
	}
	return g_intern_string(roff->str);
}

void roff_begin_page(const char *name, int section, const char *summary)
{
	g_autofree char *title = g_ascii_strup(name, -1);

	printf(".TH %s %d \"\" \"zibs %s\" \"zibs manual\"\n", roff_literal(title), section,
	       ZIBS_VERSION);
	printf(".nr HY 0\n.nh\n.ad l\n.SH NAME\n%s \\- %c%s\n", name, g_ascii_tolower(*summary),
	       roff_literal(summary + 1));
}

void roff_end_page(const char *see_also)
{
	printf(".SH SEE ALSO\n%s\n.PP\n"
	       "The manual, with a tutorial: \\fIREADME.md\\fP and \\fIDocumentation/\\fP, in the source\n"
	       "or in the package's folder under \\fI/usr/share/doc\\fP.\n",
	       see_also);
}
