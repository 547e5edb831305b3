/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What was read from a binary, kept once for the whole process. The recordings of forty ranks name
 * the same binaries, and each has a symbolizer of its own. Any thread may call these.
 */
#ifndef ZIBS_SHARED_H
#define ZIBS_SHARED_H

#include <glib.h>
#include <stdbool.h>

/*
 * Return: what is kept under @key, or else what @make returns, which is then kept unless it is
 * NULL. Threads that want the same wait for the first. @destroy frees it after the last release.
 */
void *shared_acquire(const char *key, void *(*make)(void *arg), void *arg, GDestroyNotify destroy);
/* @value may be NULL. */
void shared_release(void *value);
/* What is made from now on outlives its last release, for a process that runs many commands. */
void shared_keep_all(bool keep);

#endif
