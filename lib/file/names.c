// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/names.h"

/* After a binary's identity. Readers that do not know it take the entry for another binary's. */
#define UNNAMED_MARK 1

/* Not its index: damage elsewhere in the file would shift that, and give it another's names. */
void zibs_names_put_identity(struct zibs_buffer *buffer, const struct zibs_binary *binary,
			     bool unnamed)
{
	zibs_put_sized(buffer, binary->name, strlen(binary->name));
	zibs_put_sized(buffer, binary->build_id, binary->build_id_size);
	zibs_put_varint(buffer, binary->inode);
	zibs_put_varint(buffer, binary->file_size);
	zibs_put_varint(buffer, binary->mtime_ns);
	if (unnamed)
		zibs_put_varint(buffer, UNNAMED_MARK);
}

struct zibs_names_entry zibs_names_take_entry(struct zibs_bytes *names)
{
	struct zibs_names_entry entry = { .rest = zibs_take_sized(names) };

	entry.identity = zibs_take_sized(&entry.rest);
	entry.functions_left = zibs_take_varint(&entry.rest);
	return entry;
}

bool zibs_names_next_function(struct zibs_names_entry *entry)
{
	bool first = !entry->size;
	uint64_t step;

	if (!entry->functions_left || entry->rest.bad)
		return false;
	entry->functions_left--;
	step = zibs_take_varint(&entry->rest);
	entry->start += step;
	entry->size = zibs_take_varint(&entry->rest);
	entry->name = zibs_take_sized(&entry->rest);
	if ((!first && !step) || entry->start < step ||
	    entry->start + entry->size <= entry->start || !entry->name.left ||
	    memchr(entry->name.at, '\0', entry->name.left))
		entry->rest.bad = true;
	return !entry->rest.bad;
}
