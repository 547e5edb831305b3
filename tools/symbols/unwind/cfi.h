/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One step of unwinding by call frame information, on a copy of the stack. x86-64 only. */
#ifndef ZIBS_CFI_H
#define ZIBS_CFI_H

#include <elfutils/libdw.h>

#include "lib/recording.h"

/* By DWARF's numbers. */
#define CFI_BP 6
#define CFI_SP 7
#define CFI_IP 16

/* Nearly all are an offset from a register or from the frame's address, and have no @ops. */
struct cfi_formula {
	int64_t offset;
	const Dwarf_Op *ops;
	uint32_t op_count;
	uint32_t reg; /* that the frame's address counts from; in the others, the one to restore */
};

/* A signal's trampoline, whose caller was interrupted and made no call. */
#define CFI_SIGNAL (1U << 0)
/* Nothing called this code: the thread began here. */
#define CFI_FIRST_FRAME (1U << 1)
/* The same, but only while rbp is 0. */
#define CFI_FIRST_IF_NO_BP (1U << 2)
/* It has set rbp, although the frame's address counts from the stack pointer. */
#define CFI_KEEPS_FRAME_POINTER (1U << 3)

/*
 * How to get from the registers at one instruction to those of its caller. The caller's stack
 * pointer is the frame's address, and a register that is not among @saved keeps its value.
 */
struct cfi_rule {
	uint32_t flags;
	uint32_t saved_count;
	struct cfi_formula address;
	struct cfi_formula saved[ZIBS_STACK_USER_REGS];
};

/* For code that keeps a frame pointer. */
extern const struct cfi_rule cfi_frame_pointer_rule;

/* Return: a lasting copy, which ends after the last of @saved. Most instructions share a few. */
const struct cfi_rule *cfi_rule_intern(const struct cfi_rule *rule);
/* Return: an interned rule, or NULL if libdw's makes no sense. */
const struct cfi_rule *cfi_rule_of_frame(Dwarf_Frame *frame);
bool cfi_rule_uses_frame_pointer(const struct cfi_rule *rule);

struct cfi_state {
	uint64_t regs[ZIBS_STACK_USER_REGS];
	const uint8_t *copy;
	uint64_t copy_start;
	uint64_t copy_bytes;
};

enum cfi_result {
	CFI_STEPPED,
	CFI_OUTERMOST,
	CFI_PAST_COPY,
	CFI_FAILED,
};

/* Reads a word of the copy. Return: CFI_STEPPED if it is there. */
enum cfi_result cfi_load(const struct cfi_state *state, uint64_t address, uint64_t *value);
/* A step that fails leaves the registers as they were. */
enum cfi_result cfi_step(const struct cfi_rule *rule, struct cfi_state *state);

#endif
