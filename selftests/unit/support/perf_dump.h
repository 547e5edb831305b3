/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `perf report -D` makes of IBS samples. */
#ifndef ZIBS_TEST_PERF_DUMP_H
#define ZIBS_TEST_PERF_DUMP_H

#include <glib.h>

#include "lib/file/reader.h"

/* @printed maps each of perf's names, such as "DcMiss" or "IbsOpRip", to the text after it. */
typedef void (*perf_dump_fn)(GHashTable *printed, size_t index, void *arg);

/* @perf is a name for selftests/vm/fetch. Return: the samples that it decoded, in order of time. */
size_t perf_dump(const char *perf, const struct zibs_reader *reader, perf_dump_fn fn, void *arg);

#endif
