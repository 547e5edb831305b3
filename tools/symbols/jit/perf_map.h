/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A runtime that compiles as it goes lists its code in /tmp/perf-PID.map, as "START SIZE NAME". The
 * lines have no times, so whoever can looks at the file again and again, and notes what is new.
 */
#ifndef ZIBS_PERF_MAP_H
#define ZIBS_PERF_MAP_H

#include <sys/stat.h>

#include "symbols/jit/jit_history.h"

#define PERF_MAP_NAME "perf-%d.map"
/* For all maps and dumps together, since any recorded process can make one of any size. */
#define JIT_BUDGET_BYTES (1UL << 30)

/* Adds @bytes to @spent, if the budget has room for them. */
bool jit_spend(size_t *spent, size_t bytes);
/* What a map takes of the budget: its text, and what is kept for each line. */
size_t perf_map_cost(const char *text, size_t size);

/* Adds all of a map's lines with one window. Those that make no sense are passed over. */
void perf_map_parse(struct jit_history *history, uint32_t pid, const char *text, size_t size,
		    struct window written);

/* All that was seen of one process's map, with times. */
struct map_log;

/* @spent is shared by all logs. One for which the budget has no more room is dropped. */
struct map_log *map_log_create(size_t *spent);
void map_log_destroy(struct map_log *log);
/* For a map that grows. What it had before the process was born is another process's. */
void map_log_look(struct map_log *log, int fd, uint64_t born_ns);
/*
 * For a map that is written whole each time, and lists the code that there is then. @asked_ns is
 * when it was asked for, if that has just been done in full; else 0.
 */
void map_log_look_at_snapshot(struct map_log *log, int fd, uint64_t born_ns, uint64_t asked_ns);
bool map_log_was_dropped(const struct map_log *log);
bool map_log_is_empty(const struct map_log *log);
void map_log_pour(const struct map_log *log, struct jit_history *history, uint32_t pid);

/* A time by which the file was last written, on a clock @wall_offset_ns behind the wall's. */
int64_t written_by_ns(const struct stat *status, uint64_t wall_offset_ns);

#endif
