/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of the elapsed time a recorded command or process spent on a CPU. */
#ifndef ZIBS_REPORT_RUNNING_H
#define ZIBS_REPORT_RUNNING_H

#include "output/document.h"
#include "query/selection.h"

/* Of all its threads, in whole recordings; ZIBS_UNKNOWN for other targets, or if nothing tells. */
uint64_t running_cpu_ns(const struct selection *selection);
/* That as a percentage of the elapsed time, which several threads take over 100; or NAN. */
double running_percent(const struct selection *selection);
/* Such as "4% of the time" or "on 3.8 CPUs", after "ran"; for g_free(). NULL if it is not known. */
char *running_words(const struct selection *selection);
/* If it ran little, a note says so, and how to see what it waited for. */
void running_add_note(struct doc *doc, const struct selection *selection);

#endif
