/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binaries in which a probe's function is looked for: the target's program and libraries. */
#ifndef ZIBS_PROBE_BINARIES_H
#define ZIBS_PROBE_BINARIES_H

#include "run/targets.h"
#include "symbols/binary/object.h"
#include "symbols/symtab.h"

struct probed_binary {
	char *name; /* its path, as the target sees it */
	char *link; /* a path that leads zibs to that very file; NULL for the kernel */
	pid_t pid;  /* a process that runs it, or 0 */
	/* These are set by probed_binary_open(). */
	struct object *object;
	struct symtab *functions;
	struct symtab *unnamed_functions;
};

/*
 * The target's, programs first; or only the one that the user has @named, unless that is NULL.
 * Return: an array of struct probed_binary, for g_ptr_array_unref().
 */
GPtrArray *probed_binaries(const struct targets *targets, const char *named);
/* Return: whether it is a binary for x86-64. The kernel is one only if its vmlinux is here. */
bool probed_binary_open(struct probed_binary *binary);
/* The function around @offset, even if it has no symbol; or NULL. */
const struct function *probed_binary_function(struct probed_binary *binary, uint64_t offset);
/* Whether a process may map it without being an instance of it. */
bool probed_binary_is_library(const struct probed_binary *binary);

#endif
