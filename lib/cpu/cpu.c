// SPDX-License-Identifier: LGPL-2.1-or-later
/* What follows from CPUID: whether there is IBS, what it can do, and why not. */
#include <string.h>

#include "lib/cpu/cpu.h"
#include "lib/errors.h"
#include "lib/util.h"

#define FIRST_ZEN_FAMILY 0x17
#define BASELINE_CAPS (ZIBS_CAP_VALID | ZIBS_CAP_FETCH | ZIBS_CAP_OP)

static const struct {
	uint32_t cap;
	const char *name;
	const char *remedy;
} features[] = {
	[ZIBS_FEATURE_OP] = { ZIBS_CAP_OP, "IBS Op sampling",
			      "sample with the timer (--source timer)" },
	[ZIBS_FEATURE_FETCH] = { ZIBS_CAP_FETCH, "IBS Fetch sampling",
				 "leave out --fetch, or try it with --force: some Zen 3 parts announce Op sampling alone" },
	[ZIBS_FEATURE_L3_MISS_FILTER] = { ZIBS_CAP_ZEN4, "the L3-miss filter of Zen 4 and later",
					  "record without it, and select by `level` with --where" },
	[ZIBS_FEATURE_LOAD_LATENCY_FILTER] = { ZIBS_CAP_LOAD_LATENCY,
					       "the load latency filter of Zen 5 and later",
					       "record without it, and select by `miss_latency` with --where" },
	[ZIBS_FEATURE_FETCH_LATENCY_FILTER] = { ZIBS_CAP_FETCH_LATENCY,
						"the fetch latency filter of Zen 6 and later",
						"record without it, and select by `fetch_latency` with --where" },
	[ZIBS_FEATURE_PRIVILEGE_FILTER] = { ZIBS_CAP_PRIVILEGE,
					    "the privilege filter of Zen 6 and later",
					    "use --all-user or --all-kernel, which then filter in software" },
	[ZIBS_FEATURE_STREAMING_STORE_FILTER] = { ZIBS_CAP_STREAMING,
						  "the streaming-store filter of Zen 6 and later",
						  "record without it, and select by `store` with --where" },
};

static bool is_amd(const struct zibs_cpuid *id)
{
	return !strcmp(id->vendor, "AuthenticAMD");
}

static uint32_t leaf_caps(const struct zibs_cpuid *id)
{
	if (id->max_extended_leaf < ZIBS_CPUID_IBS_LEAF || !(id->ibs_leaf & ZIBS_CAP_VALID))
		return 0;
	return id->ibs_leaf;
}

static enum zibs_ibs_status status_of(const struct zibs_cpuid *id)
{
	/* Hygon's family 18h is a licensed Zen 1. */
	if (!is_amd(id) && strcmp(id->vendor, "HygonGenuine") != 0)
		return ZIBS_IBS_NOT_AMD;
	if (id->family >= FIRST_ZEN_FAMILY && (id->extended_features & ZIBS_CPUID_IBS))
		return ZIBS_IBS_PRESENT;
	/* Before the family, since a guest may be shown an older one than its host has. */
	if (id->hypervisor)
		return ZIBS_IBS_HIDDEN_BY_HYPERVISOR;
	if (id->family >= FIRST_ZEN_FAMILY && leaf_caps(id))
		return ZIBS_IBS_HIDDEN_BY_FIRMWARE;
	return ZIBS_IBS_ABSENT;
}

void zibs_cpu_init(struct zibs_cpu *cpu, const struct zibs_cpuid *id)
{
	struct zibs_cpu made = { .id = *id }; /* @id may be @cpu's own */

	made.id.vendor[sizeof(made.id.vendor) - 1] = '\0';
	made.id.brand[sizeof(made.id.brand) - 1] = '\0';
	made.zen = is_amd(&made.id) ? zibs_zen_of(id->family, id->model) : 0;
	made.ibs_status = status_of(&made.id);
	if (made.ibs_status == ZIBS_IBS_PRESENT)
		made.ibs_caps = leaf_caps(id) ? leaf_caps(id) : BASELINE_CAPS;
	made.errata = zibs_errata_of(&made);
	*cpu = made;
}

void zibs_cpu_destroy(struct zibs_cpu *cpu)
{
	free(cpu);
}

const char *zibs_cpu_brand(const struct zibs_cpu *cpu)
{
	return cpu->id.brand;
}

bool zibs_cpu_has(const struct zibs_cpu *cpu, enum zibs_feature feature)
{
	return (size_t)feature < ARRAY_SIZE(features) && (cpu->ibs_caps & features[feature].cap);
}

int zibs_cpu_require(const struct zibs_cpu *cpu, enum zibs_feature feature, struct zibs_error *err)
{
	if (zibs_cpu_ibs_status(cpu, err) != ZIBS_IBS_PRESENT)
		return -EOPNOTSUPP;
	if (zibs_cpu_has(cpu, feature))
		return 0;
	return zibs_fail(err, -EOPNOTSUPP, features[feature].remedy,
			 "this CPU (%s, IBS capabilities %#x) lacks %s", cpu->id.brand,
			 cpu->ibs_caps, features[feature].name);
}

enum zibs_ibs_status zibs_cpu_ibs_status(const struct zibs_cpu *cpu, struct zibs_error *err)
{
	static const char *const on_a_zen =
		"record on an AMD Zen, or sample with the timer (--source timer)";

	switch (cpu->ibs_status) {
	case ZIBS_IBS_PRESENT:
		break;
	case ZIBS_IBS_NOT_AMD:
		zibs_fail(err, 0, on_a_zen, "this CPU (%s) has no IBS, which only AMD makes",
			  cpu->id.brand);
		break;
	case ZIBS_IBS_HIDDEN_BY_HYPERVISOR:
		zibs_fail(
			err, 0,
			"record on the host or a bare-metal instance, or sample with the timer (--source timer)",
			"the hypervisor hides IBS from this virtual machine, and no module can help in a guest");
		break;
	case ZIBS_IBS_HIDDEN_BY_FIRMWARE:
		zibs_fail(
			err, 0,
			"turn on \"Enable IBS\" in the BIOS setup (usually under AMD CBS, Zen Common Options), or sample with the timer (--source timer)",
			"this CPU has IBS, but the firmware hides it");
		break;
	case ZIBS_IBS_ABSENT:
		zibs_fail(err, 0, on_a_zen, "this CPU (%s) %s", cpu->id.brand,
			  cpu->id.family < FIRST_ZEN_FAMILY ?
				  "predates Zen, and zibs supports IBS from Zen on" :
				  "announces no IBS");
		break;
	}
	return cpu->ibs_status;
}
