// SPDX-License-Identifier: GPL-2.0-or-later
/* Spells places and figures for people. */
#include <math.h>

#include "base/diag.h"
#include "counters/stat/document.h"

char *stat_place_words(const struct stat_place *place)
{
	g_autofree char *name = terminal_safe(place->name ?: "");

	switch (place->scope) {
	case STAT_SCOPE_SOCKET:
		return g_strdup_printf("%d", place->socket);
	case STAT_SCOPE_CORE:
		return g_strdup_printf("%d/%d", place->socket, place->core);
	case STAT_SCOPE_TOTAL:
		return g_strdup("all");
	default:
		return place->tid < 0 ? g_steal_pointer(&name) :
					g_strdup_printf("%d %s", place->tid, name);
	}
}

static char *with_commas(double value)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%.0f", value);
	for (gssize at = (gssize)text->len - 3; at > (value < 0); at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, FALSE);
}

/* Three or four digits that matter, and nothing small passes for none. */
char *stat_number_words(double value, const char *unit, bool whole)
{
	double size = fabs(value);

	if (size >= 1e18 || (size && size < 1e-6))
		return g_strdup_printf("%.3g", value);
	if (size >= 1000 || !size || (whole && (size >= 100 || value == floor(value))))
		return with_commas(value);
	if (!strcmp(unit, "s"))
		return g_strdup_printf("%.*f", size < 0.1 ? 6 : 3, value);
	if (size < 0.1)
		return g_strdup_printf(
			"%.*f", (int)(!strcmp(unit, "%") ? 0 : 1) - (int)floor(log10(size)), value);
	return g_strdup_printf("%.*f", size >= 100 || !strcmp(unit, "%") ? 1 : 2, value);
}

char *stat_figure_words(const struct stat_figure *figure, const char *unit, bool whole)
{
	g_autofree char *number = stat_number_words(figure->value, unit, whole);

	return g_strconcat(stat_figure_is_estimate(figure) ? "~" : "", number, NULL);
}

char *stat_spread_words(const struct stat_figure *figure)
{
	double stddev = stat_figure_stddev(figure);

	if (isnan(stddev) || !figure->value)
		return g_strdup("");
	return g_strdup_printf("± %.1f%%", 100 * stddev / fabs(figure->value));
}
