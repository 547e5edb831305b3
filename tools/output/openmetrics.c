// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/diag.h"
#include "output/openmetrics.h"

struct openmetrics openmetrics_begin(void)
{
	return (struct openmetrics){ .text = g_string_new(NULL) };
}

void openmetrics_family(struct openmetrics *out, const char *name, const char *help)
{
	out->family = name;
	out->help = help;
}

void openmetrics_label(GString *labels, const char *name, const char *value)
{
	g_autofree char *safe = terminal_safe(value);

	g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
	for (const char *at = safe; *at; at++)
		g_string_append_printf(labels, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	g_string_append_c(labels, '"');
}

void openmetrics_label_number(GString *labels, const char *name, int value)
{
	g_autofree char *text = g_strdup_printf("%d", value);

	openmetrics_label(labels, name, text);
}

void openmetrics_series(struct openmetrics *out, const GString *labels, double value)
{
	if (!isfinite(value))
		return;
	if (out->help)
		g_string_append_printf(out->text, "# HELP zibs_%s %s\n# TYPE zibs_%s gauge\n",
				       out->family, out->help, out->family);
	out->help = NULL;
	g_string_append_printf(out->text, "zibs_%s", out->family);
	if (labels)
		g_string_append_printf(out->text, "{%s}", labels->str);
	g_string_append_printf(out->text, " %.13g\n", value);
}

void openmetrics_single(struct openmetrics *out, const char *name, const char *help, double value)
{
	openmetrics_family(out, name, help);
	openmetrics_series(out, NULL, value);
}

char *openmetrics_end(struct openmetrics *out)
{
	g_string_append(out->text, "# EOF\n");
	return g_string_free(out->text, FALSE);
}
