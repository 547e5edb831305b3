/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One step of unwinding by call frame information, on a copy of the stack. x86-64 only. */
#ifndef ZIBS_CFI_H
#define ZIBS_CFI_H

#include "symbols/symbols.h"

/* By DWARF's numbers. */
#define CFI_BP 6
#define CFI_SP 7
#define CFI_IP 16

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

/* How to get from the registers at one instruction to those of its caller. */
struct cfi_rule;

/* One thread's. It asks libdw once for each location. */
struct cfi_cache;

struct cfi_cache *cfi_cache_create(struct symbolizer *symbolizer, size_t binary_count);
void cfi_cache_destroy(struct cfi_cache *cache);
/* From .eh_frame, or else .debug_frame. NULL if there is none. It lives as long as the cache. */
const struct cfi_rule *cfi_rule_at(struct cfi_cache *cache, const struct zibs_location *location);
/* For code that keeps a frame pointer. */
const struct cfi_rule *cfi_frame_pointer_rule(void);

/* Whether it is a signal's trampoline, whose caller was interrupted and made no call. */
bool cfi_rule_is_signal(const struct cfi_rule *rule);
bool cfi_rule_uses_frame_pointer(const struct cfi_rule *rule);
enum cfi_result cfi_step(const struct cfi_rule *rule, struct cfi_state *state);

#endif
