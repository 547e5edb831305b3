/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stacks of a block of samples. They are laid out as the reader uses them, with what differs
 * from one sample to the next set apart, and zstd finds what repeats.
 */
#ifndef ZIBS_STACKS_H
#define ZIBS_STACKS_H

#include <zstd.h>

#include "lib/bytes.h"
#include "lib/recording.h"

#define ZIBS_MAX_STACK_PART_BYTES (16U << 20)
#define ZIBS_MAX_COPY_BYTES (1U << 20)

enum zibs_stack_part {
	ZIBS_STACK_SHAPES,
	ZIBS_STACK_SKIDS,
	ZIBS_STACK_FRAMES,
	ZIBS_STACK_COPIES,
	ZIBS_STACK_PARTS,
};

/* Plain, on their way to a file or from it. It starts as zeros. */
struct zibs_stacks {
	struct zibs_buffer parts[ZIBS_STACK_PARTS];
	struct zibs_buffer rows; /* when read: a struct zibs_stack for each sample */
};

void zibs_stacks_release(struct zibs_stacks *stacks);

/* For every sample of the block, also one without a stack. Return: the bytes now held. */
size_t zibs_stacks_add(struct zibs_stacks *stacks, const struct zibs_sample *sample);
/* Appends a chunk's payload to @out, and empties @stacks. */
void zibs_stacks_pack(struct zibs_stacks *stacks, ZSTD_CCtx *zstd, struct zibs_buffer *out);
/*
 * Gives @samples their stacks, which live in @stacks. Without @copies they have only their frames.
 * Return: 0, -ENOMEM, -E2BIG or -EBADMSG.
 */
int zibs_stacks_unpack(struct zibs_stacks *stacks, struct zibs_bytes in,
		       struct zibs_sample *samples, size_t count, bool copies);

/* Of a stack and all that it points to. */
size_t zibs_stack_size(const struct zibs_stack *stack);
/* Return: a copy in one piece, for free(), or NULL. */
struct zibs_stack *zibs_stack_duplicate(const struct zibs_stack *stack);

#endif
