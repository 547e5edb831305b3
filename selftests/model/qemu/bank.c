// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The registers of the L3, DF and UMC counters. CPUs share them, so they change under the lock that
 * guards QEMU's devices. A counter is brought up to date when it is accessed.
 */
#include "zen.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "tcg/helper-tcg.h"

#define L3_MSR 0xc0010230
#define DF_MSR 0xc0010240
#define UMC_MSR 0xc0010800
#define L3_COUNTERS 6
#define MAX_DF_COUNTERS 16
#define MAX_UMC_COUNTERS 128
#define COUNT_MAX ZEN_BITS(47, 0)
#define UMC_SATURATED BIT_ULL(48)

static struct {
	struct zen_counter l3[ZEN_MAX_L3S][L3_COUNTERS];
	struct zen_counter df[ZEN_MAX_NODES][MAX_DF_COUNTERS];
	struct zen_counter umc[ZEN_MAX_NODES][MAX_UMC_COUNTERS];
} counters;

unsigned int zen_counters_enabled;

bool zen_has_banks(void)
{
	return zen_profile->offer != ZEN_IBS_ABSENT;
}

unsigned int zen_df_counters(void)
{
	return zen_generation() >= 4 ? zen_switch(df_counters) : 4;
}

unsigned int zen_umc_counters(unsigned int node)
{
	return zen_generation() >= 4 ? zen_switch(umc_counters) * ctpop32(zen_channel_mask(node)) :
				       0;
}

void zen_banks_reset(void)
{
	memset(&counters, 0, sizeof(counters));
	qatomic_set(&zen_counters_enabled, 0);
}

/* The counter that @cpu reaches under that number, or NULL. */
static struct zen_counter *find_counter(const struct zen_cpu *cpu, enum zen_bank bank,
					unsigned int index)
{
	uint32_t channels = zen_channel_mask(cpu->node);
	struct zen_counter *counter;

	if (!zen_has_banks())
		return NULL;
	if (bank == ZEN_BANK_L3 && index < L3_COUNTERS)
		counter = &counters.l3[cpu->l3][index];
	else if (bank == ZEN_BANK_DF && index < zen_df_counters())
		counter = &counters.df[cpu->node][index];
	else if (bank == ZEN_BANK_UMC && index < zen_umc_counters(cpu->node))
		counter = &counters.umc[cpu->node][index];
	else
		return NULL;
	/* UMC counters are dealt to the active controllers in order. */
	for (unsigned int rank = 0; bank == ZEN_BANK_UMC && rank < index / zen_switch(umc_counters);
	     rank++)
		channels &= channels - 1;
	counter->bank = bank;
	counter->domain = bank == ZEN_BANK_L3 ? cpu->l3 : cpu->node;
	counter->channel = ctz32(channels);
	return counter;
}

static void update_count(struct zen_counter *counter)
{
	uint64_t source = zen_counter_source(counter);

	/* A source made of two totals can seem to step back while another CPU adds to them. */
	if (source <= counter->source)
		return;
	counter->count += source - counter->source;
	counter->source = source;
	if (counter->count > COUNT_MAX)
		counter->count = counter->bank == ZEN_BANK_UMC ? COUNT_MAX | UMC_SATURATED :
								 counter->count & COUNT_MAX;
}

static void set_control(struct zen_counter *counter, uint64_t ctl)
{
	qatomic_sub(&zen_counters_enabled, zen_counter_enabled(counter));
	counter->ctl = ctl;
	counter->source = zen_counter_source(counter);
	if (!zen_counter_enabled(counter))
		return;
	qatomic_inc(&zen_counters_enabled);
	zen_core_watch_all();
}

/* An access crosses the chip, and the CPU waits for it. */
static void wait_for_bank(void)
{
	int64_t until = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + zen_switch(bank_access_us) * 1000;

	while (qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) < until && !zen_clock_is_modelled())
		continue;
}

static uint64_t control_as_read(const struct zen_counter *counter)
{
	unsigned int bit = zen_switch(bank_flipped_bit);

	return bit ? counter->ctl ^ BIT_ULL(bit) : counter->ctl;
}

/* Writes @value, if there is one, to the control or the count. Returns what that then holds. */
static uint64_t access_counter(struct zen_counter *counter, bool control, const uint64_t *value)
{
	uint64_t result;

	if (zen_switch(bank_access_us))
		wait_for_bank();
	qemu_mutex_lock_iothread();
	zen_fabric_run_devices();
	update_count(counter);
	if (value && control)
		set_control(counter, *value);
	else if (value)
		counter->count = *value & COUNT_MAX;
	result = control ? control_as_read(counter) : counter->count;
	qemu_mutex_unlock_iothread();
	return result;
}

static void return_value(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static G_NORETURN void refuse_counter(CPUX86State *env, uintptr_t return_address)
{
	zen_tallied(env_archcpu(env)->zen, ZEN_BOTH, faults)++;
	raise_exception_ra(env, EXCP0D_GPF, return_address);
}

/* Serves the registers of the core counters and of power. Returns whether ECX names one. */
static bool core_msr(CPUX86State *env, const uint64_t *written, uintptr_t return_address)
{
	struct zen_cpu *cpu = env_archcpu(env)->zen;
	uint64_t value = written ? *written : 0;
	enum zen_msr_result result = zen_pmu_msr(cpu, env->regs[R_ECX], &value, written) ?:
					     zen_power_msr(cpu, env->regs[R_ECX], &value, written);

	if (result == ZEN_MSR_FAULT)
		refuse_counter(env, return_address);
	if (result == ZEN_MSR_DONE && !written)
		return_value(env, value);
	return result == ZEN_MSR_DONE;
}

bool zen_bank_msr(CPUX86State *env, const uint64_t *value, uintptr_t return_address)
{
	struct zen_cpu *cpu = env_archcpu(env)->zen;
	uint32_t msr = env->regs[R_ECX];
	struct zen_counter *counter;
	uint64_t result;

	if (cpu && msr >= L3_MSR && msr < DF_MSR)
		counter = find_counter(cpu, ZEN_BANK_L3, (msr - L3_MSR) / 2);
	else if (cpu && msr >= DF_MSR && msr < DF_MSR + 4 * MAX_DF_COUNTERS)
		counter = find_counter(cpu, ZEN_BANK_DF, (msr - DF_MSR) / 2);
	else if (cpu && msr >= UMC_MSR && msr < UMC_MSR + 2 * MAX_UMC_COUNTERS)
		counter = find_counter(cpu, ZEN_BANK_UMC, (msr - UMC_MSR) / 2);
	else
		return cpu && core_msr(env, value, return_address);
	if (!counter)
		refuse_counter(env, return_address);
	result = access_counter(counter, msr % 2 == 0, value);
	if (!value)
		return_value(env, result);
	return true;
}

/* QEMU's helper never returns, so this steps over the instruction by itself. */
void zen_rdpmc(CPUX86State *env, uintptr_t return_address)
{
	struct zen_cpu *cpu = env_archcpu(env)->zen;
	uint32_t index = env->regs[R_ECX];
	struct zen_counter *counter = NULL;

	if (!cpu)
		return;
	if (index >= 16)
		counter = find_counter(cpu, ZEN_BANK_DF, index - 12);
	else if (index >= 10)
		counter = find_counter(cpu, ZEN_BANK_L3, index - 10);
	else if (index >= 6)
		counter = find_counter(cpu, ZEN_BANK_DF, index - 6);
	if (counter)
		return_value(env, access_counter(counter, false, NULL));
	else if (index < ZEN_CORE_COUNTERS && zen_has_banks())
		return_value(env, zen_pmu_read(cpu, index));
	else
		raise_exception_ra(env, EXCP0D_GPF, return_address);
	env->eip += 2;
	cpu_loop_exit(env_cpu(env));
}
