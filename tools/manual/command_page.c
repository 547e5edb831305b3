// SPDX-License-Identifier: GPL-2.0-or-later
/* The man pages of zibs and of its commands, which say what --help says. */
#include <stdio.h>
#include <string.h>

#include "manual/manual.h"
#include "manual/option_list.h"
#include "manual/roff.h"
#include "query/field_cell.h"

#define EXAMPLE "Example: " /* before a command on the same line */
#define INDENT "  "	    /* before a line that is shown as it is */

static void print_synopsis(const struct command *command)
{
	g_auto(GStrv) forms = g_strsplit(command->syntax->args_doc ?: " ", "\n", -1);

	puts(".SH SYNOPSIS");
	for (char **form = forms; *form; form++)
		printf(".PP\n\\fBzibs %s\\fP [\\fIOPTION\\fP...] %s\n", command->name,
		       roff_literal(g_strstrip(*form)));
}

static void print_option(const struct listed_option *option)
{
	bool is_long = spelling_is_long(option_last_spelling(option));

	puts(".TP");
	for (size_t i = 0; i < option->spellings->len; i++)
		printf("%s\\fB%s\\fP", i ? ", " : "", roff_literal(option_spelling(option, i)));
	if (option->argument && option->optional)
		printf("[%s\\fI%s\\fP]", is_long ? "=" : "", roff_literal(option->argument));
	else if (option->argument)
		printf("%s\\fI%s\\fP", is_long ? "=" : " ", roff_literal(option->argument));
	printf("\n%s\n", roff_prose(option->help));
}

static void print_options(const GArray *options)
{
	const char *heading = NULL;

	puts(".SH OPTIONS");
	for (size_t i = 0; i < options->len; i++) {
		const struct listed_option *option = option_at(options, i);

		if (option->heading && option->heading != heading) {
			g_autofree char *title =
				g_strndup(option->heading, strlen(option->heading) - strlen(":"));

			printf(".SS %s\n", roff_literal(title));
		}
		heading = option->heading;
		print_option(option);
	}
}

/* The page of the command that can list the fields has them too. */
static void print_fields(const GArray *options)
{
	struct field_list all;
	bool lists_them = false;

	for (size_t i = 0; i < options->len; i++)
		lists_them |= !strcmp(option_last_spelling(option_at(options, i)), "--list-fields");
	if (!lists_them)
		return;
	puts(".SH FIELDS");
	field_list_all(&all, true);
	for (size_t i = 0; i < all.count; i++) {
		g_autofree char *description = field_description(all.fields[i]);

		printf(".TP\n.B %s\n%s\n", field_info(all.fields[i])->name,
		       roff_prose(description));
	}
}

static void add_verbatim(GString *section, const char *line)
{
	g_string_append_printf(section, ".EX\n%s\n.EE\n", roff_literal(line));
}

/* Deals the text that --help has after the options to the two sections. */
static void split_notes(const struct syntax *syntax, const char *text, GString *notes,
			GString *examples)
{
	char *filtered = syntax->help_filter ?
				 syntax->help_filter(ARGP_KEY_HELP_POST_DOC, text, NULL) :
				 (char *)text;
	g_auto(GStrv) lines = g_strsplit(filtered ?: "", "\n", -1);
	GString *section = notes;

	if (filtered != text)
		g_free(filtered);
	for (char **line = lines; *line; line++) {
		if (!strcmp(*line, "Example:") || !strcmp(*line, "Examples:")) {
			section = examples;
		} else if (g_str_has_prefix(*line, EXAMPLE)) {
			section = examples;
			add_verbatim(section, *line + strlen(EXAMPLE));
		} else if (g_str_has_prefix(*line, INDENT)) {
			add_verbatim(section, *line + strlen(INDENT));
		} else if (**line) {
			section = notes;
			g_string_append_printf(section, ".PP\n%s\n", roff_prose(*line));
		}
	}
}

void print_command_page(const struct command *command)
{
	g_autofree char *name = g_strconcat("zibs-", command->name, NULL);
	/* In argp's doc, a vertical tab stands for the options. */
	g_auto(GStrv) doc = g_strsplit(command->syntax->doc, "\v", 2);
	g_autoptr(GArray) options = option_list_new(command->syntax->options);
	g_autoptr(GString) notes = g_string_new(NULL), examples = g_string_new(NULL);

	split_notes(command->syntax, doc[1], notes, examples);
	roff_begin_page(name, 1, command->summary);
	print_synopsis(command);
	printf(".SH DESCRIPTION\n%s\n", roff_prose(doc[0]));
	print_options(options);
	if (notes->len)
		printf(".SH NOTES\n%s", notes->str);
	print_fields(options);
	if (examples->len)
		printf(".SH EXAMPLES\n%s", examples->str);
	roff_end_page(".BR zibs (1)");
}

static void print_commands(void)
{
	g_autoptr(GPtrArray) commands = commands_sorted();

	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		printf(".TP\n.BR zibs\\-%s (1)\n%s\n", command->name, roff_prose(command->summary));
	}
}

void print_overview_page(char **lines)
{
	roff_begin_page("zibs", 1, ZIBS_SUMMARY);
	for (char **line = lines; *line; line++) {
		if (!strcmp(*line, "@COMMANDS@"))
			print_commands();
		else if (!g_str_has_prefix(*line, ".\\\""))
			puts(*line);
	}
	printf(".SH EXAMPLES\n.EX\n%s\n.EE\n", roff_literal(ZIBS_EXAMPLE));
	roff_end_page(".BR libzibs (3),\n.BR libzibs\\-region (3),\n.BR perf (1)");
}
