/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds perf's amd_l3, amd_df and amd_umc_N in sysfs. */
#ifndef ZIBS_UNCORE_SYSFS_H
#define ZIBS_UNCORE_SYSFS_H

#include <linux/zibs.h>

#include "lib/sampler/cpuset.h"
#include "lib/sampler/sysfile.h"

/* @index counts the PMUs of a kind from 0. Return: its type, or -ENOENT past the last. */
int zibs_uncore_pmu_type(enum zibs_bank_kind kind, unsigned int index);
/* One for each of its banks. */
void zibs_uncore_pmu_cpus(enum zibs_bank_kind kind, unsigned int index, struct zibs_cpuset *cpus);
/* Whether amd_df takes the 12-bit unit masks of Zen 4 and later. */
bool zibs_uncore_pmu_has_wide_df_masks(void);

#endif
