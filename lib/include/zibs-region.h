/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libzibs-region: names sections of a program for `zibs stat --regions` and `zibs report --sort
 * region`. Unless one of zibs's commands started the program, both functions return at once.
 *
 * Regions nest, and each thread has its own. Neither function fails, prints, changes errno or is a
 * cancellation point. Neither may be called from a signal handler.
 */
#ifndef ZIBS_REGION_H
#define ZIBS_REGION_H

#ifdef __cplusplus
extern "C" {
#endif

/* @name is copied, up to 100 bytes of it. */
__attribute__((visibility("default"))) void zibs_region_begin(const char *name);
/* Ends the innermost region of this name and any that are open inside it; NULL is any name. */
__attribute__((visibility("default"))) void zibs_region_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
