/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say what to sample and how, and the sampler that follows from them. */
#ifndef ZIBS_SAMPLING_H
#define ZIBS_SAMPLING_H

#include "base/option_table.h"
#include "record/recorder.h"
#include "run/run.h"

/* They fill in the sampler and the events of a struct record_options. */
extern const struct option_row sampling_options[];

/* A bare number counts @bare_bytes. */
uint64_t parse_size_or_exit(const char *text, uint64_t bare_bytes);
/* If it is installed, and would serve these options. */
void sampling_load_module(const struct record_options *options);
/* Aimed at @run's targets, and stopped. Return: 0, or an exit status after saying why. */
int sampling_create(const struct record_options *options, const struct run *run,
		    struct zibs_sampler **sampler);

#endif
