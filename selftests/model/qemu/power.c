// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * RAPL, APERF and MPERF. They follow the guest's clock, as the TSC does, and whether each CPU is
 * halted. Sockets and cores all differ, so that a register read on the wrong CPU gives a wrong sum.
 */
#include "zen.h"
#include "qemu/timer.h"

#define TSC 0x10
#define MPERF 0xe7
#define APERF 0xe8
#define READ_ONLY_COPY 0xc0000000
#define RAPL_UNITS 0xc0010299
#define CORE_ENERGY 0xc001029a
#define PACKAGE_ENERGY 0xc001029b

#define IDLE_CORE_MILLIWATTS 500
#define LINE_NANOJOULES 20

/* Guards every CPU's struct zen_power, and the tallies that settle() makes of it. */
static GMutex power_lock;

static unsigned int core_number(const struct zen_cpu *cpu)
{
	return CPU(cpu->x86)->cpu_index / CPU(cpu->x86)->nr_threads;
}

/* The clock, against the TSC's. */
unsigned int zen_clock_percent(const struct zen_cpu *cpu)
{
	return 130 - 10 * (core_number(cpu) % 3);
}

/* On top of the idle power, for each thread that is awake. */
static unsigned int awake_milliwatts(const struct zen_cpu *cpu)
{
	return 8000 + 1000 * (core_number(cpu) % 4);
}

/* Of the package, without its cores. */
static unsigned int uncore_milliwatts(const struct zen_cpu *cpu)
{
	return 30000 + 7000 * cpu->socket;
}

static void account(struct zen_cpu *cpu)
{
	uint64_t ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), ticks = cpu_get_tsc(&cpu->x86->env);
	struct zen_power *power = &cpu->power;

	if (!power->halted) {
		power->awake_ns += ns - power->ns;
		zen_tallied(cpu, ZEN_BOTH, mperf) += ticks - power->ticks;
	}
	power->ns = ns;
	power->ticks = ticks;
	zen_tallied(cpu, ZEN_BOTH, aperf) =
		muldiv64(zen_tallied(cpu, ZEN_BOTH, mperf), zen_clock_percent(cpu), 100);
}

void zen_power_set_halted(struct zen_cpu *cpu, bool halted)
{
	zen_clock_set_halted(cpu, halted);
	g_mutex_lock(&power_lock);
	account(cpu);
	cpu->power.halted = halted;
	g_mutex_unlock(&power_lock);
}

void zen_halt(CPUX86State *env)
{
	if (env_archcpu(env)->zen)
		zen_power_set_halted(env_archcpu(env)->zen, true);
}

static uint64_t microjoules(uint64_t ns, unsigned int milliwatts)
{
	return muldiv64(ns, milliwatts, 1000000);
}

/* The first CPU of a core, or of a package, keeps the tally for it. */
static struct zen_cpu *keeper(const struct zen_cpu *cpu, enum zen_tally tally)
{
	const CPUState *state = CPU(cpu->x86);
	unsigned int cpus = state->nr_threads;

	if (tally == ZEN_TALLY_package_microjoules)
		cpus *= state->nr_cores * cpu->x86->env.nr_dies;
	return X86_CPU(qemu_get_cpu(QEMU_ALIGN_DOWN(state->cpu_index, cpus)))->zen;
}

/* Adds what the thread has used since the last time to its core and its package. */
static void settle(struct zen_cpu *cpu)
{
	struct zen_cpu *core = keeper(cpu, ZEN_TALLY_core_microjoules);
	struct zen_cpu *package = keeper(cpu, ZEN_TALLY_package_microjoules);
	uint64_t lines = qatomic_read(&zen_tallied(cpu, ZEN_BOTH, dram_reads)) +
			 qatomic_read(&zen_tallied(cpu, ZEN_BOTH, dram_writes));
	struct zen_power *power = &cpu->power;
	uint64_t in_core, in_package;

	account(cpu);
	in_core = microjoules(power->awake_ns, awake_milliwatts(cpu)) +
		  microjoules(power->ns, cpu == core ? IDLE_CORE_MILLIWATTS : 0);
	in_package = in_core + lines * LINE_NANOJOULES / 1000 +
		     microjoules(power->ns, cpu == package ? uncore_milliwatts(cpu) : 0);
	zen_tallied(core, ZEN_BOTH, core_microjoules) += in_core - power->in_core;
	zen_tallied(package, ZEN_BOTH, package_microjoules) += in_package - power->in_package;
	power->in_core = in_core;
	power->in_package = in_package;
}

void zen_power_update(void)
{
	CPUState *state;

	g_mutex_lock(&power_lock);
	CPU_FOREACH(state)
	settle(X86_CPU(state)->zen);
	g_mutex_unlock(&power_lock);
}

static uint64_t energy_units(const struct zen_cpu *cpu, enum zen_tally tally)
{
	return muldiv64(qatomic_read(&keeper(cpu, tally)->tallies[ZEN_BOTH][tally]),
			1U << zen_switch(energy_unit), 1000000);
}

/* What the energy counters read at power-on, and whenever `energy_to_wrap` is set. */
static uint32_t first_reading(void)
{
	uint64_t left = muldiv64(zen_switch(energy_to_wrap), 1U << zen_switch(energy_unit), 1000);

	/* Linux hides a domain whose counter reads zero. */
	return left ? -left : 0x1000;
}

/* A CPU sleeps until its first interrupt, as far as power goes. */
void zen_power_start(struct zen_cpu *cpu)
{
	cpu->power.halted = true;
	cpu->power.core_offset = cpu->power.package_offset = first_reading();
}

void zen_power_approach_wrap(void)
{
	uint32_t start = first_reading();
	CPUState *state;

	zen_power_update();
	CPU_FOREACH(state)
	{
		struct zen_cpu *cpu = X86_CPU(state)->zen;

		qatomic_set(&cpu->power.core_offset,
			    start - energy_units(cpu, ZEN_TALLY_core_microjoules));
		qatomic_set(&cpu->power.package_offset,
			    start - energy_units(cpu, ZEN_TALLY_package_microjoules));
	}
}

static uint64_t read_energy(const struct zen_cpu *cpu, bool package)
{
	enum zen_tally tally = package ? ZEN_TALLY_package_microjoules : ZEN_TALLY_core_microjoules;
	const struct zen_power *power = &keeper(cpu, tally)->power;
	uint64_t value;

	zen_power_update();
	value = energy_units(cpu, tally) + (package ? qatomic_read(&power->package_offset) :
						      qatomic_read(&power->core_offset));
	return zen_generation() >= 4 ? value : (uint32_t)value;
}

/* Linux never writes APERF or MPERF, and neither should anyone else: here that faults. */
enum zen_msr_result zen_power_msr(struct zen_cpu *cpu, uint32_t msr, uint64_t *value, bool write)
{
	uint32_t clock = msr >= READ_ONLY_COPY ? msr - READ_ONLY_COPY : msr;

	/* QEMU would answer 0. */
	if (msr == TSC && !write) {
		*value = cpu_get_tsc(&cpu->x86->env) + cpu->x86->env.tsc_offset;
		return ZEN_MSR_DONE;
	}
	if (clock != MPERF && clock != APERF && (msr < RAPL_UNITS || msr > PACKAGE_ENERGY))
		return ZEN_MSR_OTHER;
	if (write || !zen_has_banks())
		return ZEN_MSR_FAULT;
	if (msr == RAPL_UNITS) {
		*value = 0xa0000 | zen_switch(energy_unit) << 8 | (zen_generation() >= 4 ? 0 : 3);
	} else if (msr > RAPL_UNITS) {
		*value = read_energy(cpu, msr == PACKAGE_ENERGY);
	} else {
		zen_power_set_halted(cpu, false);
		*value = qatomic_read(&cpu->tallies[ZEN_BOTH][clock == MPERF ? ZEN_TALLY_mperf :
									       ZEN_TALLY_aperf]);
	}
	return ZEN_MSR_DONE;
}
