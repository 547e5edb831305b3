// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/syscall.h>

#include "workloads.h"

#define WORKLOAD __attribute__((noinline, aligned(64), section("zibs_workloads")))
#define KERNEL_TEXT 0xffffffff81000000

/* @body may use the line at %1, the constant in %rdx, and %rax, %rcx and %r11. */
#define REPEAT(times, body)                                                           \
	do {                                                                          \
		unsigned long left = (times);                                         \
		asm volatile("1: " body "; dec %0; jnz 1b"                            \
			     : "+b"(left)                                             \
			     : "S"(workload_line), "d"(KERNEL_TEXT), "i"(SYS_getppid) \
			     : "rax", "rcx", "r11", "cc", "memory");                  \
	} while (0)

extern const char __start_zibs_workloads[], __stop_zibs_workloads[];

_Alignas(64) char workload_line[64];

WORKLOAD void spin(void)
{
	REPEAT(SPIN_OPS / 32, ".rept 30; add $1, %%rax; .endr");
}

WORKLOAD void use_memory(void)
{
	REPEAT(16384, "mov (%1), %%rax; add $1, %%rax; mov %%rax, 8(%1)");
}

WORKLOAD void miss_data(void)
{
	REPEAT(2048, "clflush (%1); mfence; mov (%1), %%rax; lfence");
}

WORKLOAD void miss_code(void)
{
	REPEAT(512, "clflush 2f(%%rip); mfence; lfence; jmp 2f; .balign 256; 2:");
}

WORKLOAD void stream_stores(void)
{
	REPEAT(4096, "movnti %%rax, (%1); mov 8(%1), %%rcx");
}

WORKLOAD void cross_into_kernel(void)
{
	REPEAT(64, ".rept 64; prefetcht0 (%%rdx); mov (%1), %%rax; .endr; mov %3, %%eax; syscall");
}

WORKLOAD void call_kernel(void)
{
	REPEAT(256, "mov %3, %%eax; syscall");
}

bool in_workload(__u64 address)
{
	return address >= (__u64)__start_zibs_workloads && address < (__u64)__stop_zibs_workloads;
}
