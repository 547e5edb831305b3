/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all man pages share: escaping text for roff, and a page's head and foot. */
#ifndef ZIBS_MANUAL_ROFF_H
#define ZIBS_MANUAL_ROFF_H

/* These return interned strings. */

/* @text verbatim, so that it can be pasted into a shell or a program. */
const char *roff_literal(const char *text);
/* The same, but `code` becomes bold and @parameter italic. */
const char *roff_prose(const char *text);

/* These print to standard output. */
void roff_begin_page(const char *name, int section, const char *summary);
/* @see_also is roff. */
void roff_end_page(const char *see_also);

#endif
