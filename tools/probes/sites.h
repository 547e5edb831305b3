/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses the instructions of a program that get a probe's breakpoints.
 *
 * The kernel's return probe replaces the return address on the stack. That breaks whatever reads or
 * moves the stack: exceptions, Rust's panics, coroutines, Go's runtime, and our own unwinder. So
 * calls are seen to end by probes on their return instructions, although those cost more. Even
 * a function that calls nothing can be unwound, by a signal handler that throws.
 */
#ifndef ZIBS_PROBE_SITES_H
#define ZIBS_PROBE_SITES_H

#include "probes/binaries.h"
#include "probes/probe.h"

/* These take offsets in the binary's file. */

/*
 * For the function that starts at @offset, if @role is SITE_ENTRY; else for a point.
 * Return: the site, or NULL if the kernel could not probe the instruction there.
 */
struct site *sites_add_start(struct probe *probe, struct probed_binary *binary, uint64_t offset,
			     unsigned int role);
void sites_add_returns(struct probe *probe, struct probed_binary *binary, uint64_t offset);
/* Return: the site. An entry and a return at one instruction share it, so that they are in order.
 */
struct site *sites_add(struct probe *probe, struct site site);

#endif
