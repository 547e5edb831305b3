// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts that the model can be, chosen with -cpu EPYC,zen=NAME. */
#include "zen.h"
#include "qapi/error.h"

/* qemu-args reads the names from these lines. */
static const struct zen_profile profiles[] = {
	{ "zen1", 0x17, 0x01, 2, 0x8000001f, 0x003ff, ZEN_IBS_SHOWN },
	{ "zen1-hidden", 0x17, 0x01, 2, 0x8000001f, 0x003ff, ZEN_IBS_HIDDEN },
	{ "zen2", 0x17, 0x31, 0, 0x80000020, 0x003ff, ZEN_IBS_SHOWN },
	{ "zen3", 0x19, 0x01, 1, 0x80000023, 0x003ff, ZEN_IBS_SHOWN },
	{ "zen3-client", 0x19, 0x21, 0, 0x80000023, 0x003ff, ZEN_IBS_SHOWN },
	{ "zen3-nofetch", 0x19, 0x44, 1, 0x80000023, 0x003fd, ZEN_IBS_SHOWN },
	{ "zen4", 0x19, 0x11, 1, 0x80000028, 0x00bff, ZEN_IBS_SHOWN },
	{ "zen5", 0x1a, 0x02, 1, 0x80000028, 0x81bff, ZEN_IBS_SHOWN },
	{ "zen6", 0x1a, 0x50, 0, 0x80000028, 0x9fbff, ZEN_IBS_SHOWN },
	{ "guest", 0x19, 0x11, 1, 0x80000022, 0, ZEN_IBS_ABSENT },
};

const struct zen_profile *zen_profile;

/* Errata that spoil data are on where the part has them. Those that lose or invent NMIs are not. */
static void enable_errata(const struct zen_profile *profile)
{
	bool milan = profile->family == 0x19 && profile->model <= 0x0f;

	zen_switches[ZEN_SWITCH_erratum1197] = milan;
	zen_switches[ZEN_SWITCH_erratum1238] = milan;
	zen_switches[ZEN_SWITCH_erratum1293] = milan;
	zen_switches[ZEN_SWITCH_erratum1347] = milan;
	zen_switches[ZEN_SWITCH_erratum1606] = profile->family == 0x1a && profile->model <= 0x0f;
}

static void become(Object *object, const struct zen_profile *profile)
{
	g_autofree char *brand = g_strdup_printf("Emulated AMD %s (zibs model)", profile->name);
	bool guest = profile->offer == ZEN_IBS_ABSENT;
	struct zen_cpu *cpu = g_new0(struct zen_cpu, 1);

	object_property_set_int(object, "family", profile->family, &error_abort);
	object_property_set_int(object, "model", profile->model, &error_abort);
	object_property_set_int(object, "stepping", profile->stepping, &error_abort);
	object_property_set_uint(object, "xlevel", profile->last_leaf, &error_abort);
	object_property_set_str(object, "model-id", brand, &error_abort);
	object_property_set_bool(object, "hypervisor", guest, &error_abort);
	object_property_set_bool(object, "tcg-cpuid", guest, &error_abort);

	cpu->x86 = X86_CPU(object);
	cpu->x86->zen = cpu;
	if (!zen_profile)
		enable_errata(profile);
	zen_profile = profile;
}

static void set_profile(Object *object, const char *name, Error **error)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		if (!strcmp(name, profiles[i].name)) {
			become(object, &profiles[i]);
			return;
		}
	}
	error_setg(error, "no profile is called '%s'; qemu-args lists them", name);
}

void zen_add_properties(ObjectClass *class)
{
	object_class_property_add_str(class, "zen", NULL, set_profile);
	zen_control_add_properties(class);
}

/* Power-on, INIT and the wake from S3 all come here. */
void zen_reset(X86CPU *x86)
{
	struct zen_cpu *cpu = x86->zen;

	if (!cpu)
		return;
	if (!cpu->random) {
		zen_random_seed(cpu);
		zen_fabric_place(cpu);
		zen_cache_describe(&x86->env.cache_info_amd);
		zen_power_start(cpu);
	}
	cpu->block = NULL;
	memset(cpu->msrs, 0, sizeof(cpu->msrs));
	zen_unit_reset(cpu, ZEN_OP);
	zen_unit_reset(cpu, ZEN_FETCH);
	zen_pmu_reset(cpu);
	zen_apic_reset(cpu);
	/* The first CPU gets no INIT, so this is power-on or S3. */
	if (!CPU(x86)->cpu_index)
		zen_banks_reset();
}
