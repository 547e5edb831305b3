/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The outcomes of `zibs diff --fail-above`, for recordings and for saved results alike. */
#ifndef ZIBS_DIFF_GATE_H
#define ZIBS_DIFF_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* Of several outcomes, the last in this list counts. */
enum gate_outcome {
	GATE_PASSED,
	GATE_DOUBTFUL, /* a total's estimate is over the limit, but is not shown to be */
	GATE_BLIND,    /* a figure could not be judged */
	GATE_REGRESSED,
};

/* Return: whether the command of the run @name ended well. If not, it has said so. */
bool gate_check_command(const char *name, uint64_t exit_status);
/* Explains a doubt, which @more_runs tells how to settle. Return: the exit status. */
int gate_finish(enum gate_outcome outcome, double percent, const char *more_runs);

#endif
