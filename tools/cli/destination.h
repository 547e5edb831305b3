/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints the results of a command that measures live: on standard output or into -o FILE, and for
 * Prometheus into --openmetrics FILE. The names of these files may hold %h and the like.
 */
#ifndef ZIBS_DESTINATION_H
#define ZIBS_DESTINATION_H

#include <sys/types.h>

#include "output/note_list.h"
#include "run/output_file.h"

struct destination {
	const struct writer *writer;
	const char *path;	 /* in place of standard output, or "-" or NULL */
	const char *openmetrics; /* a path, "-" or NULL */

	size_t intervals;   /* printed so far */
	struct output file; /* of the path */
	bool is_open;
	bool is_committed; /* the first printing has taken the place of an earlier file */
	off_t whole_bytes; /* where the last whole printing ends */
};

/* One interval, or the whole run. */
struct printing {
	const struct doc *document;
	const GArray *notes;	 /* of struct note: those of the document */
	const char *openmetrics; /* needed only if the destination has such a file */
	bool is_interval;
};

bool destination_openmetrics_is_printed(const struct destination *destination);
/* Whether a program reads standard output, so that a command's own output must stay out of it. */
bool destination_needs_stdout(const struct destination *destination);
/* Beside --openmetrics, text is printed only where -o asks for it. */
bool destination_prints_text(const struct destination *destination);

/* The rest return 0, or an exit status after saying why. */

/* Before it is opened: refuses to write over @input, which may be NULL. */
int destination_spare(const struct destination *destination, const char *input);
/* Finds out now what would fail later. */
int destination_open(struct destination *destination);
/* Makes it standard output. Only what is printed outside a document needs this. */
int destination_begin(const struct destination *destination);
/* Until the first document has been printed, an earlier file keeps what it holds. */
int destination_print(struct destination *destination, const struct doc *document);
/*
 * Programs get the intervals or the whole run, never both, so that adding up rows counts nothing
 * twice. Where a person would not see the notes of the whole run, they become warnings.
 */
int destination_show(struct destination *destination, const struct printing *printing);
/* Also if it was never opened. */
int destination_close(struct destination *destination);

#endif
