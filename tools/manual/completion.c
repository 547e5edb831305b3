// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tables behind shell completion. They give each option's argument one of these kinds: files,
 * directories, cgroups, pids, program, none, one/LIST for a word of a list, or many/LIST for
 * several.
 */
#include <stdio.h>
#include <string.h>

#include "manual/manual.h"
#include "manual/option_list.h"
#include "manual/pattern.h"
#include "manual/word_lists.h"

/* A kind that ends in a slash stands for the choices that the option's help lists. */
static const struct {
	const char *pattern; /* of "COMMAND OPTION=ARGUMENT HELP"; the first match counts */
	const char *kind;
} kinds[] = {
	{ "^\\S+ \\S+=(SOURCE|DRIVER|KIND) |^export --weight=|^\\S+ \\S+ Only this event:",
	  "one/" },
	{ "^\\S+ \\S+=TABLES ", "many/" },
	{ "^stat --event=", "many/counted" },
	{ "^(stat|diff) --metric=", "many/metrics" },
	{ "^(decode --cpu|stat --list|stat --list-events)=", "one/generations" },
	{ "^validate --only=", "many/checks" },
	{ "^\\S+ \\S+=FILE ", "files" },
	{ "^\\S+ \\S+=DIR ", "directories" },
	{ "^\\S+ \\S+=PATH ", "cgroups" },
	{ "^\\S+ \\S+=[PT]ID,", "pids" },
	{ "^\\S+ \\S+=(FIELDS|CONDITION) ", "many/fields" },
	{ "^\\S+ \\S+=FIGURE ", "one/figures" },
	{ "^\\S+ \\S+=EVENT ", "many/sampled" },
	{ "^\\S+ \\S+=FORMAT ", "one/formats" },
};

/* Each is the body of an associative array of the shell. */
struct tables {
	bool zsh;
	GString *summaries;
	GString *operands;
	GString *options;
	GString *lists;
	GString *arguments; /* for bash */
};

static void put(GString *table, const char *key, const char *value)
{
	g_autofree char *quoted_key = g_shell_quote(key), *quoted = g_shell_quote(value);

	g_string_append_printf(table, "\t[%s]=%s\n", quoted_key, quoted);
}

/* The lower-case words that stand in a series, such as "auto (the default), perf or msr". */
static char *choices_in_help(const char *help)
{
	const char *bare = replaced(help, " \\([^)]*\\)|^[^:(]*: |, or a .*", "");
	g_auto(GStrv) words = g_strsplit(replaced(bare, ",? (or|and) ", ", "), " ", -1);
	GString *choices = g_string_new(NULL);

	for (size_t i = 0; words[i]; i++) {
		bool in_series = strchr(words[i], ',') || (i && strchr(words[i - 1], ','));

		if (in_series && matches(words[i], "^[a-z][a-z0-9-]+,?$"))
			g_string_append_printf(choices, " %s", replaced(words[i], ",", ""));
	}
	return g_strstrip(g_string_free(choices, FALSE));
}

/* For g_free(). If the option has choices of its own, they become a list. */
static char *kind_of(struct tables *tables, const char *command, const struct listed_option *option)
{
	const char *name = option_last_spelling(option);
	g_autofree char *list = g_strconcat(command, name, NULL);
	g_autofree char *all =
		g_strdup_printf("%s %s=%s %s", command, name, option->argument, option->help);

	if (strchr(option->argument, '|')) {
		put(tables->lists, list,
		    replaced(replaced(option->argument, "\\[.*", ""), "\\|", " "));
		return g_strconcat("one/", list, NULL);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *choices = NULL;

		if (!matches(all, kinds[i].pattern))
			continue;
		if (!g_str_has_suffix(kinds[i].kind, "/"))
			return g_strdup(kinds[i].kind);
		choices = choices_in_help(option->help);
		put(tables->lists, list, choices);
		return g_strconcat(kinds[i].kind, list, NULL);
	}
	return g_strdup("none");
}

static void add_for_bash(GString *options, GString *arguments, const char *command,
			 const char *spelling, const struct listed_option *option, const char *kind)
{
	g_autofree char *key = g_strconcat(command, " ", spelling, NULL);
	g_autofree char *value =
		g_strconcat(option->optional ? "optional " : "required ", kind, NULL);

	g_string_append_printf(options, " %s", spelling);
	if (option->argument)
		put(arguments, key, value);
}

/* A line in the syntax of zsh's _arguments. */
static void add_for_zsh(GString *options, const char *spelling, const struct listed_option *option,
			const char *kind)
{
	const char *help = replaced(option->help, "[][:\\\\]", "\\\\\\0");
	const char *joint = spelling_is_long(spelling) ? "=" : option->optional ? "" : "+";

	if (!option->argument)
		g_string_append_printf(options, "*%s[%s]\n", spelling, help);
	else if (option->optional)
		g_string_append_printf(options, "*%s%s-[%s]::%s: _zibs_value %s\n", spelling, joint,
				       help, option->argument, kind);
	else
		g_string_append_printf(options, "*%s%s[%s]:%s: _zibs_value %s\n", spelling, joint,
				       help, option->argument, kind);
}

static void add_options(struct tables *tables, const struct command *command)
{
	g_autoptr(GArray) options = option_list_new(command->syntax->options);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < options->len; i++) {
		const struct listed_option *option = option_at(options, i);
		g_autofree char *kind =
			option->argument ? kind_of(tables, command->name, option) : NULL;

		for (size_t j = 0; j < option->spellings->len; j++) {
			if (tables->zsh)
				add_for_zsh(text, option_spelling(option, j), option, kind);
			else
				add_for_bash(text, tables->arguments, command->name,
					     option_spelling(option, j), option, kind);
		}
	}
	/* argp adds these two itself. */
	g_string_append(text, tables->zsh ? "*--help[Give this help list]\n"
					    "*--usage[Give a short usage message]\n" :
					    " --help --usage");
	put(tables->options, command->name, text->str);
}

static const char *kind_of_operands(const char *usage)
{
	if (strstr(usage, "-- COMMAND"))
		return "program";
	return matches(usage, "FILE|OLD") ? "files" : "none";
}

static void add_word_list(GString *lists, const struct word_list *list)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	g_autofree char *line = NULL;

	/* --weight also takes this word, which names no column. */
	if (!strcmp(list->name, "figures"))
		g_ptr_array_add(words, "latency");
	list->add(words);
	g_ptr_array_add(words, NULL);
	line = g_strjoinv(" ", (char **)words->pdata);
	put(lists, list->name, line);
}

/* Takes @table. */
static void print_table(const char *name, GString *table)
{
	if (table->len)
		printf("declare -gA _zibs_%s=(\n%s)\n", name, table->str);
	g_string_free(table, TRUE);
}

void print_completion_tables(bool zsh)
{
	g_autoptr(GPtrArray) commands = commands_sorted();
	struct tables tables = {
		.zsh = zsh,
		.summaries = g_string_new(NULL),
		.operands = g_string_new(NULL),
		.options = g_string_new(NULL),
		.lists = g_string_new(NULL),
		.arguments = g_string_new(NULL),
	};

	for (const struct word_list *list = word_lists; list->name; list++)
		add_word_list(tables.lists, list);
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		put(tables.summaries, command->name, command->summary);
		put(tables.operands, command->name,
		    kind_of_operands(command->syntax->args_doc ?: ""));
		add_options(&tables, command);
	}
	if (zsh)
		puts("#compdef zibs");
	print_table("summaries", tables.summaries);
	print_table("operands", tables.operands);
	print_table("options", tables.options);
	print_table("lists", tables.lists);
	print_table("arguments", tables.arguments);
}
