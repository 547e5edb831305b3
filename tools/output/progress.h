/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A progress bar for long scans. */
#ifndef ZIBS_PROGRESS_H
#define ZIBS_PROGRESS_H

#include <stdint.h>

/*
 * Once work has gone on for half a second, draws a bar on standard error, if that is a terminal.
 * It is wiped when @done reaches @total. Call it from one thread.
 */
void progress_show(uint64_t done, uint64_t total);
/* From now on, @take gets those calls, and nothing is drawn. */
void progress_redirect(void (*take)(uint64_t done, uint64_t total));

#endif
