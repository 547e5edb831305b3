/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols for one recording after another of processes that still run. */
#ifndef ZIBS_LIVE_H
#define ZIBS_LIVE_H

#include "symbols/symbols.h"

/*
 * Has an unused symbolizer look for binaries through the processes that mapped them, and take over
 * those that @earlier has read. @earlier may be NULL; afterwards it can only be destroyed.
 */
void symbolizer_go_live(struct symbolizer *symbolizer, struct symbolizer *earlier);

#endif
