// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/count/uncore.h"
#include "lib/errors.h"
#include "lib/util.h"

#define FEATURE_DF (1U << 24)
#define FEATURE_L3 (1U << 28)
#define PERFMON_V2 (1U << 0)
#define L3_COUNTERS 6
#define FIRST_DF_COUNTERS 4

const char *zibs_bank_name(enum zibs_bank_kind kind)
{
	static const char *const names[] = { "l3", "df", "umc" };

	return names[kind];
}

static bool model_is_in(const struct zibs_cpu *cpu, const struct zibs_model_range *ranges)
{
	for (size_t i = 0; i < ZIBS_MODEL_RANGES && ranges[i].last; i++) {
		if (cpu->id.model >= ranges[i].first && cpu->id.model <= ranges[i].last)
			return true;
	}
	return false;
}

static void describe_umcs(struct zibs_uncore *uncore, const struct zibs_uncore_leaves *leaves)
{
	unsigned int total = leaves->perfmon_ebx >> 16 & 0xff;

	uncore->umcs = __builtin_popcount(leaves->perfmon_ecx);
	if (!uncore->umcs)
		return;
	uncore->all_umc_counters = total;
	uncore->counters[ZIBS_BANK_UMC] = total / uncore->umcs;
	uncore->umc_uneven = total % uncore->umcs;
	uncore->umc_narrow =
		model_is_in(&uncore->cpu, uncore->pmu->uncore.lpddr_models) && uncore->umcs > 2;
}

void zibs_uncore_init(struct zibs_uncore *uncore, const struct zibs_cpu *cpu,
		      const struct zibs_uncore_leaves *leaves)
{
	bool v2 = leaves->perfmon_eax & PERFMON_V2;

	*uncore = (struct zibs_uncore){ .cpu = *cpu, .pmu = zibs_pmu_of(cpu) };
	if (!cpu->zen)
		return;
	uncore->nodes_per_socket = (leaves->nodes_ecx >> 8 & 7) + 1;
	uncore->df_known = model_is_in(cpu, uncore->pmu->uncore.df_models);
	if (cpu->id.extended_features & FEATURE_L3)
		uncore->counters[ZIBS_BANK_L3] = L3_COUNTERS;
	if (cpu->id.extended_features & FEATURE_DF)
		uncore->counters[ZIBS_BANK_DF] =
			v2 ? leaves->perfmon_ebx >> 10 & 0x3f : FIRST_DF_COUNTERS;
	if (v2)
		describe_umcs(uncore, leaves);
}

int zibs_uncore_init_here(struct zibs_uncore *uncore)
{
	uint32_t perfmon[4];
	uint32_t nodes[4];
	struct zibs_cpu cpu;
	int ret = zibs_cpu_init_here(&cpu);

	zibs_cpuid_leaf(0x8000001e, nodes);
	zibs_cpuid_leaf(0x80000022, perfmon);
	zibs_uncore_init(
		uncore, &cpu,
		&(struct zibs_uncore_leaves){ nodes[2], perfmon[0], perfmon[1], perfmon[2] });
	return ret;
}

int zibs_uncore_require(const struct zibs_uncore *uncore, struct zibs_error *err)
{
	const struct zibs_cpuid *id = &uncore->cpu.id;

	if (strcmp(id->vendor, "AuthenticAMD") != 0)
		return zibs_fail(err, -EOPNOTSUPP,
				 "use its maker's tool; `perf list` shows its own counters",
				 "this CPU (%s) is not AMD's, and has no Zen memory counters",
				 *id->brand ? id->brand : id->vendor);
	if (!uncore->cpu.zen)
		return zibs_fail(err, -EOPNOTSUPP, "if it is a new Zen, update zibs",
				 "zibs does not know the memory counters of family %Xh model %02Xh",
				 id->family, id->model);
	if (uncore->counters[ZIBS_BANK_UMC] || uncore->counters[ZIBS_BANK_DF])
		return 0;
	if (id->hypervisor)
		return zibs_fail(
			err, -EOPNOTSUPP, "measure on the host, or on a bare-metal instance",
			"this is a virtual machine, and its hypervisor hides the DF and UMC counters that see memory traffic");
	return zibs_fail(err, -EOPNOTSUPP, "look for a firmware setting or update that shows them",
			 "this CPU announces no DF or UMC counters, which see memory traffic");
}
