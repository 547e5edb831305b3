// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/isolation.h>

#include "bank.h"
#include "machine.h"
#include "msr.h"
#include "placeholder.h"
#include "refusal.h"

#define COUNT_MASK GENMASK_ULL(47, 0)
/* A UMC stops at its maximum and sets this bit, where the others wrap. */
#define UMC_SATURATED BIT_ULL(48)
/* Below the value at which perf would clear the placeholder's counter behind our back. */
#define UMC_CLEAR_AT BIT_ULL(46)
/* No event comes near this: a count that seems to is one that somebody wrote. */
#define MAX_EVENTS_PER_NS 16384

static DEFINE_PER_CPU(struct zibs_cpu_banks, cpu_banks);

static u32 l3_domain(u32 apic_id)
{
	u32 eax, unused;

	/* Zen 1 leaves room for eight threads however many there are. */
	if (boot_cpu_data.x86 <= 0x18 && boot_cpu_data.x86_model <= 0x1f)
		return apic_id >> 3;
	cpuid_count(0x8000001d, 3, &eax, &unused, &unused, &unused);
	return apic_id >> get_count_order((eax >> 14 & 0xfff) + 1);
}

static void identify(void *data)
{
	struct zibs_layout_cpuid id = { .family = boot_cpu_data.x86 };
	struct zibs_cpu_banks *banks = data;

	id.features = cpuid_ecx(0x80000001);
	if (boot_cpu_data.extended_cpuid_level >= 0x80000022) {
		id.perfmon_eax = cpuid_eax(0x80000022);
		id.perfmon_ebx = cpuid_ebx(0x80000022);
		id.perfmon_ecx = cpuid_ecx(0x80000022);
	}
	banks->layout = zibs_layout_of(&id);
	/* A hypervisor may pass on the CPUID bits without the registers. */
	for (int kind = 0; kind < ZIBS_BANK_KINDS; kind++) {
		u64 control;

		if (banks->layout.counters[kind] &&
		    rdmsrq_safe(zibs_layout_msr(&banks->layout, kind, 0), &control))
			banks->layout.counters[kind] = 0;
	}
	banks->domains[ZIBS_BANK_L3] = l3_domain(cpuid_eax(0x8000001e));
	banks->domains[ZIBS_BANK_DF] = cpuid_ecx(0x8000001e) & 0xff;
	banks->domains[ZIBS_BANK_UMC] = banks->domains[ZIBS_BANK_DF];
	banks->known = true;
}

void zibs_bank_identify_cpu(unsigned int cpu)
{
	if (boot_cpu_has(X86_FEATURE_TOPOEXT) && !per_cpu(cpu_banks, cpu).known)
		smp_call_function_single(cpu, identify, per_cpu_ptr(&cpu_banks, cpu), true);
}

const struct zibs_cpu_banks *zibs_banks_of(unsigned int cpu)
{
	return per_cpu_ptr(&cpu_banks, cpu);
}

static u32 control_msr(const struct zibs_bank *bank, u32 slot)
{
	return bank->msr + 2 * slot;
}

/* What the slot holds in this turn, or 0. */
static u64 planned_control(const struct zibs_bank *bank, u32 slot)
{
	u32 event = bank->first_event + slot;

	return event < bank->plan->event_count ? bank->plan->controls[event] : 0;
}

static u32 slots_used(const struct zibs_bank *bank)
{
	return min(bank->counters, bank->plan->event_count);
}

static u64 read_control(const struct zibs_bank *bank, u32 slot)
{
	return zibs_msr_read(control_msr(bank, slot));
}

static u64 read_count(const struct zibs_bank *bank, u32 slot)
{
	return zibs_msr_read(control_msr(bank, slot) + 1);
}

static void set_base(struct zibs_bank *bank, u32 slot, u64 count)
{
	if (bank->kind == ZIBS_BANK_UMC && count >= UMC_CLEAR_AT) {
		zibs_msr_write(control_msr(bank, slot) + 1, 0);
		count = 0;
	}
	bank->last_counts[slot] = count;
}

/* A counter that is not enabled is free, whatever else its control word holds. */
static bool in_use(const struct zibs_bank *bank)
{
	for (u32 slot = 0; slot < bank->counters; slot++) {
		u64 control = read_control(bank, slot);
		bool placeholder = bank->placeholder && !slot && control == bank->perf_control;

		if ((control & zibs_layout_enable(bank->kind)) && !placeholder)
			return true;
	}
	return false;
}

/*
 * A control register need not read back exactly as it was written, so another tool's write is told
 * from what it read back at first. One that reads back as 0 ignored the write and counts nothing:
 * it then never matches, and its readings are spoiled.
 */
static void write_control(struct zibs_bank *bank, u32 slot, u64 control)
{
	zibs_msr_write(control_msr(bank, slot), control);
	bank->read_back[slot] = read_control(bank, slot) ?: control;
}

static bool is_ours(const struct zibs_bank *bank, u32 slot)
{
	return read_control(bank, slot) == bank->read_back[slot];
}

/*
 * These registers are slow. Here and in harvest() the time is taken just before the counts are
 * read, so that each count lags it equally at both ends of a turn. Any other order credits a turn
 * with less time than it counted for, and every multiplexed estimate comes out too high.
 */
static void program(struct zibs_bank *bank)
{
	for (u32 slot = 0; slot < slots_used(bank); slot++)
		write_control(bank, slot, planned_control(bank, slot));
	bank->visited_ns = ktime_get_mono_fast_ns();
	for (u32 slot = 0; slot < slots_used(bank); slot++)
		set_base(bank, slot, read_count(bank, slot));
	bank->counting = true;
}

/* A slot that another has written to is theirs now, and is left as it is. */
static void stop(void *data)
{
	struct zibs_bank *bank = data;

	for (u32 slot = 0; bank->counting && slot < slots_used(bank); slot++) {
		if (is_ours(bank, slot))
			zibs_msr_write(control_msr(bank, slot), 0);
	}
	bank->counting = false;
}

static void spoil(struct zibs_bank *bank)
{
	for (u32 event = 0; event < bank->plan->event_count; event++)
		bank->values[event].spoiled++;
}

static void collect(struct zibs_bank *bank, u32 slot, u64 elapsed_ns)
{
	struct zibs_counter_value *value = &bank->values[bank->first_event + slot];
	u64 count = read_count(bank, slot), delta = (count - bank->last_counts[slot]) & COUNT_MASK;
	bool umc_unsound = (count & UMC_SATURATED) || count < bank->last_counts[slot];

	if ((bank->kind == ZIBS_BANK_UMC && umc_unsound) ||
	    delta / MAX_EVENTS_PER_NS > elapsed_ns + NSEC_PER_MSEC) {
		value->spoiled++;
	} else {
		value->count += delta;
		value->running_ns += elapsed_ns;
	}
	set_base(bank, slot, count);
}

/* When perf reschedules, it writes the placeholder's event to slot 0 again. That is no rival. */
static bool perf_restarted(const struct zibs_bank *bank)
{
	return bank->placeholder && bank->perf_control != bank->read_back[0] &&
	       read_control(bank, 0) == bank->perf_control;
}

static void harvest(void *data)
{
	struct zibs_bank *bank = data;
	/* Slot 0's event then gets neither a count nor a running time for this stretch. */
	u32 first_sound = perf_restarted(bank) ? 1 : 0;
	u64 now_ns, elapsed_ns;

	for (u32 slot = first_sound; slot < slots_used(bank); slot++) {
		if (!is_ours(bank, slot)) {
			spoil(bank);
			stop(bank);
			return;
		}
	}
	now_ns = ktime_get_mono_fast_ns();
	elapsed_ns = now_ns - bank->visited_ns;
	bank->visited_ns = now_ns;
	for (u32 slot = first_sound; slot < bank->counters && planned_control(bank, slot); slot++)
		collect(bank, slot, elapsed_ns);
	if (zibs_bank_takes_turns(bank)) {
		bank->first_event += bank->counters;
		if (bank->first_event >= bank->plan->event_count)
			bank->first_event = 0;
	}
	if (zibs_bank_takes_turns(bank) || first_sound)
		program(bank);
}

void zibs_bank_harvest(struct zibs_bank *bank)
{
	if (bank->counting)
		smp_call_function_single(bank->cpu, harvest, bank, true);
}

struct attempt {
	struct zibs_bank *bank;
	bool force;
	bool busy;
};

static void test_in_use(void *data)
{
	struct attempt *attempt = data;

	attempt->busy = !attempt->force && in_use(attempt->bank);
}

static void start_unless_in_use(void *data)
{
	struct attempt *attempt = data;
	struct zibs_bank *bank = attempt->bank;

	test_in_use(attempt);
	if (attempt->busy)
		return;
	/* Or the slots that we do not need would look taken at the next start. */
	for (u32 slot = slots_used(bank); attempt->force && slot < bank->counters; slot++)
		zibs_msr_write(control_msr(bank, slot), 0);
	program(bank);
}

/* One that is not isolated, if there is one. */
static bool choose_owner(struct zibs_bank *bank)
{
	bool found = false;
	unsigned int cpu;

	for_each_cpu(cpu, zibs_machine_cpus()) {
		if (!zibs_bank_reaches(bank, cpu))
			continue;
		found = true;
		bank->cpu = cpu;
		if (housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN) &&
		    housekeeping_test_cpu(cpu, HK_TYPE_TICK))
			break;
	}
	return found;
}

/*
 * The placeholder takes slot 0 and perf rewrites that slot whenever it reschedules, so it is given
 * our first event. Being exclusive, it keeps perf off the other slots too.
 *
 * Return: NULL where perf has no PMU for this bank: before Linux 6.7 for a UMC, and on kernels that
 * see one node of each socket.
 */
static struct perf_event *find_placeholder(const struct zibs_bank *bank)
{
	static const char *const pmu_names[] = {
		[ZIBS_BANK_L3] = "amd_l3",
		[ZIBS_BANK_DF] = "amd_df",
		[ZIBS_BANK_UMC] = "amd_umc_",
	};
	u32 rank = 0;

	for (u32 i = 0; i < bank->pmu_types->count; i++) {
		struct perf_event_attr attr = {
			.type = bank->pmu_types->types[i],
			.config = bank->plan->controls[0] & ~zibs_layout_enable(bank->kind),
			.exclusive = 1,
		};
		struct perf_event *event;

		cond_resched();
		event = zibs_placeholder_create(&attr, bank->cpu, pmu_names[bank->kind]);
		if (IS_ERR(event))
			continue;
		if (zibs_bank_reaches(bank, event->cpu) && rank++ == bank->rank)
			return event;
		perf_event_release_kernel(event);
	}
	return NULL;
}

/*
 * perf may not write the control word that it was given. Before Linux 6.0 it cuts a DF event down
 * to Zen 3's fields.
 */
static void read_perf_control(void *data)
{
	struct zibs_bank *bank = data;

	bank->perf_control = read_control(bank, 0);
}

static int claim_from_perf(struct zibs_bank *bank, struct netlink_ext_ack *extack)
{
	const struct zibs_layout *layout = &zibs_banks_of(bank->cpu)->layout;
	struct perf_event *event;
	int err = 0;

	/* perf reads six bits of the node's total, and past that finds no counter to take. */
	if (bank->kind == ZIBS_BANK_UMC && layout->umc_stride * hweight32(layout->umc_mask) > 63)
		return 0;
	event = find_placeholder(bank);
	if (!event)
		return 0;
	if (!zibs_placeholder_enable(event))
		err = zibs_refuse(extack, -EBUSY, "a pinned perf event holds the counters");
	else if (event->hw.config_base != bank->msr)
		err = zibs_refuse(extack, -EINVAL, "the counters' PMU types are out of order");
	if (err) {
		perf_event_release_kernel(event);
		return err;
	}
	bank->placeholder = event;
	smp_call_function_single(bank->cpu, read_perf_control, bank, true);
	return 0;
}

int zibs_bank_start(struct zibs_bank *bank, bool force, struct netlink_ext_ack *extack)
{
	struct attempt attempt = { .bank = bank, .force = force };
	int err = 0;

	if (!bank->claimed) {
		if (zibs_machine_going_down() || !choose_owner(bank))
			return -ENXIO;
		/* First, since a pinned event would evict an ordinary one without a word. */
		smp_call_function_single(bank->cpu, test_in_use, &attempt, true);
		if (!attempt.busy)
			err = claim_from_perf(bank, extack);
		bank->claimed = !attempt.busy && !err;
	}
	if (bank->claimed)
		smp_call_function_single(bank->cpu, start_unless_in_use, &attempt, true);
	if (attempt.busy)
		err = zibs_refuse(extack, -EBUSY, "perf or another tool has the counters enabled");
	if (err)
		spoil(bank);
	return err;
}

void zibs_bank_release(struct zibs_bank *bank)
{
	if (bank->claimed)
		smp_call_function_single(bank->cpu, stop, bank, true);
	if (bank->placeholder)
		perf_event_release_kernel(bank->placeholder);
	bank->placeholder = NULL;
	bank->claimed = false;
}
