// SPDX-License-Identifier: GPL-2.0
#include <linux/irq_work.h>
#include <linux/workqueue.h>
#include <trace/events/nmi.h>

#include "ibs.h"
#include "probe.h"
#include "stall.h"

bool zibs_machine_stalls __read_mostly;
DEFINE_PER_CPU(bool, zibs_nmi_shared);

static void *our_handler __ro_after_init;
static bool watching;

/* The kernel tells no NMI handler what the others found, but it does tell this tracepoint. */
static void on_nmi_handler(void *unused, void *handler, s64 duration_ns, int handled)
{
	if (handled && handler != our_handler)
		this_cpu_write(zibs_nmi_shared, true);
}

/* It adds to the cost of every NMI, so healthy machines are spared it. */
static void watch_other_handlers(struct work_struct *work)
{
	check_trace_callback_type_nmi_handler(on_nmi_handler);
	if (!watching)
		watching = !zibs_probe_register(ZIBS_TRACE_NMI_HANDLER, on_nmi_handler, NULL);
}

static DECLARE_WORK(watch_work, watch_other_handlers);

/* Work cannot be queued while the run queue is locked. */
static void queue_watch_work(struct irq_work *work)
{
	schedule_work(&watch_work);
}

static struct irq_work watch_irq;

void zibs_stall_note(void)
{
	if (READ_ONCE(zibs_machine_stalls))
		return;
	WRITE_ONCE(zibs_machine_stalls, true);
	irq_work_queue(&watch_irq);
}

void __init zibs_stall_init(void *own_handler)
{
	our_handler = own_handler;
	zibs_init_hard_irq_work(&watch_irq, queue_watch_work);
	zibs_machine_stalls = zibs_ibs.missing_nmis;
	if (zibs_machine_stalls)
		watch_other_handlers(NULL);
}

void zibs_stall_exit(void)
{
	irq_work_sync(&watch_irq);
	cancel_work_sync(&watch_work);
	if (!watching)
		return;
	zibs_probe_unregister(ZIBS_TRACE_NMI_HANDLER, on_nmi_handler, NULL);
	tracepoint_synchronize_unregister();
}
