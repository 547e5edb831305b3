/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a recording independent of its machine, by adding the names of the functions it hit. */
#ifndef ZIBS_NAMES_H
#define ZIBS_NAMES_H

#include <glib.h>

#include "record/sampled.h"
#include "symbols/binary/held_files.h"
#include "symbols/symbols.h"

/* What the recorder can add. Any member may be NULL. */
struct naming {
	const struct held_files *held;
	const struct sampled *sampled;
	bool (*is_cancelled)(void *arg); /* asked now and then while the samples are read back */
	void *arg;
};

/*
 * Call after zibs_writer_finish(), with the writer's own @fd (it may be write-only). A pipe cannot
 * be read back, and gets no names. After a failure the recording is still whole.
 */
int names_attach(struct zibs_writer *writer, int fd, const struct naming *naming,
		 struct zibs_error *err);
/* The same, and says what a failure means. */
void names_attach_or_warn(struct zibs_writer *writer, int fd, const struct naming *naming);

/* The functions that it takes to name a set of @offsets, as names_encode() wants them. */
GPtrArray *functions_hit(struct symbolizer *symbolizer, uint32_t binary, GHashTable *offsets);

#endif
