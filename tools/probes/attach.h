/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Places a probe's breakpoints, through the uprobe and kprobe PMUs. Only descriptors keep them, so
 * they go however zibs ends.
 *
 * A uprobe's event belongs to one thread, but its BPF program runs for every thread that shares
 * that one's memory, and for no other process. A kprobe's runs for the whole machine.
 */
#ifndef ZIBS_PROBE_ATTACH_H
#define ZIBS_PROBE_ATTACH_H

#include "probes/probe.h"

#define ATTACH_EVERYWHERE (-1)

/*
 * @programs has a descriptor for each site. Appends those of the events to @events, after a failure
 * too. Return: 0 or -errno.
 */
int probe_attach(const struct probe *probe, const int *programs, pid_t tid, GArray *events,
		 struct zibs_error *err);
/* Whether the process could come to run the probe's code, short of running another program. */
bool probe_suits_process(const struct probe *probe, pid_t tid);
/* Explains why the kernel has refused @what. Return: @code. */
int probe_fail(int code, const char *what, struct zibs_error *err);

#endif
