/* SPDX-License-Identifier: GPL-2.0-or-later */
/* -e, in perf's syntax and in uProf's. */
#ifndef ZIBS_EVENTS_H
#define ZIBS_EVENTS_H

#include "lib/sampler/sampler.h"

struct events {
	struct zibs_event_request requests[ZIBS_SAMPLER_MAX_EVENTS];
	size_t count;
};

/* Adds the events of one -e. Return: 0, or -EINVAL with the reason. */
int events_parse(struct events *events, const char *text, struct zibs_error *err);
/* From "fp" or "dwarf" to ZIBS_SAMPLER_* flags. Return: as above. */
int events_parse_call_graph(const char *mode, uint32_t *flags, struct zibs_error *err);

#endif
