// SPDX-License-Identifier: GPL-2.0-or-later
/* The model's side of control.h: tallies, and switches set at boot or by the guest. */
#include "zen.h"
#include "qapi/error.h"
#include "qapi/visitor.h"

#define SWITCH_INITIAL(name, initial, maximum) initial,
uint32_t zen_switches[] = { ZEN_SWITCHES(SWITCH_INITIAL) };

#define SWITCH_ROW(name, initial, maximum) { "zen-" #name, maximum },
static const struct {
	const char *property;
	uint32_t maximum;
} switch_table[] = { ZEN_SWITCHES(SWITCH_ROW) };

static bool set_switch(uint32_t which, uint32_t value)
{
	if (which >= ZEN_SWITCH_COUNT || value > switch_table[which].maximum)
		return false;
	qatomic_set(&zen_switches[which], value);
	return true;
}

static void set_switch_property(Object *object, Visitor *visitor, const char *name, void *which,
				Error **error)
{
	uint32_t value;

	if ((uintptr_t)which == ZEN_SWITCH_clock_mhz)
		error_setg(error, "the guest must calibrate its clocks first: use zenctl in it");
	else if (visit_type_uint32(visitor, name, &value, error) &&
		 !set_switch((uintptr_t)which, value))
		error_setg(error, "the maximum is %u", switch_table[(uintptr_t)which].maximum);
	zen_clock_slow_down(zen_switch(slow_clocks));
}

void zen_control_add_properties(ObjectClass *class)
{
	for (uintptr_t i = 0; i < ZEN_SWITCH_COUNT; i++) {
		g_autofree char *name = g_strdup(switch_table[i].property);

		/* -cpu turns underscores into dashes. */
		object_class_property_add(class, g_strdelimit(name, "_", '-'), "uint32", NULL,
					  set_switch_property, NULL, (void *)i);
	}
}

static void reseed(CPUState *state, run_on_cpu_data unused)
{
	zen_random_seed(X86_CPU(state)->zen);
}

static void reseed_all(void)
{
	CPUState *state;

	CPU_FOREACH(state)
	async_run_on_cpu(state, reseed, RUN_ON_CPU_NULL);
}

static uint64_t since_reset(struct zen_cpu *cpu, unsigned int row, unsigned int tally)
{
	return qatomic_read(&cpu->tallies[row][tally]) - cpu->baseline[row][tally];
}

static bool sum_tally(unsigned int tally, unsigned int unit, int index, uint64_t *sum)
{
	bool found = false;
	CPUState *state;

	if (tally >= ZEN_TALLY_COUNT || unit > ZEN_BOTH)
		return false;
	if (tally >= ZEN_TALLY_aperf)
		zen_power_update();
	CPU_FOREACH(state)
	{
		if (index != ZEN_ALL_CPUS && index != state->cpu_index)
			continue;
		found = true;
		for (unsigned int row = 0; row <= ZEN_BOTH; row++)
			if (row == unit || row == ZEN_BOTH || unit == ZEN_BOTH)
				*sum += since_reset(X86_CPU(state)->zen, row, tally);
	}
	return found;
}

static bool sum_event(unsigned int event, unsigned int wanted, int index, uint64_t *sum)
{
	bool found = false;
	CPUState *state;

	if (event >= ZEN_EVENT_COUNT || wanted > ZEN_MODES)
		return false;
	CPU_FOREACH(state)
	{
		const struct zen_cpu *cpu = X86_CPU(state)->zen;

		if (index != ZEN_ALL_CPUS && index != state->cpu_index)
			continue;
		found = true;
		for (unsigned int mode = 0; mode < ZEN_MODES; mode++)
			if (mode == wanted || wanted == ZEN_MODES)
				*sum += zen_event_total(cpu->event_tallies[mode], event) -
					zen_event_total(cpu->event_baseline[mode], event);
	}
	return found;
}

/* Other CPUs may be adding to their tallies, so remember where they stood instead of clearing. */
static void reset_row(const uint64_t *tallies, uint64_t *baseline)
{
	for (int i = 0; i < ZEN_TALLY_COUNT; i++)
		baseline[i] = qatomic_read(&tallies[i]);

	/* Two tallies tell the present state, and a sample still unread belongs to the new count.
	 */
	baseline[ZEN_TALLY_latched] -= baseline[ZEN_TALLY_unread];
	baseline[ZEN_TALLY_unread] = 0;
	baseline[ZEN_TALLY_armed] = 0;
}

static void reset_tallies(void)
{
	CPUState *state;

	zen_core_watch();
	zen_power_update();
	CPU_FOREACH(state)
	{
		struct zen_cpu *cpu = X86_CPU(state)->zen;

		for (int row = 0; row <= ZEN_BOTH; row++)
			reset_row(cpu->tallies[row], cpu->baseline[row]);
		memcpy(cpu->event_baseline, cpu->event_tallies, sizeof(cpu->event_baseline));
	}
}

bool zen_control_serve(uint32_t request, uint32_t item, uint32_t value, uint64_t *result)
{
	switch (request) {
	case ZEN_REQUEST_TALLY:
		return sum_tally(extract32(item, 0, 8), extract32(item, 8, 8), item >> 16, result);
	case ZEN_REQUEST_EVENT:
		return sum_event(extract32(item, 0, 8), extract32(item, 8, 8), item >> 16, result);
	case ZEN_REQUEST_RESET:
		reset_tallies();
		return true;
	case ZEN_REQUEST_GET:
		if (item >= ZEN_SWITCH_COUNT)
			return false;
		*result = qatomic_read(&zen_switches[item]);
		return true;
	case ZEN_REQUEST_SET:
		if (!set_switch(item, value))
			return false;
		if (item == ZEN_SWITCH_seed)
			reseed_all();
		if (item == ZEN_SWITCH_energy_to_wrap)
			zen_power_approach_wrap();
		if (item == ZEN_SWITCH_clock_mhz)
			zen_clock_set_mhz(value);
		return true;
	case ZEN_REQUEST_LINES:
		return zen_fabric_report(extract32(item, 0, 8), extract32(item, 8, 8), value,
					 result);
	default:
		return false;
	}
}
