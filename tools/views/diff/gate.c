// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>

#include "base/diag.h"
#include "views/diff/gate.h"

#define EXIT_REGRESSION 3
#define EXIT_DOUBT 4

/* A command that crashes early looks fast, and makes the other side look slow. */
bool gate_check_command(const char *name, uint64_t exit_status)
{
	if (exit_status)
		fail("mend the command and measure again; if that status is normal, run it as sh -c 'COMMAND || true'",
		     "--fail-above cannot judge: the command of %s ended with status %" PRIu64,
		     name, exit_status);
	return !exit_status;
}

int gate_finish(enum gate_outcome outcome, double percent, const char *more_runs)
{
	switch (outcome) {
	case GATE_PASSED:
		return EXIT_SUCCESS;
	case GATE_DOUBTFUL:
		fail(more_runs, "these runs cannot tell whether the change is within %g%%",
		     percent);
		return EXIT_DOUBT;
	case GATE_REGRESSED:
		return EXIT_REGRESSION;
	default:
		return EXIT_FAILURE;
	}
}
