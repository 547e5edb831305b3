// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "ring.h"

/* Charged to the caller's cgroup, and refused rather than won by killing something. */
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define CONTROL_PAGES 2 /* tail and status */

static_assert(PAGE_SIZE == ZIBS_PAGE_BYTES);
static_assert(sizeof(struct zibs_ring_status) <= ZIBS_PAGE_BYTES);

static unsigned int max_ring_mib = 1024;
module_param(max_ring_mib, uint, 0644);
MODULE_PARM_DESC(max_ring_mib, "Memory for the rings of all sessions together, in MiB");

static atomic_long_t pages_in_use;

static unsigned int data_pages(const struct zibs_ring *ring)
{
	return ring->data_bytes / PAGE_SIZE;
}

static unsigned int owned_pages(const struct zibs_ring *ring)
{
	return CONTROL_PAGES + data_pages(ring);
}

static void wake_from_thread(struct work_struct *work)
{
	wake_up_interruptible_all(container_of(work, struct zibs_ring, sleeping_wakeup)->readers);
}

/*
 * On a real-time kernel a wait queue's lock can sleep. That kernel's own thread for irq_work would
 * serve, but it may touch the work after irq_work_sync() has returned and the ring is freed.
 */
static void wake_readers(struct irq_work *work)
{
	struct zibs_ring *ring = container_of(work, struct zibs_ring, wakeup);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		schedule_work(&ring->sleeping_wakeup);
	else
		wake_up_interruptible_all(ring->readers);
}

static int allocate_pages(struct zibs_ring *ring, int node)
{
	unsigned int listed = owned_pages(ring) + data_pages(ring);
	void *base;

	ring->pages = kvzalloc_node(listed * sizeof(struct page *), RING_GFP, node);
	if (!ring->pages)
		return -ENOMEM;
	for (unsigned int i = 0; i < owned_pages(ring); i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		ring->pages[i] = alloc_pages_node(node, RING_GFP, 0);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	for (unsigned int i = owned_pages(ring); i < listed; i++)
		ring->pages[i] = ring->pages[i - data_pages(ring)];
	base = vmap(ring->pages, listed, VM_MAP, PAGE_KERNEL);
	if (!base)
		return -ENOMEM;
	ring->tail = base;
	ring->status = base + PAGE_SIZE;
	ring->data = base + CONTROL_PAGES * PAGE_SIZE;
	return 0;
}

/* Return: the ring, or an ERR_PTR: -ENOBUFS past the module's limit. */
struct zibs_ring *zibs_ring_create(unsigned int cpu, u32 data_bytes, u32 wakeup_bytes,
				   wait_queue_head_t *readers)
{
	int node = cpu_online(cpu) ? cpu_to_mem(cpu) : NUMA_NO_NODE;
	long limit = READ_ONCE(max_ring_mib) * (SZ_1M / PAGE_SIZE);
	struct zibs_ring *ring;
	int err = -ENOBUFS;

	ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT, node);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->data_bytes = data_bytes;
	ring->wakeup_bytes = wakeup_bytes;
	ring->woken_tail = U64_MAX;
	ring->readers = readers;
	zibs_init_hard_irq_work(&ring->wakeup, wake_readers);
	INIT_WORK(&ring->sleeping_wakeup, wake_from_thread);
	if (atomic_long_add_return(owned_pages(ring), &pages_in_use) <= limit)
		err = allocate_pages(ring, node);
	if (err) {
		zibs_ring_destroy(ring);
		return ERR_PTR(err);
	}
	ring->status->abi_version = ZIBS_ABI_VERSION;
	ring->status->cpu = cpu;
	ring->status->data_bytes = data_bytes;
	return ring;
}

/* No NMI may still know the ring. */
void zibs_ring_destroy(struct zibs_ring *ring)
{
	irq_work_sync(&ring->wakeup);
	cancel_work_sync(&ring->sleeping_wakeup);
	vunmap(ring->tail);
	for (unsigned int i = 0; ring->pages && i < owned_pages(ring) && ring->pages[i]; i++) {
		__free_page(ring->pages[i]);
		cond_resched();
	}
	atomic_long_sub(owned_pages(ring), &pages_in_use);
	kvfree(ring->pages);
	kfree(ring);
}

int zibs_ring_mmap(struct zibs_ring *ring, struct vm_area_struct *vma)
{
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	unsigned long count = vma_pages(vma);
	struct page **pages;
	int err = 0;

	/* A private tail would be copied at the first write, and the ring would never drain. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & VM_EXEC)
		return -EPERM;
	if (offset == ZIBS_MMAP_TAIL(ring->status->cpu) && count == 1) {
		pages = ring->pages;
	} else if (offset == ZIBS_MMAP_RING(ring->status->cpu) &&
		   count == ZIBS_MMAP_RING_BYTES(ring->data_bytes) / PAGE_SIZE) {
		if (vma->vm_flags & VM_WRITE)
			return -EPERM;
		vm_flags_clear(vma, VM_MAYWRITE);
		pages = ring->pages + 1;
	} else {
		return -EINVAL;
	}
	vm_flags_clear(vma, VM_MAYEXEC);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTCOPY | VM_DONTDUMP);
	for (unsigned long i = 0; i < count && !err; i++) {
		err = zibs_map_page(vma, vma->vm_start + i * PAGE_SIZE, pages[i]);
		cond_resched();
	}
	return err;
}

bool zibs_ring_wants_reader(const struct zibs_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail->tail) >= ring->wakeup_bytes;
}

/* On the ring's CPU with interrupts off, and never from an NMI, while that CPU is online. */
void zibs_ring_log_gap(struct zibs_ring *ring, enum zibs_unit_kind kind, enum zibs_gap_cause cause,
		       u64 start_ns, u64 end_ns)
{
	struct zibs_ring_status *status = ring->status;
	u64 number = status->gap_count;

	end_ns = max(start_ns, end_ns);
	zibs_total_add(&status->totals[kind].gaps[cause], 1);
	zibs_total_add(&status->totals[kind].gap_ns[cause], end_ns - start_ns);
	/* The count that condemns the old entry, before the entry is overwritten. */
	smp_wmb();
	status->gap_log[number % ZIBS_GAP_LOG_ENTRIES] = (struct zibs_ring_gap){
		.start_ns = start_ns,
		.end_ns = end_ns,
		.unit = kind,
		.cause = cause,
	};
	/* Entry before count. Pairs with the reader's acquire. */
	smp_store_release(&status->gap_count, number + 1);
}
