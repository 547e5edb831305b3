/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An allocator or a JIT can map the same addresses millions of times. A mapping matters only if a
 * sample or a fork of its process comes before the next one covers it, so a reader drops the rest.
 */
#ifndef ZIBS_CHURN_H
#define ZIBS_CHURN_H

#include "lib/file/loader.h"

/* So many mappings are looked at together. A recording with fewer is read as it is. */
#define ZIBS_CHURN_BATCH (1U << 16)

/*
 * Thins out the timeline's changes from @first on, which must all be mappings. Every block must be
 * known, and every fork be among the first @known_forks changes. Return: 0 or -ENOMEM.
 */
int zibs_churn_drop(struct zibs_reader *reader, size_t first, size_t known_forks);

#endif
