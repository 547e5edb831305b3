/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds out from CPUID which L3, DF and UMC counters a CPU has. */
#ifndef ZIBS_UNCORE_H
#define ZIBS_UNCORE_H

#include "lib/count/events.h"
#include "lib/cpu/cpu.h"

/* A leaf that the CPU lacks is zeros. */
struct zibs_uncore_leaves {
	uint32_t nodes_ecx;   /* 0x8000001E */
	uint32_t perfmon_eax; /* 0x80000022 */
	uint32_t perfmon_ebx;
	uint32_t perfmon_ecx;
};

struct zibs_uncore {
	struct zibs_cpu cpu;
	const struct zibs_pmu *pmu;
	unsigned int counters[ZIBS_BANK_KINDS]; /* in each bank of that kind; 0 if there is none */
	unsigned int umcs;			/* active ones, on this node */
	unsigned int all_umc_counters;		/* of this node */
	unsigned int nodes_per_socket;
	bool df_known;	 /* the DF events for DRAM are published for this model */
	bool umc_uneven; /* the counters do not divide among the UMCs */
	bool umc_narrow; /* LPDDR: a UMC is less than 8 bytes wide */
};

void zibs_uncore_init(struct zibs_uncore *uncore, const struct zibs_cpu *cpu,
		      const struct zibs_uncore_leaves *leaves);
int zibs_uncore_init_here(struct zibs_uncore *uncore);
/* Return: 0, or -EOPNOTSUPP with the reason why no kernel could count memory traffic here. */
int zibs_uncore_require(const struct zibs_uncore *uncore, struct zibs_error *err);

/* "l3", "df" or "umc". */
const char *zibs_bank_name(enum zibs_bank_kind kind);

#endif
