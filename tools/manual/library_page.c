// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A library's man page, made from its header. The header's first comment starts with
 * "libNAME: what it does." Each later comment becomes the text above the declarations that follow.
 */
#include <stdio.h>
#include <string.h>

#include "manual/manual.h"
#include "manual/pattern.h"
#include "manual/roff.h"

#define BOILERPLATE "^#(if|endif|include|undef)|^#define [A-Z_]*_(H|API)( |$)|^extern \"C\"|^}$"
#define SECTION_TITLE "^/\\* ---- (.*) ---- \\*/$"

/* Moves @line on to the comment's last line. Return: its text, interned. */
static const char *take_comment(char ***line)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (;; ++*line) {
		g_string_append_printf(text, "%s\n",
				       replaced(**line, " *\\*/$|^(/\\*| \\*) *", ""));
		if (g_str_has_suffix(**line, "*/") || !(*line)[1])
			return g_intern_string(g_strstrip(text->str));
	}
}

static void print_paragraphs(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		puts(**line ? roff_prose(*line) : ".PP");
}

static void print_head(const char *comment)
{
	const char *name = replaced(comment, ":.*", ""), *package = name + strlen("lib");
	const char *summary = replaced(comment, "^[^:]*: |`|\\.(\\s.*)?$", "");
	g_autofree char *build =
		g_strdup_printf("cc program.c $(pkg-config --cflags --libs %s)", package);

	roff_begin_page(name, 3, replaced(summary, "\n", " "));
	printf(".SH SYNOPSIS\n.EX\n#include <%s.h>\n.PP\n%s\n.EE\n.SH DESCRIPTION\n",
	       roff_literal(package), roff_literal(build));
	print_paragraphs(replaced(comment, "^.*?\\.(\\s+|$)", ""));
}

/* Without the export macro, and without the alignment that suited the header's width. */
static const char *declaration(const char *line)
{
	line = replaced(line, "^([A-Z_]+_API|__attribute__\\(\\(visibility\\S*) ", "");
	line = replaced(line, "^\t\t\\s*", "\t\t");
	return roff_literal(replaced(line, "\\s+/\\*", " /*"));
}

/* Prints the declarations gathered so far under their comment, and starts afresh. */
static void flush_entry(const char **comment, GString *code)
{
	if (code->len) {
		puts(".PP");
		print_paragraphs(*comment);
		printf(".RS 4\n.EX\n%s.EE\n.RE\n", code->str);
	}
	*comment = "";
	g_string_truncate(code, 0);
}

void print_library_page(char **lines)
{
	g_autoptr(GString) code = g_string_new(NULL);
	char **line = lines + 1; /* after the licence */
	const char *comment = "";

	print_head(take_comment(&line));
	while (*++line) {
		if (matches(*line, BOILERPLATE))
			continue;
		if (**line && !g_str_has_prefix(*line, "/*")) {
			g_string_append_printf(code, "%s\n", declaration(*line));
			continue;
		}
		flush_entry(&comment, code);
		if (matches(*line, SECTION_TITLE))
			printf(".SH %s\n", replaced(*line, SECTION_TITLE, "\\U\\1\\E"));
		else if (**line)
			comment = take_comment(&line);
	}
	flush_entry(&comment, code);
	roff_end_page(".BR zibs (1)");
}
