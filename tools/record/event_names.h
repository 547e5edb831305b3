/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What perf and uProf call events. All names are in lower case. */
#ifndef ZIBS_EVENT_NAMES_H
#define ZIBS_EVENT_NAMES_H

#include <glib.h>

#include "lib/sampler/sampler.h"

/* Sets the kind, the flags that the name implies, and perf's type and config. */
bool event_name_find(const char *name, struct zibs_event_request *request);
void event_names_add_all(GPtrArray *names);
/* An AMD core event's number, where perf's config has it. */
uint64_t event_select_config(uint64_t select);

#endif
