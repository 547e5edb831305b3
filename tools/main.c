// SPDX-License-Identifier: GPL-2.0-or-later
#include <argp.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/nearest.h"
#include "base/rlimit.h"
#include "cli/command.h"
#include "cli/perf_hints.h"

static char help[] = "--help";

static void print_help(FILE *to)
{
	g_autoptr(GPtrArray) commands = commands_sorted();

	fputs("Usage: zibs COMMAND [OPTION...]\n" ZIBS_SUMMARY ".\n\n", to);
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		fprintf(to, "  %-10s %s\n", command->name, command->summary);
	}
	fputs("\nExample: " ZIBS_EXAMPLE "\n"
	      "`zibs COMMAND --help` lists a command's options.\n",
	      to);
}

static int fail_unknown(const char *name)
{
	g_autoptr(GPtrArray) commands = commands_sorted();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *remedy = NULL;

	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		g_ptr_array_add(names, (void *)command->name);
	}
	g_ptr_array_add(names, NULL);
	remedy = suggest_nearest(name, (const char *const *)names->pdata,
				 "`zibs --help` lists the commands");
	return fail_usage(hint_for_command(name) ?: remedy, "'%s' is not a zibs command", name);
}

static int run_command(int argc, char **argv)
{
	const struct command *command = command_find(argv[0]);
	g_autofree char *title = g_strconcat("zibs ", argv[0], NULL);
	int status;

	if (!command)
		return fail_unknown(argv[0]);
	status = refuse_perf_spellings(argc, argv);
	if (status)
		return status;
	if (has_redundant_verb(argc, argv)) {
		argc--;
		argv++;
	}
	argv[0] = title;
	if (argc > 1 && !strcmp(argv[1], "-h"))
		argv[1] = help;
	return command->run(argc, argv);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run_command(2, (char *[]){ argv[2], help, NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "version") || !strcmp(argv[1], "--version")) {
		printf("zibs %s\n", zibs_version());
		return EXIT_SUCCESS;
	}
	return run_command(argc - 1, argv + 1);
}

/*
 * Or the recording could become descriptor 2, and get the messages. A stand-in fails as a closed
 * descriptor does, and a command that zibs runs does not inherit it.
 */
static void hold_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
	}
}

int main(int argc, char **argv)
{
	int status;

	hold_closed_streams();
	report_exhaustion();
	argp_err_exit_status = EXIT_USAGE;
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		return fail("check the space left where it goes", "cannot write the output: %s",
			    strerror(errno));
	return status;
}
