/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What QEMU calls; hooks.sh says from where. A CPU without a profile is left as it was. */
#ifndef ZEN_HOOKS_H
#define ZEN_HOOKS_H

#include "cpu.h"

void zen_add_properties(ObjectClass *class);
void zen_reset(X86CPU *x86);
void zen_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* @between: the running block has finished, as opposed to one of its instructions faulting. */
void zen_interrupt(CPUX86State *env, int vector, bool between);
void zen_halt(CPUX86State *env);

/* These return whether the register is the model's. The first three may raise #GP instead. */
bool zen_rdmsr(CPUX86State *env, uintptr_t return_address);
bool zen_wrmsr(CPUX86State *env, uint64_t value, uintptr_t return_address);
bool zen_bank_msr(CPUX86State *env, const uint64_t *value, uintptr_t return_address);
bool zen_apic_read(X86CPU *x86, hwaddr offset, uint32_t *value);
bool zen_apic_write(X86CPU *x86, hwaddr offset, uint32_t value);

/* Returns only on a CPU without a profile. */
void zen_rdpmc(CPUX86State *env, uintptr_t return_address);

/* Bits to add to the APIC's version register. */
uint32_t zen_apic_version(X86CPU *x86);

/* The guest's clock and TSC, given the host's; and how long the host waits for a guest's timer. */
int64_t zen_clock_ns(int64_t host_ns);
int64_t zen_clock_ticks(int64_t host_ticks);
int64_t zen_clock_host_wait_ns(int64_t guest_ns);

/* Before a block is translated from the bytes at @code, and after it is published. */
void zen_remember_code(target_ulong pc, const void *code);
void zen_recheck_code(TranslationBlock *tb, target_ulong pc, const void *code);

#endif
