/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_CPUSET_H
#define ZIBS_CPUSET_H

#include "lib/cpu/cpu.h"
#include "lib/sampler/bitmap.h"

/* Laid out as ZIBS_A_CPUS and sched_getaffinity() want it. */
struct zibs_cpuset {
	uint8_t bits[ZIBS_MAX_CPUS / 8];
};

#define for_each_cpu(cpu, set)                                               \
	for (uint32_t cpu = zibs_cpuset_next(set, 0); (cpu) < ZIBS_MAX_CPUS; \
	     (cpu) = zibs_cpuset_next(set, (cpu) + 1))

/* The first CPU at or after @from, or ZIBS_MAX_CPUS. */
uint32_t zibs_cpuset_next(const struct zibs_cpuset *set, uint32_t from);
uint32_t zibs_cpuset_count(const struct zibs_cpuset *set);
void zibs_cpuset_intersect(struct zibs_cpuset *set, const struct zibs_cpuset *other);
void zibs_cpuset_subtract(struct zibs_cpuset *set, const struct zibs_cpuset *other);

/* From a list such as "0-3,8". Return: 0, -EINVAL, or -ERANGE for too high a number. */
int zibs_cpuset_parse(struct zibs_cpuset *set, const char *list);
/* Return: @text, holding as much of the list as fits. */
const char *zibs_cpuset_format(const struct zibs_cpuset *set, char *text, size_t size);
/* @which is "present", "online" or "isolated". */
void zibs_cpuset_read(struct zibs_cpuset *set, const char *which);

#endif
