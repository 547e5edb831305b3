/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out the way to a probe's argument at one place, and its type. */
#ifndef ZIBS_PROBE_ARGUMENTS_H
#define ZIBS_PROBE_ARGUMENTS_H

#include "probes/places.h"
#include "probes/syntax.h"

/*
 * @object is NULL for a kernel without its vmlinux. Gives @field its type and size, unless it has
 * them. Return: 0, or -errno if the argument cannot be had there.
 */
int argument_resolve(const struct argument_spec *argument, struct object *object,
		     const struct code_place *place, struct fetch *fetch,
		     struct zibs_payload_field *field, struct zibs_error *err);

#endif
