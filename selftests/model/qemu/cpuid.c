// SPDX-License-Identifier: GPL-2.0-or-later
/* What the model adds to CPUID. TCG would filter these bits out of QEMU's own feature words. */
#include "zen.h"

#define LEAF_THERMAL 6
#define LEAF_FEATURES 0x80000001
#define LEAF_POWER 0x80000007
#define LEAF_IBS 0x8000001b
#define LEAF_TOPOLOGY 0x8000001e
#define LEAF_PERFMON 0x80000022
#define CORE_DF_AND_L3_COUNTERS (1U << 23 | 1U << 24 | 1U << 28)
#define HAS_APERF_MPERF 1
#define HAS_RAPL (1U << 14)

static uint32_t extended_features(void)
{
	switch (zen_profile->offer) {
	case ZEN_IBS_SHOWN:
		return CPUID_EXT3_TOPOEXT | CPUID_EXT3_EXTAPIC | CPUID_EXT3_IBS;
	case ZEN_IBS_HIDDEN:
		return CPUID_EXT3_TOPOEXT | CPUID_EXT3_EXTAPIC;
	default:
		return CPUID_EXT3_TOPOEXT;
	}
}

void zen_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	const struct zen_cpu *cpu = env_archcpu(env)->zen;
	uint64_t result = 0;

	if (!cpu)
		return;

	switch ((uint32_t)env->regs[R_EAX]) {
	case LEAF_THERMAL:
		*ecx |= zen_has_banks() ? HAS_APERF_MPERF : 0;
		break;
	case LEAF_FEATURES:
		*ecx |= extended_features() | (zen_has_banks() ? CORE_DF_AND_L3_COUNTERS : 0);
		break;
	case LEAF_POWER:
		/* True of TCG too, whose CPUs all read the host's counter. */
		*edx |= CPUID_APM_INVTSC | (zen_has_banks() ? HAS_RAPL : 0);
		break;
	case LEAF_IBS:
		*eax = zen_profile->caps;
		break;
	case LEAF_TOPOLOGY:
		*ecx = (zen_nodes_per_socket(cpu) - 1) << 8 | cpu->node;
		break;
	case LEAF_PERFMON:
		if (zen_has_banks() && zen_generation() >= 4) {
			*eax = 1;
			*ebx = zen_umc_counters(cpu->node) << 16 | zen_df_counters() << 10 |
			       ZEN_CORE_COUNTERS;
			*ecx = zen_channel_mask(cpu->node);
		}
		break;
	case ZEN_LEAF:
		*ecx = !zen_control_serve(env->regs[R_ECX], env->regs[R_EBX], env->regs[R_EDX],
					  &result);
		*ebx = ZEN_LEAF;
		*eax = result;
		*edx = result >> 32;
		break;
	}
}
