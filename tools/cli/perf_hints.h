/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises perf's commands and options that zibs lacks, and says what to type in their place. */
#ifndef ZIBS_CLI_PERF_HINTS_H
#define ZIBS_CLI_PERF_HINTS_H

#include <stdbool.h>

/* Return: what to type in place of a command that zibs lacks, or NULL. */
const char *hint_for_command(const char *name);
/* argv[0] is the command's name. Return: 0, or the exit status after a message. */
int refuse_perf_spellings(int argc, char **argv);
/* Whether argv[1] is the "report" of `perf mem report`, which means nothing here. */
bool has_redundant_verb(int argc, char **argv);

#endif
