/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The differential flame graph: the call trees of all runs as one, with each frame's change. */
#ifndef ZIBS_PAGE_DIFF_FLAME_H
#define ZIBS_PAGE_DIFF_FLAME_H

#include <json.h>

#include "views/diff/diff.h"

/* Makes a ComparedTree of @part. It reads the runs again. */
int diff_flame_add(struct json_object *part, const struct diff *diff, const struct figure *figure,
		   struct zibs_error *err);

#endif
