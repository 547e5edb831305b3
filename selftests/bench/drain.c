// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bench-drain RECORDING: prints the samples a second that the recorder's own code moves from 256
 * rings to a compressed file. No machine with that many CPUs is needed: the rings are plain memory,
 * filled from the recording.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "file/reader.h"
#include "file/writer.h"
#include "record/module.c" /* NOLINT(bugprone-suspicious-include): its rings are private */

#define RINGS 256
#define RING_BYTES (1 << 18)
#define ROUNDS 8

static struct ring rings[RINGS];

static int fill_next_ring(const struct zibs_sample *sample, void *count)
{
	struct zibs_ring_status *status = (void *)rings[(*(size_t *)count)++ % RINGS].mapped.status;
	struct zibs_record_sample *record =
		(void *)((char *)status + ZIBS_PAGE_BYTES + status->head);

	if (status->head + sizeof(*record) > RING_BYTES)
		return 1;
	*record = (struct zibs_record_sample){
		.header = { .type = ZIBS_RECORD_OP, .size = sizeof(*record) },
		.time_ns = sample->time_ns,
		.pid = sample->pid,
		.tid = sample->tid,
		.period = sample->period,
		.reg_mask = sample->reg_mask,
	};
	memcpy(record->regs, sample->regs, sizeof(record->regs));
	status->head += sizeof(*record);
	return 0;
}

int main(int argc, char **argv)
{
	static struct zibs_ring_tail shared_tail;
	struct module module = { .ring_bytes = RING_BYTES, .rings = rings, .ring_count = RINGS };
	struct zibs_error error = { "usage: bench-drain RECORDING", "" };
	struct zibs_reader *reader;
	struct zibs_writer *writer;
	size_t count = 0;
	uint64_t start_ns;

	for (uint32_t cpu = 0; cpu < RINGS; cpu++)
		rings[cpu].mapped =
			(struct zibs_ring){ .cpu = cpu,
					    .data_bytes = RING_BYTES,
					    .status = calloc(1, ZIBS_PAGE_BYTES + RING_BYTES),
					    .shared_tail = &shared_tail };
	if (argc != 2 || zibs_reader_open(argv[1], &reader, &error) ||
	    zibs_reader_read(reader, fill_next_ring, &count, &error) < 0 ||
	    zibs_writer_create_bare(open("/dev/null", O_WRONLY), zibs_reader_recording(reader),
				    &writer, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	module.events[ZIBS_UNIT_OP] = zibs_reader_recording(reader)->events;
	start_ns = zibs_now_ns();
	for (int round = 0; round < ROUNDS; round++) {
		for (struct ring *ring = rings; ring < rings + RINGS; ring++) {
			ring->mapped.tail = 0;
			ring->mark = ring->mapped.status->head;
		}
		if (module_drain(&module, zibs_writer_sink(writer)))
			errx(EXIT_FAILURE, "the writer refused a sample");
	}
	printf("%.0f\n", 1e9 * ROUNDS * (double)count / (double)(zibs_now_ns() - start_ns));
	return 0;
}
