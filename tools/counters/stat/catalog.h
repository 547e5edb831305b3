/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds metrics and groups by name, among zibs's own and those of the user's files. */
#ifndef ZIBS_STAT_CATALOG_H
#define ZIBS_STAT_CATALOG_H

#include "counters/stat/event.h"
#include "lib/count/core_metrics.h"

struct stat_catalog {
	const struct stat_caps *caps;
	GHashTable *metrics; /* name -> struct zibs_core_metric */
	GPtrArray *groups;   /* of struct zibs_metric_group; the user's come last */
	size_t own_groups;   /* how many are zibs's */
	GHashTable *events;  /* a name that the user gave -> its spelling */
	GHashTable *sizes;   /* a user's metric -> how many names it comes to */
	GHashTable *used;    /* the metrics that the user's formulas have named */
	GPtrArray *owned;
};

/* @caps must outlive it. */
void stat_catalog_init(struct stat_catalog *catalog, const struct stat_caps *caps);
void stat_catalog_release(struct stat_catalog *catalog);

/* These two take any case, and - for _. NULL if there is none. */
const struct zibs_core_metric *stat_catalog_metric(const struct stat_catalog *catalog,
						   const char *name);
const struct zibs_metric_group *stat_catalog_group(const struct stat_catalog *catalog,
						   const char *name);
bool stat_catalog_is_users(const struct stat_catalog *catalog,
			   const struct zibs_core_metric *metric);
/* As stat_event_parse(), with the user's names too. */
int stat_catalog_event(const struct stat_catalog *catalog, const char *text,
		       struct stat_event *event, struct zibs_error *err);
/* Return: whether @name is a number that depends on the CPU; it is NAN where the CPU lacks it. */
bool stat_catalog_constant(const struct stat_catalog *catalog, const char *name, double *value);
/* The formula for this machine and target. NULL if there is none; @why, if given, then says why. */
const char *stat_catalog_formula(const struct stat_catalog *catalog,
				 const struct zibs_core_metric *metric, const char **why);

struct stat_member {
	const struct zibs_metric_group *group; /* the innermost; NULL for a metric named alone */
	const struct zibs_core_metric *metric;
};

/*
 * Appends to @members what a list such as "topdown,l2_mpki" names, less the members of zibs's
 * groups that this machine cannot give. Return: 0, -ENOENT with the nearest names, or -EOPNOTSUPP
 * with a substitute.
 */
int stat_catalog_select(const struct stat_catalog *catalog, const char *list, GArray *members,
			struct zibs_error *err);
/* A remedy for a name in a formula or after -M, for g_free(). */
char *stat_catalog_nearest(const struct stat_catalog *catalog, const char *name, bool in_formula);

/* Adds a file's metrics; those before any [group] form "custom". Errors give line and column. */
int stat_catalog_load(struct stat_catalog *catalog, const char *path, struct zibs_error *err);
int stat_catalog_parse(struct stat_catalog *catalog, const char *path, const char *bytes,
		       size_t size, struct zibs_error *err);

#endif
