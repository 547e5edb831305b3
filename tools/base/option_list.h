/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command line as a list of options, so that it can be changed and spelt again. */
#ifndef ZIBS_OPTION_LIST_H
#define ZIBS_OPTION_LIST_H

#include "base/option_table.h"

struct given_option {
	const char *name;  /* the long one, however it was typed; NULL for an operand */
	const char *value; /* points into argv; NULL if there is none */
};

/* Return: an array of those. No value is checked or stored, and a row's accepts() gets no field. */
GArray *options_list(const struct syntax *syntax, int argc, char **argv);

#endif
