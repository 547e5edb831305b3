/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * make-manual is a program of the build, and is not installed. It is linked with the commands, and
 * so reads their option tables directly. Each of these prints one file to standard output.
 */
#ifndef ZIBS_MANUAL_H
#define ZIBS_MANUAL_H

#include <stdbool.h>

#include "cli/command.h"

/* zibs(1). @lines are those of zibs.1.in. */
void print_overview_page(char **lines);
void print_command_page(const struct command *command);
/* @lines are those of the library's header. */
void print_library_page(char **lines);
/* The tables that complete.bash or complete.zsh looks things up in. */
void print_completion_tables(bool zsh);

#endif
