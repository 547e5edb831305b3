/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc says of a living process. */
#ifndef ZIBS_PROCESS_H
#define ZIBS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define NO_USER ((uid_t)-1)

/* When it began, on the samples' clock, and never 0; or 0 if there is no such process. */
uint64_t process_born_ns(pid_t pid);
/* The number by which it knows itself, which in a container is not ours; or 0 if it has gone. */
pid_t process_own_pid(pid_t pid);
/* Its effective user; or NO_USER if it has gone. */
uid_t process_user(pid_t pid);
/* Whether it is stopped, or frozen with its cgroup (v2), so that it can answer nothing for now. */
bool process_is_held(pid_t pid);
/* The value of a line of its status file, such as "SigCgt"; for g_free(). NULL if it has gone. */
char *process_status(pid_t pid, const char *key);

#endif
