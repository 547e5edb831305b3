/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One sample that was made of typed registers. */
#ifndef ZIBS_DECODE_PRINT_H
#define ZIBS_DECODE_PRINT_H

#include <zibs.h>

#include "output/cell.h"

/* Its fields; and on standard error, why some may be wrong or missing. */
void decoded_print(const struct zibs_sample *sample, enum format format);

#endif
