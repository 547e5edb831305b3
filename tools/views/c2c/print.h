/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Contended cache lines as `zibs c2c` prints them. The lines must have been named. */
#ifndef ZIBS_C2C_PRINT_H
#define ZIBS_C2C_PRINT_H

#include "output/table.h"
#include "views/c2c/c2c.h"

void c2c_print_text(const struct c2c_profile *c2c);
void c2c_print_csv(const struct c2c_profile *c2c);
void c2c_print_json(const struct c2c_profile *c2c);

/* The parts that the formats share. */

/* What a reader must know before trusting the result, as sentences; for g_strfreev(). */
char **c2c_notes(const struct c2c_profile *c2c);

/* Null for SHARING_NONE. */
struct cell c2c_sharing_cell(enum sharing sharing);
/* Null where the CPU does not report modified lines. */
struct cell c2c_hitm_cell(const struct c2c_profile *c2c, const struct touch_counts *counts);
struct cell c2c_share_cell(const struct c2c_profile *c2c, const struct touch_counts *counts);
struct cell c2c_latency_cell(const struct touch_counts *counts);
/* Of the line, in the process that made @use. */
struct cell c2c_address_cell(const struct line_use *use);

#endif
