/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the sources for a plan, and drives them as one. */
#ifndef ZIBS_SOURCES_H
#define ZIBS_SOURCES_H

#include "lib/sampler/source.h"

struct zibs_sources {
	struct zibs_source_context context;
	struct zibs_source_instance {
		const struct zibs_source_ops *ops;
		void *state;
	} all[3]; /* for IBS, for probes, and for the other events */
	size_t count;
	enum zibs_source kind; /* of the first */
	struct zibs_error why_not_better;
};

/* @sources comes with its context alone. @err may not be NULL. Close them after a failure too. */
int zibs_sources_open(struct zibs_sources *sources, enum zibs_source wanted,
		      struct zibs_error *err);
/* After that: one that the caller brings. */
int zibs_sources_add(struct zibs_sources *sources, const struct zibs_source_ops *ops,
		     struct zibs_error *err);
void zibs_sources_close(struct zibs_sources *sources);
/* All or none. */
int zibs_sources_start(struct zibs_sources *sources, struct zibs_error *err);
int zibs_sources_stop(struct zibs_sources *sources, struct zibs_error *err);
void zibs_sources_mark(struct zibs_sources *sources);
int zibs_sources_drain(struct zibs_sources *sources, const struct zibs_sink *sink);
int zibs_sources_replug(struct zibs_sources *sources, const struct zibs_cpu_change *change,
			const struct zibs_sink *sink);
int zibs_sources_recapture(struct zibs_sources *sources, const struct zibs_target *tasks);

#endif
