/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The side-band that a file needs if it begins in mid-run: the mappings and names of the tasks that
 * are still there. It grows with those tasks, and not with the length of the run.
 */
#ifndef ZIBS_PROLOGUE_H
#define ZIBS_PROLOGUE_H

#include "lib/recording.h"

struct prologue;

struct prologue *prologue_create(void);
void prologue_destroy(struct prologue *prologue);

/* A sink's member "sideband", whose @arg is the prologue. */
int prologue_note(const struct zibs_sideband *change, void *arg);
/* Call it often. No sample or side-band from before @settled_ns may be still to come. */
void prologue_tidy(struct prologue *prologue, uint64_t settled_ns);
/* Return: false past the last record. @record lives until the prologue changes. */
bool prologue_get(const struct prologue *prologue, size_t index, struct zibs_sideband *record);

#endif
