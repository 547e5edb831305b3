/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loaders and packers put a binary's code into anonymous memory, where it looks like generated
 * code. A thread looks at each such mapping while its process lives. Where it finds the original,
 * the recording gets a mapping of that file on top of the anonymous one.
 *
 * Memory that cannot be written changes only with a new mapping, so a name holds from the mapping's
 * time on. Writable memory can change unannounced, and is named from the first look that finds the
 * code to the last.
 */
#ifndef ZIBS_COPIES_H
#define ZIBS_COPIES_H

#include "lib/recording.h"

struct copies;

/* @fd is the file that @map names, which is closed afterwards; or negative if @map is anonymous. */
typedef void (*copies_found_fn)(const struct zibs_sideband *map, int fd, void *arg);

struct copies *copies_create(copies_found_fn found, void *arg);
void copies_destroy(struct copies *copies);

/* Tells of an executable anonymous mapping. */
void copies_note(struct copies *copies, const struct zibs_sideband *map);
/* Tells of a new process, which inherits its parent's code but can then change it by itself. */
void copies_note_fork(struct copies *copies, const struct zibs_sideband *fork);
/* Tells that mappings up to that time may have gone unreported. */
void copies_note_loss(struct copies *copies, uint64_t end_ns);
/* After each drain: starts the looks at new mappings, and passes on the results of earlier ones. */
void copies_step(struct copies *copies);
/* Ends the looking. One more drain and step then pass on the last results. */
void copies_stop(struct copies *copies);

#endif
