/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stacks of a block of samples. They are laid out as the reader uses them, with what differs
 * from one sample to the next set apart, and zstd finds what repeats.
 */
#ifndef ZIBS_STACKS_H
#define ZIBS_STACKS_H

#include "lib/file/parts.h"
#include "lib/stack.h"

#define ZIBS_MAX_COPY_BYTES (1U << 20)

enum zibs_stack_section {
	ZIBS_STACK_SHAPES,
	ZIBS_STACK_SKIDS,
	ZIBS_STACK_FRAMES,
	ZIBS_STACK_COPIES,
	ZIBS_STACK_SECTIONS,
};

#endif
