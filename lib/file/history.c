// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/history.h"
#include "file/loader.h"

bool zibs_reader_sideband(const struct zibs_reader *reader, size_t index,
			  struct zibs_sideband *sideband)
{
	return zibs_timeline_get(&reader->timeline, index, UINT64_MAX, sideband);
}
