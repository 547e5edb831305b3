/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each case is a function. The "touches" comment before it lists what its loads and stores must be
 * named, leaving out plain stack slots; a "may touch" adds names that only some builds arrive at.
 */
#ifndef CASE_H
#define CASE_H

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __clang__
#define CASE __attribute__((noinline))
#else
#define CASE __attribute__((noipa))
#endif

static volatile long sink, count = 9, one = 1;

#endif
