/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a command that measures live prints: -o FILE and --openmetrics FILE, with %h and its kin.
 */
#ifndef ZIBS_DESTINATION_H
#define ZIBS_DESTINATION_H

#include <sys/types.h>

#include "run/output_file.h"

struct destination {
	const char *path;	 /* in place of standard output, or "-" or NULL */
	const char *openmetrics; /* a path, "-" or NULL */

	struct output file; /* of the path */
	bool is_open;
	bool is_committed; /* the first printing has taken the place of an earlier file */
	off_t whole_bytes; /* where the last whole printing ends */
};

bool destination_is_stdout(const struct destination *destination);
bool destination_openmetrics_is_printed(const struct destination *destination);
/* Beside --openmetrics, text is printed only where -o asks for it. */
bool destination_takes_text(const struct destination *destination);

/* The rest return 0, or an exit status after saying why. */

/* Before it is opened: refuses to write over @input, which may be NULL. */
int destination_spare(const struct destination *destination, const char *input);
/* Finds out now what would fail later. */
int destination_open(struct destination *destination);
/* Before each printing. */
int destination_begin(const struct destination *destination);
/* Replaces the file in one step, or prints @text. */
int destination_put_openmetrics(const struct destination *destination, const char *text);
/* After each printing. Until the first has succeeded, an earlier file keeps what it holds. */
int destination_flush(struct destination *destination);
/* Also if it was never opened. */
int destination_close(struct destination *destination);

#endif
