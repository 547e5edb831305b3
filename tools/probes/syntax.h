/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes apart the argument of --probe, which is spelt as `perf probe` spells it:
 *
 *	probe		[NAME=]FUNCTION[@BINARY][%return] [ARGUMENT...]
 *			[NAME=]FILE:LINE[@BINARY] [ARGUMENT...]
 *	argument	[NAME=]START[STEP...][:TYPE]
 *	start		VARIABLE, $retval, $arg1 to $arg6, or %REGISTER
 *	step		->MEMBER, .MEMBER or [INDEX]
 *	type		string, or u, s or x and then 8, 16, 32 or 64
 */
#ifndef ZIBS_PROBE_SYNTAX_H
#define ZIBS_PROBE_SYNTAX_H

#include "probes/probe.h"

#define PROBE_TEXT_BYTES 128 /* the most of a string that is kept */

struct argument_spec {
	char *text;
	char *start;
	char **steps;			 /* each is a member's name, or the digits of an index */
	struct zibs_payload_field field; /* its name, and its type if its size is not 0 */
};

struct probe_spec {
	char *name;
	char *function; /* or else the next two */
	char *file;
	unsigned int line;
	char *binary; /* or NULL */
	bool of_returns;
	struct argument_spec arguments[PROBE_ARGUMENTS_MAX];
	size_t argument_count;
};

/* Return: 0 or -EINVAL. Release @spec after a failure too. */
int probe_spec_parse(struct probe_spec *spec, const char *text, struct zibs_error *err);
void probe_spec_release(struct probe_spec *spec);

#endif
