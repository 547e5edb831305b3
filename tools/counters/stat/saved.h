/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads results of `zibs stat` back from its JSON. Several files pool into one scenario. */
#ifndef ZIBS_STAT_SAVED_H
#define ZIBS_STAT_SAVED_H

#include "counters/stat/result.h"

/* The value of `format` in that JSON. */
#define STAT_JSON_FORMAT "zibs-stat"

/* Its strings are never freed. */
struct saved_figure {
	struct stat_place place;
	const char *name;
	const char *unit;
	const char *group; /* or NULL */
	bool is_event;
	bool asked;
	enum zibs_worse worse;
	struct stat_figure figure; /* without least and most */
};

struct scenario {
	char *name;
	GPtrArray *paths;
	const char *cpu;
	const char *vendor; /* of its PMU; NULL if only generic events were counted */
	const char *target;
	bool user_only;
	bool has_threads; /* they were left out, as their ids differ between runs */
	int exit_status;  /* the first that was not 0 */
	unsigned int runs;
	GPtrArray *figures; /* of struct saved_figure, as they came */
	GHashTable *index;
	GArray *notes; /* of struct note */
};

/* Whether a file starts like anything that `zibs stat` prints. A pipe is not looked into. */
bool saved_stat_is_likely(const char *path);

struct scenario *scenario_new(void);
void scenario_free(void *scenario);
int scenario_load(struct scenario *scenario, const char *path, struct zibs_error *err);
int scenario_parse(struct scenario *scenario, const char *path, const char *bytes, size_t size,
		   struct zibs_error *err);
/* The one of @like's place and name, or NULL. */
const struct saved_figure *scenario_find(const struct scenario *scenario,
					 const struct saved_figure *like);

#endif
