/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses what a compiler may learn from: the recordings and events that are a fair draw of what
 * ran, and one build among their binaries. It tells the user what it chose, and how good that is.
 */
#ifndef ZIBS_EXPORT_TRAINING_H
#define ZIBS_EXPORT_TRAINING_H

#include "cli/options.h"
#include "query/counts/counts.h"

struct training {
	GArray *inputs;
	/* One for each input, since a fleet's recordings need not be alike. */
	struct selection *selections;
	struct selection all;		/* only the inputs */
	const struct zibs_event *event; /* all that were used count the same as this one */
	GPtrArray *builds;
	struct counts counts;
};

/*
 * @binary is NULL, a file, a name or the start of a build id. Release @training after a failure
 * too. Return: 0, or the exit status after a message.
 */
int training_init(struct training *training, const struct selection_options *chosen,
		  const char *binary);
void training_release(struct training *training);

#endif
