/* SPDX-License-Identifier: GPL-2.0 */
/* The module is written for the newest kernel; this backfills older ones. Kbuild probes. */
#ifndef ZIBS_COMPAT_H
#define ZIBS_COMPAT_H

#include <linux/capability.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <net/netlink.h>
#include <asm/msr.h>

/* Linux 6.16 renamed the 64-bit MSR accessors. */
#ifndef native_wrmsrq
#define native_wrmsrq native_wrmsrl
#endif
#ifndef rdmsrq
#define rdmsrq_safe rdmsrl_safe
#endif

/* Linux 6.16 moved cpuid_eax() here. Sparse has no __has_include(). */
#ifndef __CHECKER__
#if __has_include(<asm/cpuid/api.h>)
#include <asm/cpuid/api.h>
#endif
#endif

/* Linux 6.3 */
#ifndef ZIBS_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

/* Linux 6.13 */
#ifndef ZIBS_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Linux 5.18 */
#ifndef ZIBS_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

/* Linux 5.18 added an argument. A probe must match exactly, or control-flow integrity traps. */
#ifdef ZIBS_HAVE_SWITCH_PREV_STATE
#define ZIBS_SWITCH_ARGS \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#else
#define ZIBS_SWITCH_ARGS bool preempt, struct task_struct *prev, struct task_struct *next
#endif

/* Linux 5.14 */
#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/*
 * Until Linux 5.11, a page that is charged to a memory cgroup keeps a mark where its mappings would
 * be counted, so it can only be mapped as a bare frame.
 */
static inline int zibs_map_page(struct vm_area_struct *vma, unsigned long address,
				struct page *page)
{
#ifdef ZIBS_HAVE_KMEMCG_PAGE_TYPE
	return remap_pfn_range(vma, address, page_to_pfn(page), PAGE_SIZE, vma->vm_page_prot);
#else
	return vm_insert_page(vma, address, page);
#endif
}

/* Linux 5.11. Before it, only real-time kernels ran such work anywhere but in the interrupt. */
static inline void zibs_init_hard_irq_work(struct irq_work *work,
					   void (*function)(struct irq_work *))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(function);
#else
	init_irq_work(work, function);
#ifdef CONFIG_PREEMPT_RT
	atomic_set((atomic_t *)&work->flags, IRQ_WORK_HARD_IRQ);
#endif
#endif
}

/* Linux 5.10. A limit does as well for a mask that has no holes. */
#ifndef NLA_POLICY_MASK
#define NLA_POLICY_MASK(type, mask) \
	NLA_POLICY_MAX(type, (mask) + BUILD_BUG_ON_ZERO((mask) & ((mask) + 1)))
#endif

/* Linux 5.9 */
#ifndef flex_array_size
#define flex_array_size(pointer, member, count) array_size(count, sizeof(*(pointer)->member))
#endif

/* Linux 5.8 */
#ifndef CAP_PERFMON
#define CAP_PERFMON CAP_SYS_ADMIN
#define perfmon_capable() capable(CAP_SYS_ADMIN)
#endif

/*
 * Until Linux 5.8, a process learns of a new part of the vmalloc area through a page fault, and
 * RHEL 8 warns of one in an NMI. Registering a die notifier is the exported way to update them all.
 */
#ifdef ZIBS_HAVE_LAZY_VMALLOC
static inline int zibs_ignore_death(struct notifier_block *block, unsigned long event, void *data)
{
	return NOTIFY_DONE;
}

static inline void zibs_sync_vmalloc(void)
{
	struct notifier_block block = { .notifier_call = zibs_ignore_death };

	register_die_notifier(&block);
	unregister_die_notifier(&block);
}
#else
static inline void zibs_sync_vmalloc(void)
{
}
#endif

/* Linux 5.5 */
#ifndef PF_IO_WORKER
#define PF_IO_WORKER 0
#endif

/* Linux 5.4. RHEL 8's lockdown has only the integrity level, which leaves profilers alone. */
#ifndef ZIBS_HAVE_LOCKDOWN_LEVELS
#define security_locked_down(reason) 0
#endif

#endif
