/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a tracepoint's number and fields from tracefs. A recording then needs neither. */
#ifndef ZIBS_TRACEPOINTS_H
#define ZIBS_TRACEPOINTS_H

#include "lib/sampler/sampler.h"

/* Return: 0, or -EINVAL with the reason. */
int tracepoint_find(const char *system, const char *name, struct zibs_event_request *request,
		    struct zibs_error *err);

#endif
