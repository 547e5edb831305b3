// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/stacks.h"

#define SHAPE_PRESENT (1U << 0)
#define SHAPE_REGS (1U << 1)
#define SHAPE_FLAGS_SHIFT 2
/* A small part comes from a low rate. It has fewer repeats to find, and there is time to look. */
#define SMALL_PART_BYTES (512U << 10)
#define SMALL_PART_LEVEL 5
#define WORD sizeof(uint64_t)
#define REGS_BYTES (ZIBS_STACK_USER_REGS * WORD)

static size_t frame_count(const struct zibs_stack *stack)
{
	return (size_t)stack->kernel_count + stack->user_count;
}

void zibs_stacks_release(struct zibs_stacks *stacks)
{
	for (size_t i = 0; i < ZIBS_STACK_PARTS; i++)
		zibs_buffer_release(&stacks->parts[i]);
	zibs_buffer_release(&stacks->rows);
}

/* The first frame is near the sample's ip, and would spoil the repetition of the others. */
static void put_frames(struct zibs_buffer *parts, const struct zibs_sample *sample)
{
	const struct zibs_stack *stack = sample->stack;
	uint64_t skid = stack->frames[0] - sample->ip;

	zibs_put_varint(&parts[ZIBS_STACK_SKIDS], skid << 1 ^ -(skid >> 63));
	zibs_put_le(&parts[ZIBS_STACK_FRAMES], 0, WORD);
	zibs_put(&parts[ZIBS_STACK_FRAMES], stack->frames + 1, (frame_count(stack) - 1) * WORD);
}

static void put_copy(struct zibs_buffer *parts, const struct zibs_stack *stack)
{
	size_t size = MIN(stack->copy_bytes, ZIBS_MAX_COPY_BYTES);

	zibs_put_varint(&parts[ZIBS_STACK_SHAPES], size);
	zibs_put(&parts[ZIBS_STACK_COPIES], stack->regs, REGS_BYTES);
	zibs_put(&parts[ZIBS_STACK_COPIES], stack->copy, size);
	zibs_put_le(&parts[ZIBS_STACK_COPIES], 0, -size % WORD);
}

static void put_stack(struct zibs_buffer *parts, const struct zibs_sample *sample)
{
	const struct zibs_stack *stack = sample->stack;

	zibs_put_varint(&parts[ZIBS_STACK_SHAPES], SHAPE_PRESENT | (stack->regs ? SHAPE_REGS : 0) |
							   stack->flags << SHAPE_FLAGS_SHIFT);
	zibs_put_varint(&parts[ZIBS_STACK_SHAPES], stack->kernel_count);
	zibs_put_varint(&parts[ZIBS_STACK_SHAPES], stack->user_count);
	if (frame_count(stack))
		put_frames(parts, sample);
	if (stack->regs)
		put_copy(parts, stack);
}

size_t zibs_stacks_add(struct zibs_stacks *stacks, const struct zibs_sample *sample)
{
	if (sample->stack)
		put_stack(stacks->parts, sample);
	else
		zibs_put_varint(&stacks->parts[ZIBS_STACK_SHAPES], 0);
	return stacks->parts[ZIBS_STACK_FRAMES].size + stacks->parts[ZIBS_STACK_COPIES].size;
}

static void put_part(const struct zibs_buffer *part, ZSTD_CCtx *zstd, struct zibs_buffer *out)
{
	size_t start = out->size, size = ZSTD_compressBound(part->size);
	void *frame = zibs_buffer_grow(out, size);

	if (frame)
		size = ZSTD_compressCCtx(zstd, frame, size, part->data, part->size,
					 part->size < SMALL_PART_BYTES ? SMALL_PART_LEVEL : 1);
	if (!frame || part->failed || ZSTD_isError(size)) {
		out->failed = true;
		return;
	}
	out->size = start + size;
	zibs_put_size_at(out, start);
}

void zibs_stacks_pack(struct zibs_stacks *stacks, ZSTD_CCtx *zstd, struct zibs_buffer *out)
{
	for (size_t i = 0; i < ZIBS_STACK_PARTS; i++) {
		put_part(&stacks->parts[i], zstd, out);
		stacks->parts[i].size = 0;
	}
}

static void take_frames(struct zibs_bytes *parts, uint64_t ip, struct zibs_stack *stack)
{
	uint64_t skid = zibs_take_varint(&parts[ZIBS_STACK_SKIDS]);
	/* The bytes are those of our own buffer. */
	uint64_t *frames = (void *)zibs_take(&parts[ZIBS_STACK_FRAMES], frame_count(stack) * WORD);

	if (frames)
		frames[0] = ip + (skid >> 1 ^ -(skid & 1));
	stack->frames = frames;
}

static bool take_copy(struct zibs_bytes *parts, struct zibs_stack *stack, bool wanted)
{
	uint64_t size = zibs_take_varint(&parts[ZIBS_STACK_SHAPES]);

	if (!wanted)
		return true;
	stack->regs = zibs_take(&parts[ZIBS_STACK_COPIES], REGS_BYTES);
	stack->copy = zibs_take(&parts[ZIBS_STACK_COPIES], size + -size % WORD);
	stack->copy_bytes = size;
	return size <= ZIBS_MAX_COPY_BYTES;
}

static bool take_stack(struct zibs_bytes *parts, struct zibs_sample *sample,
		       struct zibs_stack *stack, bool copies)
{
	uint64_t shape = zibs_take_varint(&parts[ZIBS_STACK_SHAPES]), kernel_count, user_count;

	if (!(shape & SHAPE_PRESENT))
		return true;
	kernel_count = zibs_take_varint(&parts[ZIBS_STACK_SHAPES]);
	user_count = zibs_take_varint(&parts[ZIBS_STACK_SHAPES]);
	if (kernel_count > UINT16_MAX || user_count > UINT16_MAX)
		return false;
	*stack = (struct zibs_stack){ .kernel_count = kernel_count,
				      .user_count = user_count,
				      .flags = shape >> SHAPE_FLAGS_SHIFT };
	sample->stack = stack;
	if (frame_count(stack))
		take_frames(parts, sample->ip, stack);
	return !(shape & SHAPE_REGS) || take_copy(parts, stack, copies);
}

int zibs_stacks_unpack(struct zibs_stacks *stacks, struct zibs_bytes in,
		       struct zibs_sample *samples, size_t count, bool copies)
{
	struct zibs_stack *rows = zibs_buffer_renew(&stacks->rows, count * sizeof(*rows));
	struct zibs_bytes parts[ZIBS_STACK_PARTS] = { 0 };

	if (!rows)
		return -ENOMEM;
	for (size_t i = 0; i < (copies ? ZIBS_STACK_PARTS : ZIBS_STACK_COPIES); i++) {
		int ret = zibs_decompress(zibs_take_sized(&in), ZIBS_MAX_STACK_PART_BYTES,
					  &stacks->parts[i]);

		if (ret)
			return ret;
		parts[i] = zibs_bytes_of(stacks->parts[i].data, stacks->parts[i].size);
	}
	for (size_t i = 0; i < count; i++)
		if (!take_stack(parts, &samples[i], &rows[i], copies))
			return -EBADMSG;
	for (size_t i = 0; i < ZIBS_STACK_PARTS; i++)
		if (parts[i].bad)
			return -EBADMSG;
	return 0;
}

size_t zibs_stack_size(const struct zibs_stack *stack)
{
	return sizeof(*stack) + frame_count(stack) * WORD +
	       (stack->regs ? REGS_BYTES + stack->copy_bytes : 0);
}

/* Return: where the bytes now are. */
static const void *append(uint8_t **end, const void *data, size_t size)
{
	const void *start = *end;

	if (size)
		*end = mempcpy(*end, data, size);
	return start;
}

struct zibs_stack *zibs_stack_duplicate(const struct zibs_stack *stack)
{
	struct zibs_stack *twin = malloc(zibs_stack_size(stack));
	uint8_t *end;

	if (!twin)
		return NULL;
	end = (uint8_t *)(twin + 1);
	*twin = *stack;
	twin->frames = append(&end, stack->frames, frame_count(stack) * WORD);
	if (stack->regs) {
		twin->regs = append(&end, stack->regs, REGS_BYTES);
		twin->copy = append(&end, stack->copy, stack->copy_bytes);
	}
	return twin;
}
