// SPDX-License-Identifier: GPL-2.0-or-later
/* In assembly, so that no compiler or option changes what is measured. */
#include "counters/roofline/kernels.h"

#ifdef __x86_64__

/* Enough to hide a latency of six cycles from two pipes. */
#define CHAINS 12
#define EACH_CHAIN ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11; "
#define ROUNDS 4096

#define VECTORS                                                                                  \
	"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
		"xmm11", "xmm12"

/* As a double or as two floats, its square adds up to no denormal or infinity. */
static const uint64_t operand = 0x3f8000013f800001;

/* clang-format off */
#define DEFINE_ARITHMETIC(name, instruction, wide, reg, elements)			\
	static uint64_t name(void *buffer __attribute__((unused)),			\
			     size_t bytes __attribute__((unused)))			\
	{										\
		uint64_t left = ROUNDS;							\
											\
		asm volatile("vbroadcastsd %1, %%" wide "12; "				\
			     EACH_CHAIN "vmovaps %%" reg "12, %%" reg "\\n; .endr; "	\
			     ".p2align 6; 1: "						\
			     EACH_CHAIN instruction " %%" reg "12, %%" reg "12, %%" reg "\\n; " \
			     ".endr; dec %0; jnz 1b; vzeroupper"			\
			     : "+r"(left) : "m"(operand) : "cc", VECTORS);		\
		return 2ULL * (elements) * CHAINS * ROUNDS;				\
	}

/* @access does one vector, at the offset `at` from %0. */
#define DEFINE_SWEEP(name, access, width, traffic)					\
	static uint64_t name(void *buffer, size_t bytes)				\
	{										\
		const char *end = (char *)buffer + bytes;				\
											\
		asm volatile(".p2align 6; 1: .set at, 0; .rept %c2 / " #width "; "	\
			     access "; .set at, at + " #width "; .endr; "		\
			     "add %2, %0; cmp %1, %0; jb 1b; vzeroupper"		\
			     : "+r"(buffer) : "r"(end), "i"(KERNEL_STEP_BYTES)		\
			     : "cc", "memory", "xmm0");					\
		return (traffic) * (uint64_t)bytes;					\
	}

#define DEFINE_SET(set, text, reg, width)						\
	DEFINE_ARITHMETIC(set##_single, "vfmadd231ps", reg, reg, (width) / 4)		\
	DEFINE_ARITHMETIC(set##_double, "vfmadd231pd", reg, reg, (width) / 8)		\
	DEFINE_SWEEP(set##_read, "vmovaps at(%0), %%" reg "0", width, 1)		\
	DEFINE_SWEEP(set##_update, "vmovaps at(%0), %%" reg "0; vmovaps %%" reg "0, at(%0)", \
		     width, 2)								\
	static const struct kernel_set set = {						\
		text, { set##_single, set##_double, scalar, set##_read, set##_update }	\
	};

DEFINE_ARITHMETIC(scalar, "vfmadd231sd", "ymm", "xmm", 1)
DEFINE_SET(avx, "AVX", "ymm", 32)
DEFINE_SET(avx512, "AVX-512", "zmm", 64)
/* clang-format on */

const struct kernel_set *kernels_for_this_cpu(void)
{
	if (!__builtin_cpu_supports("avx") || !__builtin_cpu_supports("fma"))
		return NULL;
	return __builtin_cpu_supports("avx512f") ? &avx512 : &avx;
}

#else

const struct kernel_set *kernels_for_this_cpu(void)
{
	return NULL;
}

#endif
