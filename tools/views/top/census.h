/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What side-band that has left the window still says: each living task's name and mappings. */
#ifndef ZIBS_CENSUS_H
#define ZIBS_CENSUS_H

#include <glib.h>

#include "recording.h"

/* A copy that owns its binary's name, and can be shared. */
struct zibs_sideband *sideband_keep(const struct zibs_sideband *sideband);
void sideband_drop(void *kept);

struct census;

struct census *census_new(void);
void census_free(struct census *census);
/* @kept is from sideband_keep(). Records may come slightly out of order. */
void census_add(struct census *census, struct zibs_sideband *kept);
/* Notes which tasks have ended by now, and forgets those that had by @oldest_ns. */
void census_prune(struct census *census, uint64_t oldest_ns);
/* Pours what is known of a process or a thread. */
void census_pour(const struct census *census, uint32_t id, const struct zibs_sink *sink);

#endif
