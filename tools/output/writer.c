// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "output/writer.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the section's ends */
extern const struct writer *const __start_zibs_writers[];
extern const struct writer *const __stop_zibs_writers[];
/* NOLINTEND(bugprone-reserved-identifier) */

const struct writer *default_writer = &text_writer;

const struct writer *writer_at(size_t index)
{
	const struct writer *const *at = __start_zibs_writers + index;

	return at < __stop_zibs_writers ? *at : NULL;
}

bool writer_is_for_people(const struct writer *writer)
{
	return writer->for_people;
}

bool writer_is_flat(const struct writer *writer)
{
	return writer->flat;
}

char *writer_spell(const struct writer *writer, struct cell cell)
{
	GString *text = g_string_new(NULL);

	writer->append(text, cell);
	return g_string_free(text, FALSE);
}

void writer_flush(GString *out, bool end)
{
	if (out->len < FLUSH_BYTES && !end)
		return;
	fwrite(out->str, 1, out->len, stdout);
	g_string_truncate(out, 0);
}
