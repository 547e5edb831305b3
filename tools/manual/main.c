// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/diag.h"
#include "manual/manual.h"
#include "manual/option_list.h"
#include "manual/word_lists.h"

#define USAGE "give one of: command NAME, overview TEMPLATE, library HEADER, bash, zsh, names"

static int print_from_file(void (*print)(char **lines), const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;

	if (!g_file_get_contents(path, &text, NULL, &error))
		return fail(NULL, "%s", error->message);
	lines = g_strsplit(g_strchomp(text), "\n", -1);
	if (g_strv_length(lines) < 2)
		return fail(NULL, "%s has nothing after its licence", path);
	print(lines);
	return 0;
}

static int print_page_of(const char *name)
{
	const struct command *command = command_find(name);

	if (!command)
		return fail_usage(USAGE, "'%s' is not a zibs command", name);
	print_command_page(command);
	return 0;
}

static void print_option_names(const struct command *command)
{
	g_autoptr(GArray) options = option_list_new(command->syntax->options);

	for (size_t i = 0; i < options->len; i++) {
		const struct listed_option *option = option_at(options, i);
		const char *need = option->optional ? ", optional argument" : ", required argument";

		for (size_t j = 0; j < option->spellings->len; j++)
			printf("option %s %s%s\n", command->name, option_spelling(option, j),
			       option->argument ? need : "");
	}
}

/* For the ABI check: every command, option and value that a script may rely on. */
static void print_names(void)
{
	g_autoptr(GPtrArray) commands = commands_sorted();

	puts("command zibs");
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		printf("command %s\n", command->name);
		print_option_names(command);
	}
	for (const struct word_list *list = word_lists; list->name; list++) {
		g_autoptr(GPtrArray) words = g_ptr_array_new();

		list->add(words);
		for (size_t i = 0; i < words->len; i++)
			printf("name %s %s\n", list->name, (const char *)words->pdata[i]);
	}
}

static int print(const char *what, const char *argument)
{
	if (argument && !strcmp(what, "command"))
		return print_page_of(argument);
	if (argument && !strcmp(what, "overview"))
		return print_from_file(print_overview_page, argument);
	if (argument && !strcmp(what, "library"))
		return print_from_file(print_library_page, argument);
	if (!strcmp(what, "bash") || !strcmp(what, "zsh"))
		print_completion_tables(!strcmp(what, "zsh"));
	else if (!strcmp(what, "names"))
		print_names();
	else
		return fail_usage(USAGE, "make-manual cannot print '%s'", what);
	return 0;
}

int main(int argc, char **argv)
{
	int status = argc > 1 ? print(argv[1], argv[2]) : print("", NULL);

	if (fflush(stdout) || ferror(stdout))
		return fail("check the space left where it goes", "cannot write the output: %m");
	return status;
}
