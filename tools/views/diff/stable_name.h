/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Strips from names what changes between builds and runs, so that the rows of two recordings match.
 */
#ifndef ZIBS_DIFF_STABLE_NAME_H
#define ZIBS_DIFF_STABLE_NAME_H

#include "lib/file/reader.h"

struct stable_names;

struct stable_names *stable_names_new(void);
/*
 * Tells of each run that is compared, before any name is asked for. A function without a symbol
 * keeps its address only if all of them ran one build of its binary; else it is "libfoo.so.1+*".
 */
void stable_names_add_run(struct stable_names *names, const struct zibs_summary *summary);
void stable_names_free(struct stable_names *names);
/* @text is a value of a text field. Return: an interned string, so namesakes become one. */
const char *stable_name(struct stable_names *names, int field, const char *text);

#endif
