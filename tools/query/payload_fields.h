/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fields of tracepoints and probes. Only a recording knows them, so they join the table of
 * fields when it is opened, and before any thread scans it. Events share the fields of one name.
 */
#ifndef ZIBS_PAYLOAD_FIELDS_H
#define ZIBS_PAYLOAD_FIELDS_H

#include "query/field.h"

/* What users call one: in lower case, and with a prefix if zibs has a field of that name. Interned.
 */
const char *payload_field_name(const char *recorded_name);
void payload_fields_add(const struct zibs_recording *recording);
/* Appends those that are known so far. */
void payload_fields_list(struct field_list *list);

/* Options name fields before any recording is open. @add is called if such a name is unknown. */
void payload_fields_on_demand(void (*add)(const void *arg), const void *arg);
/* Makes that call. Return: false if there is none left to make. */
bool payload_fields_look_ahead(void);

#endif
