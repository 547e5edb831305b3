/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs `zibs diff` on saved results of `zibs stat`. */
#ifndef ZIBS_DIFF_STAT_H
#define ZIBS_DIFF_STAT_H

#include <glib.h>

#include "output/document.h"
#include "query/input.h"

struct diff_stat_options {
	const struct input_options *input;
	GArray *cuts; /* of size_t: how many files came before each --vs */
	const struct writer *writer;
	const char *names; /* from -M, or NULL */
	const char *svg;   /* or NULL */
	const char *pdf;   /* or NULL */
	double gate;	   /* in percent; NAN for none */
};

bool diff_stat_applies(const struct input_options *input);
/* Return: the exit status. */
int diff_stat_run(const struct diff_stat_options *options);

#endif
