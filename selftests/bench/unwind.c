// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bench-unwind RECORDING: prints how many of its stack copies the recorder's own code unwinds,
 * packs and writes in a second of CPU time. Each is taken once, and reading the binaries counts
 * too.
 */
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>

#include "lib/file/reader.h"
#include "lib/file/stacks.h"
#include "lib/util.h"
#include "symbols/unwind/unwind_live.h"

#define SAMPLES_A_DRAIN 1000

static struct zibs_event event;

static int keep(const struct zibs_sample *sample, void *samples)
{
	struct zibs_sample copy = *sample;

	copy.event = &event;
	copy.stack = sample->stack ? zibs_stack_duplicate(sample->stack) : NULL;
	g_array_append_val(samples, copy);
	return 0;
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	struct zibs_error error = { "usage: bench-unwind RECORDING", "" };
	struct live_unwinder *unwinder;
	struct zibs_recording recording;
	const struct zibs_sink *sink;
	struct zibs_sideband change;
	struct zibs_reader *reader;
	struct zibs_writer *writer;
	uint64_t start_ns;

	if (argc != 2 || zibs_reader_open(argv[1], &reader, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	recording = *zibs_reader_recording(reader);
	event = recording.events[0];
	event.flags = ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND;
	recording.events = &event;
	recording.event_count = 1;
	if (zibs_reader_read(reader, keep, samples, &error) ||
	    zibs_writer_create_bare(open("/dev/null", O_WRONLY), &recording, &writer, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	start_ns = zibs_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	sink = zibs_writer_sink(writer);
	unwinder = live_unwinder_create(writer, NULL, SIZE_MAX);
	for (size_t at = 0; zibs_reader_sideband(reader, at, &change); at++)
		sink->sideband(&change, sink->arg);
	for (size_t at = 0; at < samples->len; at++) {
		live_unwinder_take(&g_array_index(samples, struct zibs_sample, at), unwinder);
		if (at % SAMPLES_A_DRAIN == 0)
			live_unwinder_finish(unwinder);
	}
	live_unwinder_finish(unwinder);
	if (zibs_writer_finish(writer, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	printf("%.0f\n",
	       1e9 * samples->len / (double)(zibs_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns));
	return 0;
}
