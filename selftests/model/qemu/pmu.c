// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The registers of the core counters. A counter is brought up to date when any of them is accessed,
 * and before it can overflow.
 */
#include "zen.h"

#define LEGACY_CTL_MSR 0xc0010000
#define LEGACY_COUNTERS 4
#define CORE_MSR 0xc0010200
#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CTL 0xc0000301
#define GLOBAL_STATUS_CLEAR 0xc0000302
#define GLOBAL_STATUS_SET 0xc0000303

#define ALL_COUNTERS (BIT(ZEN_CORE_COUNTERS) - 1)
#define EVENT_CYCLES 0x076
#define EVENT_MERGE 0xfff
#define CORE_COUNT_BITS 48
#define MERGED_BITS ZEN_BITS(15, 0)
/* No event comes more often in one of the cycles that IBS counts. */
#define MOST_PER_CYCLE 16

static bool runs(const struct zen_pmu *pmu, unsigned int index)
{
	return (pmu->counters[index].ctl & PMC_ENABLE) && (pmu->global_ctl & BIT(index));
}

static bool is_merged(const struct zen_pmu *pmu, unsigned int index)
{
	uint64_t odd = pmu->counters[index | 1].ctl;

	return index % 2 == 0 && (odd & PMC_ENABLE) && zen_pmu_event_code(odd) == EVENT_MERGE;
}

static uint64_t source_now(const struct zen_cpu *cpu, unsigned int index)
{
	uint64_t ctl = cpu->pmu.counters[index].ctl;
	bool merged = is_merged(&cpu->pmu, index);

	/* The model is a host that runs no guests. */
	if ((ctl & (PMC_GUEST_ONLY | PMC_HOST_ONLY)) == PMC_GUEST_ONLY)
		return 0;
	return (ctl & PMC_USER ? zen_pmu_source(cpu, ZEN_USER, ctl, merged) : 0) +
	       (ctl & PMC_KERNEL ? zen_pmu_source(cpu, ZEN_KERNEL, ctl, merged) : 0);
}

/* In a merged pair the carry goes on into 16 bits of the odd counter. */
static void carry(struct zen_cpu *cpu, unsigned int index)
{
	struct zen_pmu *pmu = &cpu->pmu;
	uint64_t *upper = &pmu->counters[index | 1].count;

	if (is_merged(pmu, index)) {
		*upper = (*upper + 1) & MERGED_BITS;
		if (*upper)
			return;
	}
	pmu->global_status |= BIT(index);
	zen_tallied(cpu, ZEN_BOTH, overflows)++;
	if (pmu->counters[index].ctl & PMC_INTERRUPT)
		zen_apic_counter_interrupt(cpu);
}

static void advance(struct zen_cpu *cpu, unsigned int index)
{
	struct zen_core_counter *counter = &cpu->pmu.counters[index];
	uint64_t source = source_now(cpu, index);

	/* A difference of two rounded totals can step back by one. */
	if ((int64_t)(source - counter->source) <= 0)
		return;
	counter->count += source - counter->source;
	counter->source = source;
	if (counter->count >> CORE_COUNT_BITS) {
		counter->count = extract64(counter->count, 0, CORE_COUNT_BITS);
		carry(cpu, index);
	}
}

static void schedule_check(struct zen_cpu *cpu)
{
	struct zen_pmu *pmu = &cpu->pmu;
	uint64_t nearest = BIT_ULL(CORE_COUNT_BITS);

	for (int i = 0; i < ZEN_CORE_COUNTERS; i++)
		if (runs(pmu, i))
			nearest = MIN(nearest, BIT_ULL(CORE_COUNT_BITS) - pmu->counters[i].count);
	pmu->check_at = zen_tallied(cpu, ZEN_BOTH, cycles) + nearest / MOST_PER_CYCLE;
}

ZEN_RARE void zen_pmu_update(struct zen_cpu *cpu)
{
	for (int i = 0; i < ZEN_CORE_COUNTERS; i++)
		if (runs(&cpu->pmu, i))
			advance(cpu, i);
	schedule_check(cpu);
}

/*
 * Simulating takes a guest three times as long, so the NMI watchdog alone does not ask for it. Its
 * period is of seconds; what merely counts starts at half the range.
 */
static bool is_watchdog(const struct zen_core_counter *counter)
{
	uint64_t left = BIT_ULL(CORE_COUNT_BITS) - counter->count;

	return zen_pmu_event_code(counter->ctl) == EVENT_CYCLES && (counter->ctl & PMC_INTERRUPT) &&
	       left > BIT_ULL(30) && left < BIT_ULL(40);
}

/* After a write, which may have changed what any counter counts. */
static void restart_counters(struct zen_cpu *cpu)
{
	struct zen_pmu *pmu = &cpu->pmu;

	pmu->counting = false;
	for (int i = 0; i < ZEN_CORE_COUNTERS; i++) {
		if (runs(pmu, i)) {
			pmu->counters[i].source = source_now(cpu, i);
			pmu->counting |= !is_watchdog(&pmu->counters[i]);
		}
	}
	schedule_check(cpu);
	cpu->busy |= pmu->counting;
	if (pmu->counting)
		zen_core_watch();
}

void zen_pmu_reset(struct zen_cpu *cpu)
{
	cpu->pmu = (struct zen_pmu){ .global_ctl = ALL_COUNTERS };
	cpu->events = cpu->event_tallies[ZEN_KERNEL];
}

static uint64_t count_of(const struct zen_pmu *pmu, unsigned int index)
{
	uint64_t upper = is_merged(pmu, index) ? pmu->counters[index + 1].count : 0;

	return upper << CORE_COUNT_BITS | pmu->counters[index].count;
}

uint64_t zen_pmu_read(struct zen_cpu *cpu, unsigned int index)
{
	zen_core_catch_up(cpu);
	if (runs(&cpu->pmu, index))
		advance(cpu, index);
	return count_of(&cpu->pmu, index);
}

/* Hardware ignores reserved bits, and writes to the status. */
static void write_register(struct zen_pmu *pmu, uint32_t msr, uint64_t value)
{
	unsigned int index = (msr - CORE_MSR) / 2;

	if (msr == GLOBAL_CTL)
		pmu->global_ctl = value & ALL_COUNTERS;
	else if (msr == GLOBAL_STATUS_CLEAR)
		pmu->global_status &= ~value;
	else if (msr == GLOBAL_STATUS_SET)
		pmu->global_status |= value & ALL_COUNTERS;
	else if (msr >= CORE_MSR && msr % 2)
		pmu->counters[index].count = extract64(value, 0, CORE_COUNT_BITS);
	else if (msr >= CORE_MSR)
		pmu->counters[index].ctl = value & PMC_WRITABLE;
}

static uint64_t read_register(const struct zen_pmu *pmu, uint32_t msr)
{
	unsigned int index = (msr - CORE_MSR) / 2;

	if (msr >= CORE_MSR)
		return msr % 2 ? count_of(pmu, index) : pmu->counters[index].ctl;
	return msr == GLOBAL_STATUS ? pmu->global_status : msr == GLOBAL_CTL ? pmu->global_ctl : 0;
}

enum zen_msr_result zen_pmu_msr(struct zen_cpu *cpu, uint32_t msr, uint64_t *value, bool write)
{
	bool global = msr >= GLOBAL_STATUS && msr <= GLOBAL_STATUS_SET;
	uint32_t legacy = msr - LEGACY_CTL_MSR;

	if (legacy < 2 * LEGACY_COUNTERS)
		msr = CORE_MSR + 2 * (legacy % LEGACY_COUNTERS) + legacy / LEGACY_COUNTERS;
	if (!zen_has_banks() || (!global && msr - CORE_MSR >= 2 * ZEN_CORE_COUNTERS))
		return ZEN_MSR_OTHER;
	if (global && zen_generation() < 4)
		return ZEN_MSR_FAULT;
	zen_core_catch_up(cpu);
	zen_pmu_update(cpu);
	if (write) {
		write_register(&cpu->pmu, msr, *value);
		restart_counters(cpu);
	} else {
		*value = read_register(&cpu->pmu, msr);
	}
	return ZEN_MSR_DONE;
}
