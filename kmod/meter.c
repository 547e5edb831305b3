// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "machine.h"
#include "meter.h"
#include "refusal.h"

/* A group's turn lasts from once to twice this, at random, so that it keeps step with nothing. */
#define TURN_NS (2 * NSEC_PER_MSEC)
/* The longest that another tool's write, or its leaving, goes unnoticed. */
#define INSPECTION_NS (100 * NSEC_PER_MSEC)
/*
 * After a visit to the banks, the thread rests at least this many times as long as the visit took.
 * Whatever the interval and the number of events and banks, a session then takes at most a fifth of
 * any CPU, and of the machine's lock. At most three run at once, one for each kind of bank.
 */
#define REST_PER_VISIT 4

static LIST_HEAD(running_meters);

struct zibs_meter *zibs_meter_create(void)
{
	struct zibs_meter *meter = kzalloc(sizeof(*meter), GFP_KERNEL_ACCOUNT);

	if (meter)
		INIT_LIST_HEAD(&meter->banks);
	return meter;
}

void zibs_meter_destroy(struct zibs_meter *meter)
{
	struct zibs_bank *bank, *next;

	if (!meter)
		return;
	list_for_each_entry_safe(bank, next, &meter->banks, node)
		kfree(bank);
	kfree(meter);
}

int zibs_meter_add_event(struct zibs_meter *meter, const struct zibs_counter_request *request,
			 struct netlink_ext_ack *extack)
{
	struct zibs_bank_plan *plan = &meter->plans[request->kind];
	/* Nodes differ in their UMCs, but never in how a control word is laid out. */
	u64 control = zibs_layout_encode(&zibs_banks_of(0)->layout, request);

	if (!control)
		return zibs_refuse(extack, -ERANGE, "an event does not fit this CPU's counters");
	if (plan->event_count == ZIBS_BANK_EVENTS_MAX)
		return zibs_refuse(extack, -E2BIG, "a kind of bank takes at most 64 events");
	plan->controls[plan->event_count++] = control;
	return 0;
}

static int add_bank(struct zibs_meter *meter, enum zibs_bank_kind kind, unsigned int cpu,
		    u32 channel, u32 rank)
{
	const struct zibs_cpu_banks *reached = zibs_banks_of(cpu);
	const struct zibs_bank_plan *plan = &meter->plans[kind];
	struct zibs_bank *bank;

	bank = kzalloc(struct_size(bank, values, plan->event_count), GFP_KERNEL_ACCOUNT);
	if (!bank)
		return -ENOMEM;
	bank->kind = kind;
	bank->domain = reached->domains[kind];
	bank->channel = channel;
	bank->rank = rank;
	bank->msr = zibs_layout_msr(&reached->layout, kind, rank);
	bank->counters = reached->layout.counters[kind];
	bank->plan = plan;
	bank->pmu_types = &meter->pmu_types;
	bank->cpu = cpu;
	list_add_tail(&bank->node, &meter->banks);
	meter->bank_count++;
	meter->multiplexed |= zibs_bank_takes_turns(bank);
	return 0;
}

static int add_banks_of(struct zibs_meter *meter, enum zibs_bank_kind kind, unsigned int cpu)
{
	const struct zibs_layout *layout = &zibs_banks_of(cpu)->layout;
	unsigned long channels = kind == ZIBS_BANK_UMC ? layout->umc_mask : 1;
	struct zibs_bank *bank;
	u32 channel, rank = 0;
	int err = 0;

	if (!layout->counters[kind])
		return 0;
	list_for_each_entry(bank, &meter->banks, node) {
		if (bank->kind == kind && zibs_bank_reaches(bank, cpu))
			return 0;
	}
	for_each_set_bit(channel, &channels, BITS_PER_TYPE(u32))
		err = err ?: add_bank(meter, kind, cpu, channel, rank++);
	return err;
}

/* Also those whose CPUs have all gone offline: their readings then say that they did not run. */
static int find_banks_of_kind(struct zibs_meter *meter, enum zibs_bank_kind kind,
			      struct netlink_ext_ack *extack)
{
	u32 before = meter->bank_count;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (add_banks_of(meter, kind, cpu))
			return zibs_refuse(extack, -ENOMEM, "no memory for the banks");
	}
	if (meter->bank_count > before)
		return 0;
	if (kind == ZIBS_BANK_L3)
		return zibs_refuse(extack, -ENODEV, "this CPU reports no L3 counters");
	if (kind == ZIBS_BANK_DF)
		return zibs_refuse(extack, -ENODEV, "this CPU reports no data fabric counters");
	return zibs_refuse(extack, -ENODEV, "this CPU reports no memory controller counters");
}

int zibs_meter_find_banks(struct zibs_meter *meter, struct netlink_ext_ack *extack)
{
	int err = 0;

	zibs_machine_lock();
	for (int kind = 0; kind < ZIBS_BANK_KINDS && !err; kind++) {
		if (meter->plans[kind].event_count)
			err = find_banks_of_kind(meter, kind, extack);
	}
	zibs_machine_unlock();
	if (!err && !meter->bank_count)
		return zibs_refuse(extack, -EINVAL, "a counting session needs an event");
	return err;
}

static u32 reading_bytes(const struct zibs_bank *bank)
{
	return sizeof(struct zibs_record_reading) +
	       bank->plan->event_count * sizeof(struct zibs_counter_value);
}

size_t zibs_meter_tick_bytes(const struct zibs_meter *meter)
{
	const struct zibs_bank *bank;
	size_t bytes = 0;

	list_for_each_entry(bank, &meter->banks, node)
		bytes += reading_bytes(bank);
	return bytes;
}

/* The machine's lock makes this the ring's only writer. */
static void write_reading(struct zibs_meter *meter, const struct zibs_bank *bank, u64 now_ns)
{
	struct zibs_unit_totals *totals = &meter->ring->status->totals[0];
	struct zibs_record_reading *reading;
	u32 size = reading_bytes(bank);
	enum zibs_loss_cause loss;

	reading = zibs_ring_reserve(meter->ring, size, &loss);
	if (!reading) {
		zibs_total_add(&totals->lost[loss], 1);
		return;
	}
	reading->header = (struct zibs_record_header){ .type = ZIBS_RECORD_READING, .size = size };
	reading->time_ns = bank->counting ? bank->visited_ns : now_ns;
	reading->enabled_ns = meter->tick ? reading->time_ns - bank->started_ns : 0;
	reading->tick = meter->tick;
	reading->bank = bank->kind;
	reading->domain = bank->domain;
	reading->channel = bank->channel;
	reading->cpu = bank->cpu;
	reading->value_count = bank->plan->event_count;
	for (u32 event = 0; event < bank->plan->event_count; event++)
		reading->values[event] = bank->values[event];
	zibs_total_add(&totals->delivered, 1);
	zibs_ring_append(meter->ring, size);
	zibs_ring_publish(meter->ring);
}

static void write_readings(struct zibs_meter *meter)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	struct zibs_bank *bank;

	list_for_each_entry(bank, &meter->banks, node)
		write_reading(meter, bank, now_ns);
	meter->tick++;
	/* A reader woken by the first reading can be asleep again just as the last is written. */
	wake_up_interruptible_all(meter->ring->readers);
}

/* Unless @all, only those whose events take turns: each visit interrupts a CPU, or wakes it. */
static void visit_banks(struct zibs_meter *meter, bool all)
{
	struct zibs_bank *bank;

	list_for_each_entry(bank, &meter->banks, node) {
		if (!all && !zibs_bank_takes_turns(bank))
			continue;
		zibs_bank_harvest(bank);
		if (!bank->counting)
			zibs_bank_start(bank, false, NULL);
		cond_resched();
	}
}

/* Until the tick, the next turn or the next inspection, but for at least @rest_ns. */
static void sleep_until(struct zibs_meter *meter, u64 tick_ns, u64 rest_ns)
{
	u64 pause_ns = meter->multiplexed ? TURN_NS + get_random_u32() % TURN_NS : INSPECTION_NS;
	u64 now_ns = ktime_get_ns(), due_ns = min(tick_ns, now_ns + pause_ns);
	ktime_t until = max(due_ns, now_ns + rest_ns);

	set_current_state(TASK_IDLE);
	if (!kthread_should_stop() && !READ_ONCE(meter->disturbed))
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
}

static int run_meter(void *data)
{
	struct zibs_meter *meter = data;
	u64 interval_ns = (u64)meter->interval_us * NSEC_PER_USEC;
	u64 tick_ns = meter->started_ns + interval_ns;
	u64 inspection_ns = meter->started_ns + INSPECTION_NS;
	u64 last_visit_ns[2] = {}; /* by whether it was to all banks */

	sleep_until(meter, tick_ns, 0);
	while (!kthread_should_stop()) {
		u64 now_ns, visit_ns;
		bool all;

		zibs_machine_lock();
		now_ns = ktime_get_ns();
		all = meter->disturbed || now_ns >= min(tick_ns, inspection_ns);
		if (all)
			inspection_ns = now_ns + INSPECTION_NS;
		WRITE_ONCE(meter->disturbed, false);
		visit_banks(meter, all);
		if (now_ns >= tick_ns) {
			write_readings(meter);
			/* Ticks that were missed are not made up for. */
			tick_ns += ((ktime_get_ns() - tick_ns) / interval_ns + 1) * interval_ns;
		}
		visit_ns = ktime_get_ns() - now_ns;
		zibs_machine_unlock();
		/* One slow visit was probably interrupted, so the quicker of two sets the rest. */
		sleep_until(meter, tick_ns, REST_PER_VISIT * min(visit_ns, last_visit_ns[all]));
		last_visit_ns[all] = visit_ns;
	}
	return 0;
}

static bool kinds_are_free(const struct zibs_meter *meter)
{
	struct zibs_meter *other;

	list_for_each_entry(other, &running_meters, node) {
		for (int kind = 0; kind < ZIBS_BANK_KINDS; kind++) {
			if (meter->plans[kind].event_count && other->plans[kind].event_count)
				return false;
		}
	}
	return true;
}

static void release_banks(struct zibs_meter *meter)
{
	struct zibs_bank *bank;

	list_for_each_entry(bank, &meter->banks, node)
		zibs_bank_release(bank);
}

static int start_banks(struct zibs_meter *meter, bool force, struct netlink_ext_ack *extack)
{
	struct zibs_bank *bank;

	if (!kinds_are_free(meter))
		return zibs_refuse(extack, -EBUSY, "another session holds the counters");
	list_for_each_entry(bank, &meter->banks, node) {
		int err;

		memset(bank->values, 0, flex_array_size(bank, values, bank->plan->event_count));
		err = zibs_bank_start(bank, force, extack);
		if (err && err != -ENXIO) {
			release_banks(meter);
			return err;
		}
	}
	/* Claiming is slow, so all begin afresh once the last is had. */
	list_for_each_entry(bank, &meter->banks, node) {
		zibs_bank_harvest(bank);
		memset(bank->values, 0, flex_array_size(bank, values, bank->plan->event_count));
		bank->started_ns = bank->counting ? bank->visited_ns : ktime_get_mono_fast_ns();
	}
	return 0;
}

int zibs_meter_start(struct zibs_meter *meter, bool force, struct netlink_ext_ack *extack)
{
	int err;

	/* Outside the lock, as creating a thread waits for another. */
	meter->thread = kthread_create(run_meter, meter, "zibs-meter");
	if (IS_ERR(meter->thread))
		return zibs_refuse(extack, PTR_ERR(meter->thread),
				   "no thread to read the counters");
	zibs_machine_lock();
	err = start_banks(meter, force, extack);
	if (!err) {
		meter->tick = 0;
		meter->started_ns = ktime_get_ns();
		write_readings(meter);
		list_add(&meter->node, &running_meters);
		wake_up_process(meter->thread);
	}
	zibs_machine_unlock();
	if (err)
		kthread_stop(meter->thread);
	return err;
}

void zibs_meter_stop(struct zibs_meter *meter)
{
	/* zibs_meters_settle() may wake it until the meter is off the list. */
	get_task_struct(meter->thread);
	kthread_stop(meter->thread);
	zibs_machine_lock();
	visit_banks(meter, true);
	write_readings(meter);
	release_banks(meter);
	list_del(&meter->node);
	zibs_machine_unlock();
	put_task_struct(meter->thread);
}

/*
 * When a CPU leaves, perf moves its events to another, and stops the placeholder's counter while it
 * does. So a bank lets go of everything first, and the thread starts it again afterwards.
 */
void zibs_meters_settle(unsigned int cpu)
{
	bool usable = cpumask_test_cpu(cpu, zibs_machine_cpus()) && !zibs_machine_going_down();
	struct zibs_meter *meter;
	struct zibs_bank *bank;

	if (cpumask_test_cpu(cpu, zibs_machine_cpus()))
		zibs_bank_identify_cpu(cpu);
	list_for_each_entry(meter, &running_meters, node) {
		list_for_each_entry(bank, &meter->banks, node) {
			bool involved = cpu == bank->cpu ||
					(bank->placeholder && cpu == bank->placeholder->cpu);

			if (!usable && involved) {
				zibs_bank_harvest(bank);
				zibs_bank_release(bank);
			}
		}
		WRITE_ONCE(meter->disturbed, true);
		wake_up_process(meter->thread);
	}
}
