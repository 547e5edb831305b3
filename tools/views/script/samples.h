/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A line for each sample, as `zibs script` prints them. */
#ifndef ZIBS_SCRIPT_SAMPLES_H
#define ZIBS_SCRIPT_SAMPLES_H

#include "output/document.h"
#include "query/selection.h"

struct listing {
	struct field_list fields;
	const struct writer *writer;
	bool terse;					 /* flags that are clear are left out */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

/* Of one recording, in order of time. It stops early, without an error, if the output fails. */
int samples_print(const struct selection *selection, const struct listing *listing,
		  struct zibs_error *err);

#endif
