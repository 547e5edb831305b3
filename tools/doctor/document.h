/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts what `zibs doctor` found into a document. */
#ifndef ZIBS_DOCTOR_DOCUMENT_H
#define ZIBS_DOCTOR_DOCUMENT_H

#include "doctor/checks.h"
#include "output/document.h"

void doctor_add_check(struct doc *document, const struct check *check,
		      const struct diagnosis *diagnosis);
/* Whether IBS can be recorded now. */
void doctor_add_conclusion(struct doc *document, bool ready);

#endif
