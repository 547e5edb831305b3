/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Refuses an output file that would overwrite an input, or another output. */
#ifndef ZIBS_CLASH_H
#define ZIBS_CLASH_H

#include <stdbool.h>

/* Whether @path is the file that @input is read from; through standard input, too. */
bool clash_is_input(const char *path, const char *input);

/*
 * These take outputs' names as they were typed, with %h and its kin, and the options that gave
 * them. Any name may be NULL. Return: 0, or an exit status after saying why.
 */
int clash_check_input(const char *pattern, const char *option, const char *input);
int clash_check_outputs(const char *pattern, const char *option, const char *other_pattern,
			const char *other_option);

#endif
