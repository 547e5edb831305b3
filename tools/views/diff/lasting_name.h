/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a name that the next build, or the next run, will have too. */
#ifndef ZIBS_LASTING_NAME_H
#define ZIBS_LASTING_NAME_H

#include "file/reader.h"

struct lasting_names;

struct lasting_names *lasting_names_new(void);
/*
 * Tells of each run that is compared, before any name is asked for. A function without a symbol
 * keeps its address only if all of them ran one build of its binary; else it is "libfoo.so.1+*".
 */
void lasting_names_add_run(struct lasting_names *names, const struct zibs_summary *summary);
void lasting_names_free(struct lasting_names *names);
/* @text is a value of a text field. Return: an interned string, so namesakes become one. */
const char *lasting_name(struct lasting_names *names, int field, const char *text);

#endif
