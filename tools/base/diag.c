// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/diag.h"

char *terminal_safe(const char *text)
{
	g_autofree char *valid = NULL;
	const char *plain = text;
	GString *safe;

	while (g_ascii_isprint(*plain))
		plain++;
	if (!*plain)
		return g_strdup(text);
	valid = g_utf8_make_valid(text, -1);
	safe = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_unichar_isprint(c))
			g_string_append_unichar(safe, c);
		else
			g_string_append_printf(safe, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
	}
	return g_string_free(safe, FALSE);
}

static void print_line(const char *prefix, const char *text)
{
	g_autofree char *safe = terminal_safe(text);

	fprintf(stderr, "%s%s\n", prefix, safe);
}

__printf(3, 0) static void say(const char *prefix, const char *remedy, const char *format,
			       va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	print_line(prefix, text);
	if (remedy && *remedy)
		print_line("      ", remedy);
}

int fail(const char *remedy, const char *cause, ...)
{
	va_list args;

	va_start(args, cause);
	say("zibs: ", remedy, cause, args);
	va_end(args);
	return EXIT_FAILURE;
}

int fail_usage(const char *remedy, const char *cause, ...)
{
	va_list args;

	va_start(args, cause);
	say("zibs: ", remedy, cause, args);
	va_end(args);
	return EXIT_USAGE;
}

int fail_error(const struct zibs_error *err)
{
	return fail(err->remedy, "%s", err->cause);
}

void warning(const char *text, ...)
{
	va_list args;

	va_start(args, text);
	say("zibs: warning: ", NULL, text, args);
	va_end(args);
}

void note(const char *text, ...)
{
	va_list args;

	va_start(args, text);
	say("zibs: ", NULL, text, args);
	va_end(args);
}
