/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a subcommand registers itself with main(). */
#ifndef ZIBS_CLI_COMMAND_H
#define ZIBS_CLI_COMMAND_H

struct command {
	const char *name;
	const char *summary; /* NULL hides it */
	/* argv[0] is "zibs NAME", as argp should print it. Return: the exit status. */
	int (*run)(int argc, char **argv);
};

/* The linker gathers these, so a new command needs no entry in a list. */
#define DEFINE_COMMAND(command_name, function, text)                            \
	static const struct command command = { command_name, text, function }; \
	static const struct command *const command_entry                        \
		__attribute__((used, section("zibs_commands"))) = &command

#endif
