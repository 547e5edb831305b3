/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings at the end of a report. */
#ifndef ZIBS_FINDINGS_DOCUMENT_H
#define ZIBS_FINDINGS_DOCUMENT_H

#include "output/document.h"
#include "views/findings/findings.h"

/* Programs get `findings`, which is null if the recording cannot bear any, and `findings_note`. */
void findings_document(struct doc *doc, const struct findings *findings, size_t most);

#endif
