// SPDX-License-Identifier: GPL-2.0-or-later
/* An option for each output format, such as --csv. */
#include "cli/options.h"
#include "output/writer.h"

#define MOST_WRITERS 16

static void choose_text(void *writer)
{
	*(const struct writer **)writer = &text_writer;
}

struct option_row writer_options[1 + MOST_WRITERS + 1] = { { OPT_AT_START(choose_text) } };

static __attribute__((constructor)) void list_writers(void)
{
	struct option_row *row = &writer_options[1];
	const struct writer *writer;

	for (size_t i = 0; i < MOST_WRITERS && (writer = writer_at(i)); i++)
		if (writer->help)
			*row++ = (struct option_row){ writer->name, .help = writer->help,
						      OPT_ONE_OF(writer) };
}
