/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ZIBS_TEST_OUTSIDE_H
#define ZIBS_TEST_OUTSIDE_H

/* ../shared/data/@name, for g_free(). Where it is absent, skips the test. */
char *outside_data_path(const char *name);
/* Its lines, for g_strfreev(). */
char **outside_data_lines(const char *name);

#endif
