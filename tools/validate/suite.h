/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses checks, runs them, and prints their results as KTAP. */
#ifndef ZIBS_VALIDATE_SUITE_H
#define ZIBS_VALIDATE_SUITE_H

#include "output/document.h"
#include "validate/check.h"

struct results {
	GString *ktap;	     /* with every measurement */
	GPtrArray *suspects; /* the traces behind those that missed their bounds */
	unsigned int passed;
	unsigned int failed;
	unsigned int excused; /* by an erratum */
	unsigned int skipped;
	unsigned int unusual; /* heuristic checks outside their bounds */
};

/*
 * The checks that @only names, in order: whole names, groups such as "op", or patterns. With no
 * names, all. Return: NULL if one matches nothing.
 */
GPtrArray *suite_select(const GPtrArray *only, struct zibs_error *err);
void suite_list(struct doc *document, const GPtrArray *checks);
/* Prints as it goes. Unless @verbose, architectural checks show only what missed. */
void suite_run(struct fixture *fixture, const GPtrArray *checks, bool verbose,
	       struct results *results);
void results_release(struct results *results);

/* All that a bug report needs, as JSON; for g_free(). */
char *bundle_text(const struct fixture *fixture, const struct results *results);

#endif
