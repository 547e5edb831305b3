/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads how to find a function's caller from the .eh_frame of this very process. libgcc and
 * libunwind keep their rules to themselves, take locks, and need a microsecond for a stack.
 */
#ifndef ZIBS_HEAP_CFI_H
#define ZIBS_HEAP_CFI_H

#include <stdbool.h>
#include <stdint.h>

enum frame_base {
	FRAME_UNKNOWN, /* there is no rule, or it takes more than an addition */
	FRAME_OUTERMOST,
	FRAME_FROM_RSP,
	FRAME_FROM_RBP,
};

/* The CFA is the caller's stack pointer, and the return address lies just below it. */
struct frame_rule {
	int32_t cfa_offset; /* from the base */
	int16_t rbp_offset; /* where rbp is saved, from the CFA; 0 if it is unchanged */
	uint8_t base;	    /* an enum frame_base */
};

/* The executable or a library. */
struct loaded_object {
	uintptr_t start;
	uintptr_t end;
	const uint8_t *eh_frame_hdr; /* or NULL */
};

/* Return: all zeros if nothing is loaded there. */
struct loaded_object loaded_object_at(uintptr_t address);
struct frame_rule frame_rule_at(uintptr_t return_address);

static inline bool loaded_object_holds(const struct loaded_object *object, uintptr_t address)
{
	return address >= object->start && address < object->end;
}

#endif
