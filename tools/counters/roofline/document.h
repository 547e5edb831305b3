/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a document and an SVG chart of a roofline. */
#ifndef ZIBS_ROOFLINE_DOCUMENT_H
#define ZIBS_ROOFLINE_DOCUMENT_H

#include "counters/roofline/roofline.h"

void roofline_document(struct doc *document, const struct roofline *roofline);
/* @svg starts empty. */
void roofline_draw(GString *svg, const struct roofline *roofline);
/* Such as "Roofs of 8 cores, with AVX"; for g_free(). */
char *roofline_title(const struct roofline *roofline);

#endif
