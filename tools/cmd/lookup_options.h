/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups of options that fill in a struct lookup, which starts as zeros. */
#ifndef ZIBS_LOOKUP_OPTIONS_H
#define ZIBS_LOOKUP_OPTIONS_H

#include <argp.h>

/* --debuginfod; it is a part of samples_argp. */
extern const struct argp debuginfod_argp;
/* --source-dir and --source-map, for commands that read source files. */
extern const struct argp sources_argp;

#endif
