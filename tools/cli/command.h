/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of zibs: how each registers itself, and the list of them. */
#ifndef ZIBS_COMMAND_H
#define ZIBS_COMMAND_H

#include <glib.h>

#include "base/option_table.h"

/* What `zibs --help` and zibs(1) both say. */
#define ZIBS_SUMMARY "Profile AMD Zen with Instruction Based Sampling"
#define ZIBS_EXAMPLE "zibs record -- xz -k big.tar && zibs report"

struct command {
	const char *name;
	const char *summary;
	const struct syntax *syntax; /* its man page and its completion are made from this */
	/* argv[0] is "zibs NAME", as messages should print it. Return: the exit status. */
	int (*run)(int argc, char **argv);
};

/* The linker gathers these, so a new command needs no entry in a list. */
#define DEFINE_COMMAND(command_name, function, syntax, text)                            \
	static const struct command command = { command_name, text, syntax, function }; \
	static const struct command *const command_entry                                \
		__attribute__((used, section("zibs_commands"))) = &command

/* Return: every struct command, sorted by name; for g_ptr_array_unref(). */
GPtrArray *commands_sorted(void);
/* Return: the command, or NULL. */
const struct command *command_find(const char *name);

#endif
