/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The unwinding rules of one binary, each worked out once. They come from the first of these that
 * covers the place: Go's table, .eh_frame, .debug_frame, the instructions, the frame pointer.
 */
#ifndef ZIBS_RULES_H
#define ZIBS_RULES_H

#include "base/map.h"
#include "symbols/binary/object.h"
#include "symbols/unwind/cfi.h"

/* One thread's. It starts as zeros. */
struct rules {
	struct map by_offset;
	struct map frame_bytes; /* by offset too */
	Dwarf_CFI *eh_frame;
};

void rules_release(struct rules *rules);
/* Before the object is closed. The rules that are known stay. */
void rules_forget_object(struct rules *rules);

/* The two parts of the work that wait for a disk. rules_find() does them if nobody has. */
void rules_read_eh_frame(struct rules *rules, struct object *object);
Dwarf_CFI *rules_read_debug_frame(struct object *object);

/* Return: what rules_find() has answered for @offset, or NULL. */
static inline const struct cfi_rule *rules_known(const struct rules *rules, uint64_t offset)
{
	const struct cfi_rule **rule =
		rules->by_offset.count ? map_find(&rules->by_offset, &offset, 1) : NULL;

	return rule ? *rule : NULL;
}

/* At @offset an instruction starts. Without this, it is the last byte of a call. */
#define RULES_INTERRUPTED (1U << 0)
/* Return NULL rather than look for .debug_frame. */
#define RULES_EH_FRAME_ONLY (1U << 1)

/* For an @offset that is not known yet. The rule lasts as long as the program. */
const struct cfi_rule *rules_find(struct rules *rules, struct object *object, uint64_t offset,
				  unsigned int flags);
/* Of a function that keeps a frame pointer: how far that lies above its rsp at least, or -1. */
int64_t rules_frame_bytes(struct rules *rules, struct object *object, uint64_t offset);

#endif
