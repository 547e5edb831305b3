// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/stacks.h"
#include "lib/file/reader.h"

#define SHAPE_PRESENT (1U << 0)
#define SHAPE_REGS (1U << 1)
#define SHAPE_FLAGS_SHIFT 2
#define WORD sizeof(uint64_t)

/* The first frame is near the sample's ip, and would spoil the repetition of the others. */
static void put_frames(struct zibs_buffer *sections, const struct zibs_sample *sample)
{
	const struct zibs_stack *stack = sample->stack;
	uint64_t skid = stack->frames[0] - sample->ip;

	zibs_put_varint(&sections[ZIBS_STACK_SKIDS], skid << 1 ^ -(skid >> 63));
	zibs_put_le(&sections[ZIBS_STACK_FRAMES], 0, WORD);
	zibs_put(&sections[ZIBS_STACK_FRAMES], stack->frames + 1,
		 (zibs_stack_frame_count(stack) - 1) * WORD);
}

static void put_copy(struct zibs_buffer *sections, const struct zibs_stack *stack)
{
	size_t size = MIN(stack->copy_bytes, ZIBS_MAX_COPY_BYTES);

	zibs_put_varint(&sections[ZIBS_STACK_SHAPES], size);
	zibs_put(&sections[ZIBS_STACK_COPIES], stack->regs, ZIBS_STACK_REGS_BYTES);
	zibs_put(&sections[ZIBS_STACK_COPIES], stack->copy, size);
	zibs_put_le(&sections[ZIBS_STACK_COPIES], 0, -size % WORD);
}

static void put_stack(struct zibs_buffer *sections, const struct zibs_sample *sample)
{
	const struct zibs_stack *stack = sample->stack;

	if (!stack) {
		zibs_put_varint(&sections[ZIBS_STACK_SHAPES], 0);
		return;
	}
	zibs_put_varint(&sections[ZIBS_STACK_SHAPES], SHAPE_PRESENT |
							      (stack->regs ? SHAPE_REGS : 0) |
							      stack->flags << SHAPE_FLAGS_SHIFT);
	zibs_put_varint(&sections[ZIBS_STACK_SHAPES], stack->kernel_count);
	zibs_put_varint(&sections[ZIBS_STACK_SHAPES], stack->user_count);
	if (zibs_stack_frame_count(stack))
		put_frames(sections, sample);
	if (stack->regs)
		put_copy(sections, stack);
}

static void take_frames(struct zibs_bytes *sections, uint64_t ip, struct zibs_stack *stack)
{
	uint64_t skid = zibs_take_varint(&sections[ZIBS_STACK_SKIDS]);
	/* The bytes are those of our own buffer. */
	uint64_t *frames = (void *)zibs_take(&sections[ZIBS_STACK_FRAMES],
					     zibs_stack_frame_count(stack) * WORD);

	if (frames)
		frames[0] = ip + (skid >> 1 ^ -(skid & 1));
	stack->frames = frames;
}

static bool take_copy(struct zibs_bytes *sections, struct zibs_stack *stack, bool wanted)
{
	uint64_t size = zibs_take_varint(&sections[ZIBS_STACK_SHAPES]);

	if (!wanted)
		return true;
	stack->regs = zibs_take(&sections[ZIBS_STACK_COPIES], ZIBS_STACK_REGS_BYTES);
	stack->copy = zibs_take(&sections[ZIBS_STACK_COPIES], size + -size % WORD);
	stack->copy_bytes = size;
	return size <= ZIBS_MAX_COPY_BYTES;
}

static bool take_stack(struct zibs_bytes *sections, struct zibs_sample *sample, void *row,
		       bool copies)
{
	struct zibs_stack *stack = row;
	uint64_t shape = zibs_take_varint(&sections[ZIBS_STACK_SHAPES]), kernel_count, user_count;

	if (!(shape & SHAPE_PRESENT))
		return true;
	kernel_count = zibs_take_varint(&sections[ZIBS_STACK_SHAPES]);
	user_count = zibs_take_varint(&sections[ZIBS_STACK_SHAPES]);
	if (kernel_count > UINT16_MAX || user_count > UINT16_MAX)
		return false;
	*stack = (struct zibs_stack){ .kernel_count = kernel_count,
				      .user_count = user_count,
				      .flags = shape >> SHAPE_FLAGS_SHIFT };
	sample->stack = stack;
	if (zibs_stack_frame_count(stack))
		take_frames(sections, sample->ip, stack);
	return !(shape & SHAPE_REGS) || take_copy(sections, stack, copies);
}

static size_t size_of(const void *stack)
{
	return zibs_stack_size(stack);
}

static void *duplicate(const void *stack)
{
	return zibs_stack_duplicate(stack);
}

const struct zibs_part_type zibs_stack_part = {
	.chunk = ZIBS_CHUNK_STACKS,
	.event_flag = ZIBS_SAMPLER_STACKS,
	.want = ZIBS_WANT_STACKS,
	.row_bytes = sizeof(struct zibs_stack),
	.section_count = ZIBS_STACK_SECTIONS,
	.place_sections = ZIBS_STACK_COPIES,
	.put = put_stack,
	.take = take_stack,
	.size = size_of,
	.duplicate = duplicate,
};
