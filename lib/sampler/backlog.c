// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/sampler/backlog.h"
#include "lib/util.h"

static int add(const struct zibs_sideband *sideband, void *arg)
{
	struct zibs_backlog *backlog = arg;
	struct zibs_sideband copy = *sideband;

	if (zibs_array_reserve(&backlog->records, &backlog->capacity, backlog->count + 1,
			       sizeof(copy)))
		return -ENOMEM;
	if (copy.kind == ZIBS_SIDEBAND_MAP) {
		copy.map.binary.name = strdup(copy.map.binary.name);
		if (!copy.map.binary.name)
			return -ENOMEM;
	}
	backlog->records[backlog->count++] = copy;
	return 0;
}

struct zibs_sink zibs_backlog_sink(struct zibs_backlog *backlog)
{
	return (struct zibs_sink){ .sideband = add, .arg = backlog };
}

int zibs_backlog_pour(struct zibs_backlog *backlog, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; i < backlog->count; i++) {
		if (sink && !ret)
			ret = sink->sideband(&backlog->records[i], sink->arg);
		if (backlog->records[i].kind == ZIBS_SIDEBAND_MAP)
			free((char *)backlog->records[i].map.binary.name);
	}
	free(backlog->records);
	*backlog = (struct zibs_backlog){ 0 };
	return ret;
}
