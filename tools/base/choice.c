// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdlib.h>

#include "base/choice.h"
#include "base/diag.h"

size_t parse_choice_or_exit(const char *text, const char *what, const char *const *words,
			    size_t count)
{
	g_autoptr(GString) remedy = g_string_new("choose");

	for (size_t i = 0; i < count; i++) {
		if (!g_ascii_strcasecmp(text, words[i]))
			return i;
		if (i)
			g_string_append(remedy, i + 1 < count ? "," : " or");
		g_string_append_printf(remedy, " %s", words[i]);
	}
	exit(fail_usage(remedy->str, "'%s' is not %s", text, what));
}
