// SPDX-License-Identifier: GPL-2.0
#include "lap.h"
#include "link.h"
#include "watch.h"

/* The most careful session on a CPU sets its budget. */
static void update_budget(struct zibs_cpu *cpu)
{
	u32 budget = ZIBS_BUDGET_MAX;
	struct zibs_link *link;
	int kind;

	for_each_unit_kind(kind) {
		for_each_link(link, &cpu->units[kind])
			budget = min(budget, link->subscriber->budget);
	}
	zibs_budget_set(&cpu->budget, budget);
}

static void start(struct zibs_unit *unit, const struct zibs_settings *settings, u64 now_ns)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	if (!zibs_cpu_claimed(cpu))
		zibs_budget_reopen(&cpu->budget, now_ns);
	unit->settings = *settings;
	unit->stopped_ns = now_ns;
	unit->off_ns = now_ns;
	zibs_lap_plan_first(unit, now_ns);
	unit->overwrites = 0;
	unit->yielded = false;
	unit->wanted = false;
	unit->paused_ns = 0;
	barrier();
	WRITE_ONCE(unit->claimed, true);
	zibs_unit_disarm(unit, ZIBS_LOSS_START_STOP, now_ns);
	zibs_cpu_watch(cpu);
}

static void stop(struct zibs_unit *unit, u64 now_ns)
{
	struct zibs_cpu *cpu = this_cpu_ptr(&zibs_cpus);

	zibs_unit_stop(unit, now_ns);
	WRITE_ONCE(unit->claimed, false);
	if (!zibs_cpu_claimed(cpu))
		hrtimer_try_to_cancel(&cpu->timer);
}

/* The first link starts the unit. Later ones must have equal settings. */
void zibs_unit_link(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	link->linked_ns = ktime_get_mono_fast_ns();
	list_add_tail_rcu(&link->node, &unit->links);
	unit->link_count++;
	update_budget(this_cpu_ptr(&zibs_cpus));
	if (unit->claimed)
		zibs_unit_run_task(unit, current);
	else
		start(unit, &link->subscriber->settings[unit->kind], link->linked_ns);
}

/* The last link stops the unit, and leaves it disabled through CTL2. */
void zibs_unit_unlink(struct zibs_unit *unit, struct zibs_link *link)
{
	lockdep_assert_irqs_disabled();
	if (!--unit->link_count)
		stop(unit, ktime_get_mono_fast_ns());
	list_del_rcu(&link->node);
	barrier();
	zibs_unit_log_pause(unit, link, ktime_get_mono_fast_ns());
	update_budget(this_cpu_ptr(&zibs_cpus));
}
