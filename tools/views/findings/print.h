/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as text and JSON. */
#ifndef ZIBS_FINDINGS_PRINT_H
#define ZIBS_FINDINGS_PRINT_H

#include "output/cell.h"
#include "views/findings/findings.h"

void findings_print_text(const struct findings *findings);
/* Adds `findings`, which is null if the recording cannot bear any, and `findings_note`. */
void json_put_findings(struct json_object *document, const struct findings *findings);

#endif
