/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops that measure roofs. Each keeps one part of a core as busy as it can be. */
#ifndef ZIBS_KERNELS_H
#define ZIBS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#define KERNEL_STEP_BYTES 512 /* a buffer's size is a multiple of this, and so is its address */

enum kernel_kind {
	KERNEL_SINGLE, /* vector multiply-adds */
	KERNEL_DOUBLE,
	KERNEL_SCALAR, /* multiply-adds of one double */
	KERNEL_READ,
	KERNEL_UPDATE, /* each byte is read and written, and counts twice */
	KERNEL_KINDS,
};

/* One pass. Return: the FLOPs that it did, or the bytes that it moved. */
typedef uint64_t (*kernel_fn)(void *buffer, size_t bytes);

struct kernel_set {
	const char *name; /* of the instructions */
	kernel_fn run[KERNEL_KINDS];
};

/* The widest that this CPU has, or NULL without AVX and FMA. */
const struct kernel_set *kernels_for_this_cpu(void);

#endif
