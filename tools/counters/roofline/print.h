/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A roofline as text, CSV, JSON and SVG. */
#ifndef ZIBS_ROOFLINE_PRINT_H
#define ZIBS_ROOFLINE_PRINT_H

#include "counters/roofline/roofline.h"
#include "output/cell.h"

void roofline_print(const struct roofline *roofline, enum format format);
/* A whole document; @svg starts empty. */
void roofline_draw(GString *svg, const struct roofline *roofline);
/* Such as "Roofs of 8 cores, with AVX"; for g_free(). */
char *roofline_title(const struct roofline *roofline);

#endif
