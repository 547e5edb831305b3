/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs c2c` says about contended cache lines. */
#ifndef ZIBS_C2C_DOCUMENT_H
#define ZIBS_C2C_DOCUMENT_H

#include "output/document.h"
#include "views/c2c/c2c.h"

/* The lines must have been named, and must outlive @doc. */
void c2c_document(struct doc *doc, const struct c2c_profile *c2c);

/* What a reader must know before trusting the result. */
void c2c_add_notes(struct doc *doc, const struct c2c_profile *c2c);
/* How @line is shared, and what to do about it. */
const char *c2c_verdict(const struct contended_line *line, bool filtered);

#endif
