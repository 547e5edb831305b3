/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Made-up recordings in memory files, for the tests of the file formats. */
#ifndef ZIBS_TEST_RECORDINGS_H
#define ZIBS_TEST_RECORDINGS_H

#include <glib.h>

#include "lib/file/reader.h"
#include "lib/file/writer.h"

enum {
	DRAFT_OP,
	DRAFT_FETCH,
};

/* A recording of a Zen 4 with four CPUs, while it is written. */
struct draft {
	int fd;
	struct zibs_recording recording;
	struct zibs_event events[2];
	struct zibs_cpu_place places[4];
	struct zibs_writer *writer;
	const struct zibs_sink *sink;
};

void draft_begin(struct draft *draft);
void draft_begin_on(struct draft *draft, const struct zibs_cpuid *id);
void draft_sample(struct draft *draft, const struct zibs_sample *sample);
void draft_sideband(struct draft *draft, const struct zibs_sideband *sideband);
/* A sample that hardware could have taken, in the 64 KiB from DRAFT_TEXT of process DRAFT_PID. */
struct zibs_sample draft_likely_sample(struct draft *draft, GRand *rand, uint64_t time_ns);
/* Flushes @rounds times, each time @samples samples and some of every kind of record. */
void draft_fill(struct draft *draft, size_t rounds, size_t samples);
/* Finishes the recording and frees the writer. */
GBytes *draft_end(struct draft *draft);

#define DRAFT_PID 100
#define DRAFT_TEXT 0x55d000001000ULL

uint64_t random_u64(GRand *rand);
/* By this process, from any file. It skips the test where the kernel does not count them. */
uint64_t bytes_read_so_far(void);
GBytes *bytes_of_fd(int fd);
int open_bytes(const void *data, size_t size, struct zibs_reader **reader, struct zibs_error *err);
/* Fails the test unless it opens. */
struct zibs_reader *must_open(GBytes *bytes);
/* Of struct zibs_sample, by time. */
GArray *all_samples(struct zibs_reader *reader);
void assert_same_sample(const struct zibs_sample *a, const struct zibs_sample *b);

#endif
