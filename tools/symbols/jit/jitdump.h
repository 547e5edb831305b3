/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * jit-PID.dump, in which a runtime logs each piece of code with its time, bytes and lines. It maps
 * the file as executable, so that a recording has its path. Linux specifies the format, in
 * tools/perf/Documentation/jitdump-specification.txt.
 */
#ifndef ZIBS_JITDUMP_H
#define ZIBS_JITDUMP_H

#include "symbols/jit/jit_history.h"

/* Whether it is a runtime's mapping of its dump. */
bool jitdump_is_announced_by(const struct zibs_sideband *change);

/* Whether it is a dump that does not end within a record, as it does while a buffer is unwritten.
 */
bool jitdump_is_whole(const void *data, size_t size);
/*
 * @data must outlive the history. The records' times are used if they all lie within @plausible;
 * else they are on another clock than the samples'.
 */
void jitdump_parse(struct jit_history *history, uint32_t pid, const void *data, size_t size,
		   struct zibs_range plausible);

#endif
