/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Suggests the names that are closest to one that was misspelt. */
#ifndef ZIBS_NEAREST_H
#define ZIBS_NEAREST_H

/*
 * A remedy for a misspelt @word, for g_free(): "did you mean a or b? " if any of @names, which
 * end with NULL, is near it, and then @advice.
 */
char *suggest_nearest(const char *word, const char *const *names, const char *advice);

#endif
