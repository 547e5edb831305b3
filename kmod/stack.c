// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/cpu_entry_area.h>
#include <asm/unwind.h>

#include "compat.h"
#include "stack.h"

static void walk_kernel(struct zibs_record_stack *record, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned long address;
	u16 count = 0;

	record->words[count++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address || count == ZIBS_STACK_FRAMES_MAX)
			break;
		record->words[count++] = address;
	}
	if (count == ZIBS_STACK_FRAMES_MAX || unwind_error(&state))
		record->header.flags |= ZIBS_STACK_F_KERNEL_CUT;
	record->kernel_count = count;
}

/* On the way into the kernel, the saved registers are still those of the time before. */
static bool is_entering(const struct pt_regs *regs, const struct pt_regs *saved)
{
	return regs->sp < TASK_SIZE_MAX ||
	       regs->sp - CPU_ENTRY_AREA_BASE < CPU_ENTRY_AREA_MAP_SIZE ||
	       (regs->sp > (unsigned long)saved && regs->sp <= (unsigned long)(saved + 1));
}

/* NULL for a task that has no user mode; an ERR_PTR if it has, but its registers are unknown. */
static const struct pt_regs *user_registers(struct pt_regs *regs)
{
	const struct pt_regs *saved = task_pt_regs(current);

	if (user_mode(regs))
		return regs;
	if (!current->mm || (current->flags & (PF_KTHREAD | PF_IO_WORKER)))
		return NULL;
	/* During exec the registers are the old program's, and the memory may be the new one's. */
	if (current->in_execve || is_entering(regs, saved))
		return ERR_PTR(-EAGAIN);
	/* Other workers that the kernel adds to a process have zeros there. */
	return saved->ip ? saved : NULL;
}

/*
 * Code without frame pointers leaves anything in rbp, so the chain must climb the stack. Beside a
 * copy, the reader can check it, so there it may also lead down to another stack, as Go's does.
 * Return: whether it goes on past the frames that there is room for.
 */
static bool walk_user(struct zibs_record_stack *record, const struct pt_regs *regs, bool must_climb)
{
	unsigned long floor = regs->sp, at = regs->bp;
	u64 *frames = record->words + record->kernel_count;
	struct {
		unsigned long next;
		unsigned long return_address;
	} frame;

	frames[record->user_count++] = regs->ip;
	while (at && (at >= floor || !must_climb) && IS_ALIGNED(at, sizeof(long)) &&
	       !copy_from_user_nmi(&frame, (const void __user *)at, sizeof(frame)) &&
	       frame.return_address && frame.return_address < TASK_SIZE_MAX) {
		if (record->user_count == ZIBS_STACK_FRAMES_MAX)
			return true;
		frames[record->user_count++] = frame.return_address;
		floor = at + sizeof(frame);
		at = frame.next;
	}
	return false;
}

/* Above the first thread's frames lie its arguments and environment, which stay private. */
static u32 bytes_to_copy(unsigned long sp, u32 limit)
{
	const struct mm_struct *mm = current->mm;

	if (sp <= mm->start_stack)
		return min_t(unsigned long, limit, mm->start_stack - sp);
	/* A program's entry point pops argc. */
	return sp < mm->env_end ? 0 : limit;
}

/* Return: the bytes of stack that were copied. */
static u32 copy_user(struct zibs_record_stack *record, const struct pt_regs *regs, u32 limit)
{
	u64 *words = record->words + record->kernel_count + record->user_count;
	const u64 values[ZIBS_STACK_USER_REGS] = {
		regs->ax,  regs->dx,  regs->cx,	 regs->bx,  regs->si,  regs->di,
		regs->bp,  regs->sp,  regs->r8,	 regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};
	u32 bytes = bytes_to_copy(regs->sp, limit);

	memcpy(words, values, sizeof(values));
	record->reg_count = ARRAY_SIZE(values);
	bytes -= copy_from_user_nmi(words + ARRAY_SIZE(values), (const void __user *)regs->sp,
				    bytes);
	if (bytes == limit)
		record->header.flags |= ZIBS_STACK_F_USER_CUT;
	return round_down(bytes, sizeof(u64));
}

static void capture_user(struct zibs_record_stack *record, const struct pt_regs *regs, u32 flags,
			 u32 copy_bytes)
{
	if (!copy_bytes) {
		if (walk_user(record, regs, true))
			record->header.flags |= ZIBS_STACK_F_USER_CUT;
		return;
	}
	if (flags & ZIBS_SESSION_WALK_TOO)
		walk_user(record, regs, false);
	record->copy_bytes = copy_user(record, regs, copy_bytes);
}

u32 zibs_stack_capture(struct zibs_record_stack *record, struct pt_regs *regs, u32 flags,
		       u32 copy_bytes)
{
	const struct pt_regs *user = user_registers(regs);

	*record = (struct zibs_record_stack){ .header.type = ZIBS_RECORD_STACK };
	if (!(flags & ZIBS_SESSION_USER_ONLY) && !user_mode(regs))
		walk_kernel(record, regs);
	/* 32-bit frames are laid out differently, and sigreturn lets a task set any rip. */
	if (IS_ERR(user) || (user && (user->cs != __USER_CS || user->ip >= TASK_SIZE_MAX)))
		record->header.flags |= ZIBS_STACK_F_USER_CUT;
	else if (user)
		capture_user(record, user, flags, copy_bytes);
	record->header.size =
		sizeof(*record) + record->copy_bytes +
		sizeof(u64) * (record->kernel_count + record->user_count + record->reg_count);
	return record->header.size;
}
