// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"

#define QUANTITY_MAX 9e18L

struct suffix {
	const char *name;
	long double factor;
};

struct units {
	const struct suffix *suffixes;
	long double bare_factor;
	long double whole_up_to; /* nobody means a fraction of a unit this small */
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/*
 * 1,500 and 1.500 are each fifteen hundred in some countries, and one and a half in others. So a
 * comma is taken only for a unit that comes whole, and a point only for one that does not.
 */
static bool is_ambiguous(const char *text, bool whole_unit)
{
	return matches(whole_unit ? "^[1-9]\\d{0,2}\\.\\d{3}(?![\\deE])" :
				    "^[1-9]\\d{0,2},\\d{3}(?![,.]\\d)",
		       text);
}

/* Only between groups of three digits: 1,5 may be a decimal comma, and is refused. */
static char *without_separators(const char *text)
{
	GString *plain = g_string_new(text);

	if (matches("^[1-9]\\d{0,2}([,_]\\d{3})+(?!\\d)[^,_]*$", text)) {
		g_string_replace(plain, ",", "", 0);
		g_string_replace(plain, "_", "", 0);
	}
	return g_string_free(plain, FALSE);
}

static bool parse(const char *typed, struct units units, long double *value)
{
	g_autofree char *text = g_strstrip(g_strdup(typed));
	g_autofree char *plain = without_separators(text);
	long double factor = units.bare_factor;
	char *end;

	if (!g_ascii_isdigit(plain[plain[0] == '.']))
		return false;
	*value = strtold(plain, &end);
	end += strspn(end, " ");
	if (*end) {
		while (units.suffixes->name && g_ascii_strcasecmp(end, units.suffixes->name))
			units.suffixes++;
		factor = units.suffixes->factor;
	}
	*value *= factor;
	return factor > 0 && *value <= QUANTITY_MAX &&
	       !is_ambiguous(text, factor <= units.whole_up_to);
}

static bool parse_rounded(const char *text, struct units units, uint64_t *result)
{
	long double value;

	if (!parse(text, units, &value))
		return false;
	*result = (uint64_t)roundl(value);
	return true;
}

const char *quantity_remedy(const char *text, const char *usual)
{
	if (!matches("\\d,\\d|^\\s*[1-9]\\d{0,2}\\.\\d{3}(?!\\d)", text))
		return usual;
	return "a comma or point may mark thousands or a fraction: write 1500 for the one, and 1.5 for the other";
}

bool quantity_parse_count(const char *text, uint64_t *count)
{
	static const struct suffix suffixes[] = { { "k", 1e3 }, { "m", 1e6 }, { "g", 1e9 }, { 0 } };
	long double value;

	if (!parse(text, (struct units){ suffixes, 1, 1 }, &value) ||
	    fabsl(value - roundl(value)) > 1e-6L)
		return false;
	*count = (uint64_t)roundl(value);
	return true;
}

bool quantity_parse_bytes(const char *text, uint64_t bare_bytes, uint64_t *bytes)
{
	static const struct suffix suffixes[] = {
		{ "b", 1 },	   { "k", 0x1p10 }, { "kb", 0x1p10 },
		{ "kib", 0x1p10 }, { "m", 0x1p20 }, { "mb", 0x1p20 },
		{ "mib", 0x1p20 }, { "g", 0x1p30 }, { "gb", 0x1p30 },
		{ "gib", 0x1p30 }, { "t", 0x1p40 }, { "tb", 0x1p40 },
		{ "tib", 0x1p40 }, { 0 },
	};

	return parse_rounded(text, (struct units){ suffixes, bare_bytes, MAX(bare_bytes, 1024) },
			     bytes);
}

bool quantity_parse_time(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	static const struct suffix suffixes[] = {
		{ "ns", 1 },	{ "us", 1e3 }, { "µs", 1e3 },	{ "ms", 1e6 },	 { "s", 1e9 },
		{ "sec", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 }, { 0 },
	};

	return parse_rounded(text, (struct units){ suffixes, bare_ns, 1e6 }, ns);
}

bool quantity_parse_bandwidth(const char *text, uint64_t *bytes_per_second)
{
	static const struct suffix suffixes[] = {
		{ "mb/s", 1e6 },     { "g", 1e9 },     { "gb", 1e9 }, { "gb/s", 1e9 },
		{ "gib/s", 0x1p30 }, { "tb/s", 1e12 }, { 0 },
	};

	return parse_rounded(text, (struct units){ suffixes, 1e9, 1e6 }, bytes_per_second);
}

bool quantity_parse_percent(const char *text, double *percent)
{
	static const struct suffix suffixes[] = { { "%", 1 }, { 0 } };
	long double value;

	if (!parse(text, (struct units){ suffixes, 1, 0 }, &value))
		return false;
	*percent = (double)value;
	return true;
}
