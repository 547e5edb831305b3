// SPDX-License-Identifier: GPL-2.0
/* From a unit's registers to each session's record: what to read, to filter and to withhold. */
#include <linux/pid_namespace.h>

#include "capture.h"
#include "stack.h"

struct capture {
	u64 regs[ZIBS_RECORD_REGS];
	u64 interrupted_ip;
	u32 read;  /* a bit for each of @regs; the others are 0 */
	u16 flags; /* ZIBS_RECORD_F_* */
};

static const u32 register_msrs[ZIBS_UNIT_KINDS][ZIBS_RECORD_REGS] = {
	[ZIBS_UNIT_OP] = {
		[ZIBS_OP_CTL] = ZIBS_MSR_OP_CTL,
		[ZIBS_OP_RIP] = ZIBS_MSR_OP_RIP,
		[ZIBS_OP_DATA] = ZIBS_MSR_OP_DATA,
		[ZIBS_OP_DATA2] = ZIBS_MSR_OP_DATA2,
		[ZIBS_OP_DATA3] = ZIBS_MSR_OP_DATA3,
		[ZIBS_OP_LIN_ADDR] = ZIBS_MSR_OP_LIN_ADDR,
		[ZIBS_OP_PHYS_ADDR] = ZIBS_MSR_OP_PHYS_ADDR,
		[ZIBS_OP_BR_TARGET] = ZIBS_MSR_OP_BR_TARGET,
	},
	[ZIBS_UNIT_FETCH] = {
		[ZIBS_FETCH_CTL] = ZIBS_MSR_FETCH_CTL,
		[ZIBS_FETCH_LIN_ADDR] = ZIBS_MSR_FETCH_LIN_ADDR,
		[ZIBS_FETCH_PHYS_ADDR] = ZIBS_MSR_FETCH_PHYS_ADDR,
		[ZIBS_FETCH_EXTD_CTL] = ZIBS_MSR_FETCH_EXTD_CTL,
	},
};

/* Both units keep their control word first and the sampled address second. */
#define REG_CTL 0
#define REG_IP 1

static __always_inline u64 read_register(struct capture *capture, enum zibs_unit_kind kind,
					 unsigned int reg)
{
	capture->read |= BIT(reg);
	capture->regs[reg] = zibs_msr_read(register_msrs[kind][reg]);
	return capture->regs[reg];
}

/* The other registers hold what earlier ops left, kernel addresses included. */
static void read_valid_op(struct capture *capture)
{
	u64 data = read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_DATA);
	u64 data3 = read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_DATA3);

	if (!(data & ZIBS_OP_DATA_RIP_INVALID))
		read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_RIP);
	if (data & ZIBS_OP_DATA_BRANCH)
		read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_BR_TARGET);
	if (!(data3 & (ZIBS_OP_DATA3_LOAD | ZIBS_OP_DATA3_STORE)))
		return;
	if (data3 & ZIBS_OP_DATA3_LIN_VALID)
		read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_LIN_ADDR);
	if (data3 & ZIBS_OP_DATA3_PHYS_VALID)
		read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_PHYS_ADDR);
	if (((data3 & ZIBS_OP_DATA3_LOAD) &&
	     (data3 & (ZIBS_OP_DATA3_MISS | ZIBS_OP_DATA3_UNCACHED))) ||
	    ((data3 & ZIBS_OP_DATA3_STORE) && zibs_has_cap(ZIBS_CAP_STREAMING_STORES)))
		read_register(capture, ZIBS_UNIT_OP, ZIBS_OP_DATA2);
}

static void read_valid_fetch(struct capture *capture)
{
	u64 ctl = capture->regs[ZIBS_FETCH_CTL];

	read_register(capture, ZIBS_UNIT_FETCH, ZIBS_FETCH_LIN_ADDR);
	if (ctl & ZIBS_FETCH_CTL_PHYS_VALID)
		read_register(capture, ZIBS_UNIT_FETCH, ZIBS_FETCH_PHYS_ADDR);
	if (ctl & (ZIBS_FETCH_CTL_COMPLETE | ZIBS_FETCH_CTL_PHYS_VALID))
		read_register(capture, ZIBS_UNIT_FETCH, ZIBS_FETCH_EXTD_CTL);
}

static void read_the_rest(struct capture *capture, enum zibs_unit_kind kind)
{
	for (unsigned int reg = 0; reg < ZIBS_RECORD_REGS && register_msrs[kind][reg]; reg++) {
		if (!(capture->read & BIT(reg)))
			read_register(capture, kind, reg);
	}
}

static bool is_kernel_address(u64 address)
{
	return address & BIT_ULL(63);
}

static bool op_passes(const struct capture *capture, const struct zibs_unit_request *request)
{
	const u64 missing_load = ZIBS_OP_DATA3_LOAD | ZIBS_OP_DATA3_MISS;
	u64 data3 = capture->regs[ZIBS_OP_DATA3];

	if ((request->flags & ZIBS_UNIT_F_STREAMING_STORES) &&
	    !(capture->regs[ZIBS_OP_DATA2] & ZIBS_OP_DATA2_STREAMING_STORE))
		return false;
	return !request->min_latency ||
	       ((data3 & missing_load) == missing_load &&
		FIELD_GET(ZIBS_OP_DATA3_LATENCY, data3) > request->min_latency);
}

/* Also where hardware filters: its thresholds are coarse, and perf can clear CTL2 unnoticed. */
static bool wanted(const struct capture *capture, enum zibs_unit_kind kind,
		   const struct zibs_subscriber *subscriber)
{
	const struct zibs_unit_request *request = &subscriber->requests[kind];

	if (subscriber->flags & (ZIBS_SESSION_USER_ONLY | ZIBS_SESSION_KERNEL_ONLY)) {
		bool wants_kernel = subscriber->flags & ZIBS_SESSION_KERNEL_ONLY;

		if (!(capture->read & BIT(REG_IP)) ||
		    is_kernel_address(capture->regs[REG_IP]) != wants_kernel)
			return false;
	}
	if (kind == ZIBS_UNIT_OP)
		return op_passes(capture, request);
	return FIELD_GET(ZIBS_FETCH_CTL_LATENCY, capture->regs[REG_CTL]) >= request->min_latency;
}

static void withhold(struct capture *capture, unsigned int reg)
{
	if (capture->read & BIT(reg))
		capture->flags |= ZIBS_RECORD_F_SCRUBBED;
	capture->read &= ~BIT(reg);
	capture->regs[reg] = 0;
}

/* A user op can still touch or branch to the kernel, and undefined bits could hold anything. */
static void hide_kernel(struct capture *capture, enum zibs_unit_kind kind)
{
	u64 *regs = capture->regs;

	if (is_kernel_address(capture->interrupted_ip))
		capture->interrupted_ip = 0;
	if (kind == ZIBS_UNIT_FETCH) {
		regs[ZIBS_FETCH_EXTD_CTL] &= ZIBS_FETCH_EXTD_DEFINED;
		return;
	}
	regs[ZIBS_OP_DATA] &= ZIBS_OP_DATA_DEFINED;
	regs[ZIBS_OP_DATA2] &= ZIBS_OP_DATA2_DEFINED;
	if (!(regs[ZIBS_OP_DATA3] & (ZIBS_OP_DATA3_LOAD | ZIBS_OP_DATA3_STORE)))
		regs[ZIBS_OP_DATA3] = 0;
	if (is_kernel_address(regs[ZIBS_OP_BR_TARGET]))
		withhold(capture, ZIBS_OP_BR_TARGET);
	if (is_kernel_address(regs[ZIBS_OP_LIN_ADDR]))
		withhold(capture, ZIBS_OP_LIN_ADDR);
	if (!(capture->read & BIT(ZIBS_OP_LIN_ADDR)))
		withhold(capture, ZIBS_OP_PHYS_ADDR);
}

/* With the stack too, unless @stack_regs is NULL. */
static __always_inline void deliver(struct zibs_link *link, const struct zibs_unit *unit,
				    const struct capture *capture, struct pt_regs *stack_regs,
				    u64 now_ns)
{
	const struct zibs_subscriber *subscriber = link->subscriber;
	u32 stack_bytes = stack_regs ? ZIBS_STACK_RECORD_ROOM(subscriber->stack_bytes) +
					       ZIBS_STACK_WALK_ROOM(subscriber->flags) :
				       0;
	struct pid_namespace *pid_ns = subscriber->pid_ns;
	struct zibs_record_sample *record;
	enum zibs_loss_cause loss;

	record = zibs_ring_reserve(link->ring, sizeof(*record) + stack_bytes, &loss);
	if (unlikely(!record)) {
		zibs_total_add(&link->totals->lost[loss], 1);
		return;
	}
	record->header = (struct zibs_record_header){
		.type = unit->kind == ZIBS_UNIT_OP ? ZIBS_RECORD_OP : ZIBS_RECORD_FETCH,
		.flags = capture->flags | (current->flags & PF_VCPU ? ZIBS_RECORD_F_GUEST : 0),
		.size = sizeof(*record),
	};
	record->time_ns = now_ns;
	record->pid = pid_ns == &init_pid_ns ? current->tgid : task_tgid_nr_ns(current, pid_ns);
	record->tid = pid_ns == &init_pid_ns ? current->pid : task_pid_nr_ns(current, pid_ns);
	record->period = zibs_period_length(&unit->period);
	record->reg_mask = capture->read;
	record->interrupted_ip = capture->interrupted_ip;
	memcpy(record->regs, capture->regs, sizeof(record->regs));
	if (stack_regs)
		stack_bytes = zibs_stack_capture((void *)(record + 1), stack_regs,
						 subscriber->flags, subscriber->stack_bytes);
	zibs_ring_append(link->ring, sizeof(*record) + stack_bytes);
	link->written = true;
}

/* On a copy, and not in the ring, where a reader could look ahead and see what is withheld. */
static noinline void deliver_edited(struct zibs_link *link, const struct zibs_unit *unit,
				    const struct capture *capture, struct pt_regs *regs, u64 now_ns)
{
	u32 flags = link->subscriber->flags;
	struct capture edited = *capture;

	if (flags & ZIBS_SESSION_RAW)
		read_the_rest(&edited, unit->kind);
	if (flags & ZIBS_SESSION_USER_ONLY)
		hide_kernel(&edited, unit->kind);
	if (flags & ZIBS_SESSION_NO_PHYS)
		withhold(&edited,
			 unit->kind == ZIBS_UNIT_OP ? ZIBS_OP_PHYS_ADDR : ZIBS_FETCH_PHYS_ADDR);
	deliver(link, unit, &edited, flags & ZIBS_SESSION_STACKS ? regs : NULL, now_ns);
}

void zibs_capture(struct zibs_unit *unit, u64 ctl, struct pt_regs *regs, u64 now_ns)
{
	struct capture capture = {
		.regs[REG_CTL] = ctl,
		.interrupted_ip = regs->ip,
		.read = BIT(REG_CTL),
	};
	bool op = unit->kind == ZIBS_UNIT_OP;
	struct zibs_link *link;

	for_each_link(link, unit) {
		link->on_target = zibs_target_matches(&link->subscriber->target, current);
		if (unlikely(unit->laps_left)) {
			zibs_total_add(&link->totals->filtered, 1);
			continue;
		}
		/* Only now, so that other tasks do not pay for the reads. */
		if (link->on_target && capture.read == BIT(REG_CTL)) {
			if (op)
				read_valid_op(&capture);
			else
				read_valid_fetch(&capture);
		}
		/* Before the filters, which cannot judge a fetch that has lost its address. */
		if (!op && link->on_target && zibs_ibs.blank_fetches && !capture.regs[REG_IP])
			zibs_total_add(&link->totals->lost[ZIBS_LOSS_ERRATUM], 1);
		else if (!link->on_target || !wanted(&capture, unit->kind, link->subscriber))
			zibs_total_add(&link->totals->filtered, 1);
		else if (link->subscriber->flags & ~ZIBS_SESSION_KERNEL_ONLY)
			deliver_edited(link, unit, &capture, regs, now_ns);
		else
			deliver(link, unit, &capture, NULL, now_ns);
	}
}
