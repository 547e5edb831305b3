/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ZIBS_RENDER_FINDINGS_H
#define ZIBS_RENDER_FINDINGS_H

#include "analysis/findings.h"
#include "render/cell.h"

void findings_print_text(const struct findings *findings);
/* Adds `findings`, which is null if the recording cannot bear any, and `findings_note`. */
void json_put_findings(struct json_object *document, const struct findings *findings);

#endif
