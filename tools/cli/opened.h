/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens a command's recordings, and selects the samples that its options ask for. */
#ifndef ZIBS_OPENED_H
#define ZIBS_OPENED_H

#include "cli/options.h"

/* It starts as zeros, and must not move once it is open. */
struct opened {
	struct selection selection;
	struct input one;
	GArray *several;
};

/* For one recording, and for several. Return: 0, or an exit status after a message. */
int opened_init(struct opened *opened, const struct selection_options *chosen);
int opened_init_all(struct opened *opened, const struct selection_options *chosen);
/* Also on zeros, and after a failure. */
void opened_release(struct opened *opened);

#endif
