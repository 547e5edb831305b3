/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's tables of Zen events and metrics, which AMD wrote. */
#ifndef ZIBS_TEST_PERF_TABLES_H
#define ZIBS_TEST_PERF_TABLES_H

#include <glib.h>
#include <json.h>

/* An event's name -> its entry. Where the tables are absent, both skip the test. */
GHashTable *perf_tables_read(unsigned int zen);
/* A metric's name -> its entry. */
GHashTable *perf_tables_read_metrics(unsigned int zen);
/* 0 if the entry has no such key. */
uint64_t perf_tables_number(struct json_object *entry, const char *key);

#endif
