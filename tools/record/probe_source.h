/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives the sampler the hits of probes as samples, one event for each probe. */
#ifndef ZIBS_PROBE_SOURCE_H
#define ZIBS_PROBE_SOURCE_H

#include "lib/sampler/source.h"
#include "record/recorder.h"

/* Its argument is the struct record_options. */
extern const struct zibs_source_ops probe_source;

/* Finds the probes that @options name, and adds their events. Return: 0, or an exit status. */
int probe_events_add(struct record_options *options);

#endif
