/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `record` says about its own work, on standard error. */
#ifndef ZIBS_RECORD_SUMMARY_H
#define ZIBS_RECORD_SUMMARY_H

#include "lib/sampler/sampler.h"

/* Says why the source is not the module, if zibs chose it. */
void summary_print_source(const struct zibs_sampler *sampler);
/* Prints the notes from number @printed on. Return: how many there are now. */
size_t summary_print_notes(const struct zibs_sampler *sampler, size_t printed);
void summary_print_result(const struct zibs_sampler *sampler, const char *file, uint64_t bytes);
/* Warns of whatever is missing from the recording, with the remedy. */
void summary_print_warnings(const struct zibs_sampler *sampler);

#endif
