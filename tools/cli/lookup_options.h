/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say where to find binaries, debug info and sources. */
#ifndef ZIBS_LOOKUP_OPTIONS_H
#define ZIBS_LOOKUP_OPTIONS_H

#include "base/option_table.h"

/* --symfs and --debuginfod fill in a struct input_options. They are a part of samples_options. */
extern const struct option_row binaries_options[];
/* --source-dir and --source-map fill in its struct lookup, for commands that read sources. */
extern const struct option_row sources_options[];

#endif
