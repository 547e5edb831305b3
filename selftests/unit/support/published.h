/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IBS samples that others published from real parts. Where they are absent, the test is skipped. */
#ifndef ZIBS_TEST_PUBLISHED_H
#define ZIBS_TEST_PUBLISHED_H

#include "support/ibs.h"

/* Each returns struct zibs_sample pointers in the file's order, and owns them. */
GPtrArray *published_zen5_ops(void);
GPtrArray *published_zen5_fetches(void);
/* From uProf's dump on a Zen 4 or later. Their addresses are offsets into their modules. */
GPtrArray *published_uprof_ops(void);
/* The one fetch of a Zen 4 that missed every cache. */
GPtrArray *published_fetch_miss(void);

#endif
