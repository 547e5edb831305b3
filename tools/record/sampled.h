/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The distinct addresses of a recording's samples, noted as they are written. Naming their
 * functions then need not read the samples back. Its memory is bounded: it gives up on a recording
 * that has too many addresses, or call stacks.
 */
#ifndef ZIBS_SAMPLED_H
#define ZIBS_SAMPLED_H

#include "lib/file/writer.h"

struct sampled;

/* Taps @writer, which must take no sample after sampled_destroy(). */
struct sampled *sampled_create(struct zibs_writer *writer);
void sampled_destroy(struct sampled *sampled);

/*
 * @sample has only an address, a pid, flags and a time. It stands for all such samples from its
 * time to @last_ns, though there may be none right at either end. Return: whether to go on.
 */
typedef bool (*sampled_fn)(const struct zibs_sample *sample, uint64_t last_ns, void *arg);
/* Return: whether @fn was shown every address, and accepted each. @sampled may be NULL. */
bool sampled_for_each(const struct sampled *sampled, sampled_fn fn, void *arg);

#endif
