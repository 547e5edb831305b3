/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One sample that was made of typed registers. */
#ifndef ZIBS_RENDER_DECODED_H
#define ZIBS_RENDER_DECODED_H

#include <zibs.h>

#include "render/cell.h"

/* Its fields; and on standard error, why some may be wrong or missing. */
void decoded_print(const struct zibs_sample *sample, enum format format);

#endif
