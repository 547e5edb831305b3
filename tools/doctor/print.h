/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs doctor` found. */
#ifndef ZIBS_DOCTOR_PRINT_H
#define ZIBS_DOCTOR_PRINT_H

#include "doctor/checks.h"
#include "output/table.h"

struct table *doctor_table_new(void);
/* Adds a row. Text is printed at once, as some checks take their time. */
void doctor_add(struct table *table, enum format format, const struct check *check,
		const struct diagnosis *diagnosis);
void doctor_print(const struct table *table, enum format format, bool ready);

#endif
