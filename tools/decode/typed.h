/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses IBS registers as people type them, or paste them from perf, rdmsr or a bug report. */
#ifndef ZIBS_TYPED_H
#define ZIBS_TYPED_H

#include <zibs.h>

#define TYPED_REGISTERS 12

struct typed_registers {
	struct zibs_register_value regs[TYPED_REGISTERS];
	size_t count;
	const char *maybe_decimal; /* the name of a register whose value looked decimal, or NULL */
};

int typed_registers_parse(struct typed_registers *typed, const char *text, struct zibs_error *err);

#endif
