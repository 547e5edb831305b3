/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Describes the performance monitoring unit (PMU) of each kind of CPU: its events, its counters,
 * and the formulas by which it gives the metrics of core_metrics.h. Code that counts asks this
 * description, and never which CPU it is on. So a new core is one more struct zibs_pmu.
 */
#ifndef ZIBS_PMU_H
#define ZIBS_PMU_H

#include "lib/cpu/cpu.h"

/* Bits of zibs_core_event.flags. */
#define ZIBS_CORE_EDGE (1U << 0) /* it counts how often its condition begins */
#define ZIBS_CORE_IN_TRANSACTION (1U << 1)
#define ZIBS_CORE_LISTED (1U << 2) /* a machine has it only if sysfs lists its first perf name */

/* Formulas and scripts hold these names, so each keeps its meaning. */
struct zibs_core_event { /* NOLINT(clang-analyzer-optin.performance.Padding): rows are positional */
	const char *name;
	uint8_t first_generation;
	uint8_t last_generation;
	uint16_t number;
	uint8_t mask;
	uint8_t at_least;	/* if not 0, it counts the cycles that have so many events */
	const char *perf_names; /* with blanks between; NULL if perf has no name for it */
	uint8_t flags;
};

/* What a name stands for in some generations. A table of these ends with a NULL name. */
struct zibs_pmu_row {
	const char *name;
	uint8_t first_generation;
	uint8_t last_generation;
	const char *text;
};

/* A row of a small table. Such a table ends with a NULL name, and may itself be NULL. */
struct zibs_named_text {
	const char *name;
	const char *text;
};

#define ZIBS_MODEL_RANGES 2

struct zibs_model_range {
	uint8_t first;
	uint8_t last; /* 0 in a range that is not used */
};

/* How AMD's L3, data fabric (DF) and memory controller (UMC) counters differ between CPUs. */
struct zibs_uncore_traits {
	uint64_t l3_select_all; /* the bits of an L3 event that select every thread and slice */
	bool df_wide_masks;	/* unit masks have 12 bits */
	bool df_approximate;
	struct zibs_model_range df_models[ZIBS_MODEL_RANGES]; /* whose DF events are published */
	struct zibs_model_range lpddr_models[ZIBS_MODEL_RANGES];
};

struct zibs_pmu {
	const char *name;   /* as `zibs stat --list` takes it */
	const char *title;  /* for sentences */
	const char *vendor; /* one vendor's cores count alike; NULL if that is not known */
	/* The first description that says yes is taken. The next two are for it to ask. */
	bool (*is_in)(const struct zibs_pmu *pmu, const struct zibs_cpu *cpu);
	uint16_t parts[2];	 /* its model numbers */
	uint8_t before_stepping; /* 0 for any */
	bool has_ibs;
	bool has_constant_tsc; /* even where a hypervisor hides the flag that says so */

	unsigned int generation; /* picks this core's rows of the table below */
	/* Related cores share a table, which ends with a NULL name. NULL if zibs has none. */
	const struct zibs_core_event *events;
	uint64_t (*encode)(const struct zibs_core_event *event); /* as perf's raw config */
	const struct zibs_named_text *flaws; /* events that it miscounts, each with why */
	const struct zibs_named_text
		*formats; /* the terms of cpu/.../, as sysfs gives their bits */

	const char *device; /* a pattern for its name in sysfs, if it has listed events */
	/* The events of the machine's other PMUs, as PMU/TERMS/. May be NULL. */
	const struct zibs_pmu_row *machine_events;

	/* Formulas that take the place of those metrics' usual ones. May be NULL. */
	const struct zibs_pmu_row *formulas;
	unsigned int dispatch_width; /* 0 if it does not count the slots that top-down divides */

	unsigned int counters; /* of each thread; 0 if that is not known */
	unsigned int (*counters_taken)(uint64_t config); /* by a raw event; NULL if always one */
	/* Return: the event that must lead the group of a raw event, or NULL. May itself be NULL.
	 */
	const char *(*leader_of)(uint64_t config);

	struct zibs_uncore_traits uncore;
};

/* The last is zibs_other_pmu; NULL past that. */
const struct zibs_pmu *zibs_pmu_at(size_t index);
/* Never NULL: a CPU that zibs does not know has zibs_other_pmu, with perf's generic events. */
const struct zibs_pmu *zibs_pmu_of(const struct zibs_cpu *cpu);
/* In any case. NULL if there is none. */
const struct zibs_pmu *zibs_pmu_named(const char *name);

/* By zibs's name or one of perf's. NULL if this PMU lacks it; the second looks in every table. */
const struct zibs_core_event *zibs_pmu_event(const struct zibs_pmu *pmu, const char *name);
const struct zibs_core_event *zibs_any_pmu_event(const char *name);
/* Why an event that the hardware has is left out of its table; otherwise NULL. */
const char *zibs_pmu_flaw(const struct zibs_pmu *pmu, const char *name);
/* These two return NULL if no row has @name. The first takes the first row of @pmu's generation. */
const char *zibs_pmu_row_find(const struct zibs_pmu *pmu, const struct zibs_pmu_row *table,
			      const char *name);
const char *zibs_named_text_find(const struct zibs_named_text *table, const char *name);

/* Each file of descriptions ends its array with a NULL name, and is listed in pmu.c. */
extern const struct zibs_pmu zibs_zen_pmus[];
extern const struct zibs_pmu zibs_intel_pmus[];
extern const struct zibs_pmu zibs_arm_pmus[];
extern const struct zibs_pmu zibs_other_pmu;
/* For those files: whether @id has one of the PMU's parts, in such a stepping. */
bool zibs_pmu_has_part(const struct zibs_pmu *pmu, const struct zibs_cpuid *id);

/* 4 for Zen 4, and 0 for what is no Zen. Recordings and saved results name a PMU so. */
unsigned int zibs_pmu_zen(const struct zibs_pmu *pmu);

#endif
