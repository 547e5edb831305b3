// SPDX-License-Identifier: GPL-2.0-or-later
/* An option for each output format, such as --csv, and one for how much text says. */
#include "cli/options.h"
#include "output/writer.h"

#define MOST_WRITERS 16

static void choose_default(void *writer)
{
	*(const struct writer **)writer = default_writer;
}

const struct option_row verbose_options[] = {
	{ "verbose", 'v', NULL,
	  "On a terminal too, show all the facts, notes and legends that a pipe gets",
	  .kind = OPT_KIND_FLAG, .value = true },
	{ 0 },
};

struct option_row writer_options[1 + MOST_WRITERS + 1] = { { OPT_AT_START(choose_default) } };

static __attribute__((constructor)) void list_writers(void)
{
	struct option_row *row = &writer_options[1];
	const struct writer *writer;

	for (size_t i = 0; i < MOST_WRITERS && (writer = writer_at(i)); i++)
		if (writer->help)
			*row++ = (struct option_row){ writer->name, .help = writer->help,
						      OPT_ONE_OF(writer) };
}
