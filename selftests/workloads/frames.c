// SPDX-License-Identifier: GPL-2.0-or-later
/* frames RECORDING: for each sample with a stack, its thread, `whole`, `cut` or `copy`, and its
 * frames. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "lib/recording.h"

static int print(const struct zibs_sample *sample, void *arg __attribute__((unused)))
{
	const uint64_t *frames;
	bool whole;
	size_t count = zibs_sample_frames(sample, &frames, &whole);

	if (!sample->stack)
		return 0;
	printf("%u %s", sample->tid, sample->stack->regs ? "copy" : whole ? "whole" : "cut");
	for (size_t at = 0; at < count; at++)
		printf(" %" PRIx64, frames[at]);
	putchar('\n');
	return 0;
}

int main(int argc, char **argv)
{
	struct zibs_error error = { "usage: frames RECORDING", "" };
	struct zibs_reader *reader;

	if (argc != 2 || zibs_reader_open(argv[1], &reader, &error) ||
	    zibs_reader_read(reader, print, NULL, &error))
		errx(1, "%s", error.cause);
	zibs_reader_close(reader);
	return 0;
}
