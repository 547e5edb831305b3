/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What people type from habit, and zibs spells otherwise. */
#ifndef ZIBS_PERF_HABITS_H
#define ZIBS_PERF_HABITS_H

#include <stdbool.h>

/* Return: what to type in place of a command that zibs lacks, or NULL. */
const char *habit_for_command(const char *name);
/* argv[0] is the command's name. Return: 0, or the exit status after a message. */
int refuse_habits(int argc, char **argv);
/* Whether argv[1] is the "report" of `perf mem report`, which means nothing here. */
bool has_idle_verb(int argc, char **argv);

#endif
