/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices the programs whose heap is not tracked, and tells the user why. */
#ifndef ZIBS_HEAP_PROGRAMS_H
#define ZIBS_HEAP_PROGRAMS_H

#include "lib/recording.h"

struct heap_programs;

struct heap_programs *heap_programs_create(void);
void heap_programs_destroy(struct heap_programs *programs);

/* These two are called in order of time. The first takes forks, execs and mappings of code. */
void heap_programs_note(struct heap_programs *programs, const struct zibs_sideband *change);
/* A heap_start_fn, whose @arg is the programs. */
void heap_programs_note_start(uint32_t pid, bool has_own_malloc, void *arg);

void heap_programs_warn(struct heap_programs *programs);

#endif
