/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers as people type them: 250000, 250,000, 0x3d090, 2.5e5, 250k. None is negative. */
#ifndef ZIBS_QUANTITY_H
#define ZIBS_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* A whole number; k, M and G are powers of 1000. */
bool quantity_parse_count(const char *text, uint64_t *count);
/* K, M, G and T are powers of 1024. A bare number counts @bare_bytes. */
bool quantity_parse_bytes(const char *text, uint64_t bare_bytes, uint64_t *bytes);
/* With us, ms, s, m or h. A bare number counts @bare_ns. */
bool quantity_parse_time(const char *text, uint64_t bare_ns, uint64_t *ns);
/* In bytes a second. A bare number counts GB/s; MB/s, GB/s and TB/s are powers of 1000. */
bool quantity_parse_bandwidth(const char *text, uint64_t *bytes_per_second);
/* With or without its sign. */
bool quantity_parse_percent(const char *text, double *percent);

/* For a @text that was refused: what to do if its comma or point may be why, or else @usual. */
const char *quantity_remedy(const char *text, const char *usual);

#endif
