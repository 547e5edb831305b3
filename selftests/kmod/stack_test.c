// SPDX-License-Identifier: GPL-2.0-or-later
/* Call stacks: the frames of both modes, copies, their limits, and registers that mislead. */
#include "harness.h"

#define SAMPLES 30
#define DEPTH 5
#define MARKER 0x5eed0f57ac4c0de5ULL
#define KERNEL_TEXT 0xffffffff81000000
#define DWARF_SP 7
#define DWARF_IP 16

static struct session session;
static __u64 recursion_return, innermost_frame;

/* Asking for its frame's address gives it a frame pointer, whatever the compiler's options. */
static __attribute__((noinline, noclone)) void descend(int depth, void (*work)(void))
{
	volatile __u64 kept[] = { MARKER, (__u64)__builtin_frame_address(0) };

	if (depth) {
		descend(depth - 1, work);
	} else {
		innermost_frame = kept[1];
		recursion_return = (__u64)__builtin_return_address(0);
		work_for(&session, ZIBS_UNIT_OP, SAMPLES, work);
	}
	verify(kept[0] == MARKER);
}

static void sample(int depth, void (*work)(void), __u32 flags, __u32 stack_bytes)
{
	session_close(&session);
	sample_self(&session, (struct settings){ .op.period = 4 * OP_PERIOD,
						 .flags = ZIBS_SESSION_STACKS | flags,
						 .ring_bytes = 1U << 22,
						 .stack_bytes = stack_bytes });
	descend(depth, work);
	must(session_stop(&session));
}

/* Consumes a sample and its stack, whose bytes stay since the session has stopped. */
static const struct zibs_record_stack *next_stack(void)
{
	struct ring *ring = &session.rings[machine.cpu];
	const struct zibs_record_sample *before = ring_peek(ring);
	const struct zibs_record_stack *stack = (const void *)(before + 1);

	if (!before)
		return NULL;
	verify(before->header.type == ZIBS_RECORD_OP && stack->header.type == ZIBS_RECORD_STACK);
	verify(stack->header.size ==
	       sizeof(*stack) + stack->copy_bytes +
		       sizeof(__u64) *
			       (stack->kernel_count + stack->user_count + stack->reg_count));
	for (int i = 0; i < stack->kernel_count + stack->user_count; i++)
		verify(in_kernel(stack->words[i]) == (i < stack->kernel_count));
	verify(!stack->kernel_count || stack->words[0] == before->interrupted_ip);
	ring_consume(ring, before);
	ring_consume(ring, ring_peek(ring));
	return stack;
}

#define for_each_stack(stack) \
	for (const struct zibs_record_stack *(stack); ((stack) = next_stack());)

static const __u64 *user_part(const struct zibs_record_stack *stack)
{
	return stack->words + stack->kernel_count;
}

static bool is_in_workload(const struct zibs_record_stack *stack)
{
	if (stack->reg_count)
		return in_workload(user_part(stack)[stack->user_count + DWARF_IP]);
	return stack->user_count && in_workload(user_part(stack)[0]);
}

static int occurrences(const __u64 *words, size_t count, __u64 wanted)
{
	int found = 0;

	for (size_t i = 0; i < count; i++)
		found += words[i] == wanted;
	return found;
}

static int in_copy(const struct zibs_record_stack *stack, __u64 wanted)
{
	return occurrences(user_part(stack) + stack->reg_count, stack->copy_bytes / 8, wanted);
}

/* The code between descend() and the work has no frame pointer, and may use rbp otherwise. */
static __attribute__((noinline)) void spin_with(__u64 frame_pointer, __u64 stack_pointer)
{
	asm volatile(
		"mov %%rbp, %%r10; mov %%rsp, %%r11; mov %0, %%rbp; test %1, %1; cmovnz %1, %%rsp;"
		"mov $32768, %%ecx; jmp 1f;"
		".pushsection zibs_workloads, \"ax\"; 1: dec %%ecx; jnz 1b; jmp 2f; .popsection;"
		"2: mov %%r10, %%rbp; mov %%r11, %%rsp"
		:
		: "D"(frame_pointer), "S"(stack_pointer)
		: "rcx", "r10", "r11", "cc", "memory");
}

static __u64 forced_frame_pointer, forced_stack_pointer;

static void spin_forced(void)
{
	spin_with(forced_frame_pointer ?: innermost_frame, forced_stack_pointer);
}

TEST(frame_pointers_give_every_caller)
{
	int checked = 0;

	sample(DEPTH, spin_forced, 0, 0);
	for_each_stack(stack)
	{
		if (!is_in_workload(stack))
			continue;
		EXPECT_EQ(DEPTH,
			  occurrences(user_part(stack), stack->user_count, recursion_return));
		EXPECT_FALSE(stack->header.flags & ZIBS_STACK_F_USER_CUT);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST(a_deep_stack_is_cut_and_says_so)
{
	int checked = 0;

	sample(2 * ZIBS_STACK_FRAMES_MAX, spin_forced, 0, 0);
	for_each_stack(stack)
	{
		if (!is_in_workload(stack))
			continue;
		EXPECT_EQ(ZIBS_STACK_FRAMES_MAX, stack->user_count);
		EXPECT_TRUE(stack->header.flags & ZIBS_STACK_F_USER_CUT);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST(a_copy_holds_the_frames_and_not_the_environment)
{
	int checked = 0;

	sample(DEPTH, spin, 0, ZIBS_STACK_BYTES_MAX);
	for_each_stack(stack)
	{
		if (!is_in_workload(stack))
			continue;
		EXPECT_EQ(0, stack->user_count);
		EXPECT_EQ(ZIBS_STACK_USER_REGS, stack->reg_count);
		EXPECT_GE(in_copy(stack, MARKER), DEPTH + 1);
		EXPECT_GE(in_copy(stack, recursion_return), DEPTH);
		EXPECT_LE(user_part(stack)[DWARF_SP] + stack->copy_bytes, (__u64)environ);
		EXPECT_FALSE(stack->header.flags & ZIBS_STACK_F_USER_CUT);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST(a_copy_that_fills_its_limit_says_so)
{
	int checked = 0;

	sample(DEPTH, spin, 0, 64);
	for_each_stack(stack)
	{
		if (!is_in_workload(stack))
			continue;
		EXPECT_EQ(64, stack->copy_bytes);
		EXPECT_TRUE(stack->header.flags & ZIBS_STACK_F_USER_CUT);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST(beside_a_copy_the_walk_follows_frame_pointers_to_another_stack)
{
	static __u64 lower[2];
	int checked = 0;

	lower[1] = (__u64)spin;
	forced_frame_pointer = (__u64)lower;
	sample(DEPTH, spin_forced, ZIBS_SESSION_WALK_TOO, 64);
	forced_frame_pointer = 0;
	for_each_stack(stack)
	{
		if (!is_in_workload(stack))
			continue;
		ASSERT_EQ(2, stack->user_count);
		EXPECT_EQ(user_part(stack)[2 + DWARF_IP], user_part(stack)[0]);
		EXPECT_EQ(lower[1], user_part(stack)[1]);
		EXPECT_EQ(64, stack->copy_bytes);
		checked++;
	}
	EXPECT_GT(checked, 0);
}

TEST(kernel_frames_lead_back_to_the_system_call)
{
	int whole = 0;

	sample(DEPTH, call_kernel, 0, 0);
	REQUIRE(!(session.flags & ZIBS_SESSION_USER_ONLY), "the kernel is locked down");
	for_each_stack(stack) whole += stack->kernel_count >= 2 && is_in_workload(stack) &&
				       !(stack->header.flags & ZIBS_STACK_F_KERNEL_CUT);
	EXPECT_GT(whole, 0);
}

TEST(a_user_only_session_gets_no_kernel_frame)
{
	sample(DEPTH, cross_into_kernel, ZIBS_SESSION_USER_ONLY, 0);
	for_each_stack(stack) EXPECT_EQ(0, stack->kernel_count);
}

TEST(misleading_frame_pointers_end_the_walk)
{
	__u64 loop[2] = { (__u64)loop, (__u64)spin }, into_kernel[2] = { 0, KERNEL_TEXT };
	const __u64 starts[] = { (__u64)loop, (__u64)into_kernel, KERNEL_TEXT, (1ULL << 47) - 4104,
				 1ULL << 55 };

	for (size_t i = 0; i < sizeof(starts) / sizeof(starts[0]); i++) {
		int checked = 0;

		forced_frame_pointer = starts[i];
		sample(0, spin_forced, 0, 0);
		for_each_stack(stack)
		{
			if (!is_in_workload(stack))
				continue;
			EXPECT_EQ(i ? 1 : 2, stack->user_count);
			checked++;
		}
		EXPECT_GT(checked, 0);
	}
}

TEST(misleading_stack_pointers_copy_nothing)
{
	static const __u64 starts[] = { KERNEL_TEXT, ZIBS_PAGE_BYTES };

	for (size_t i = 0; i < sizeof(starts) / sizeof(starts[0]); i++) {
		int checked = 0;

		forced_stack_pointer = starts[i];
		sample(0, spin_forced, 0, 1024);
		for_each_stack(stack)
		{
			if (!is_in_workload(stack))
				continue;
			EXPECT_EQ(0, stack->copy_bytes);
			checked++;
		}
		EXPECT_GT(checked, 0);
	}
}

int main(int argc, char **argv)
{
	session.fd = session.client.socket = -1;
	return run_unless(sampling_obstacle(), argc, argv);
}
