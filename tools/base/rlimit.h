/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits of this process, and what it says when it meets one. */
#ifndef ZIBS_RLIMIT_H
#define ZIBS_RLIMIT_H

/* perf_event takes a file for each thread on each CPU, and a job leaves one for each rank. */
void allow_many_files(void);
/*
 * Whatever cannot be opened in /proc looks like a task that has gone, so some descriptors must stay
 * free. Return: 0, or an exit status after saying why.
 */
int check_spare_files(void);
/* From now on, a library that runs out of memory or threads ends zibs with a message. */
void report_exhaustion(void);

#endif
