/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Follows mappings through /proc alone, where perf is refused. A mapping counts between two looks
 * that both saw it. Addresses at which code was seen to go have no name from then on, since one
 * library can take another's place and leave again between two looks.
 */
#ifndef ZIBS_POLLER_H
#define ZIBS_POLLER_H

#include "lib/sampler/proc.h"

struct zibs_poller;

/* Return: NULL without memory. */
struct zibs_poller *zibs_poller_create(struct zibs_proc *proc);
void zibs_poller_destroy(struct zibs_poller *poller);
/* Pours the process if it has changed. It looks often at a young one, and less at an old one. */
int zibs_poller_look(struct zibs_poller *poller, uint32_t pid, uint64_t now_ns,
		     const struct zibs_sink *sink);
/* Once sampling has stopped: looks at each process for the last time. */
int zibs_poller_finish(struct zibs_poller *poller, const struct zibs_sink *sink);

#endif
