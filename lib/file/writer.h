/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the command and the tests need of a writer beyond the public API. */
#ifndef ZIBS_WRITER_H
#define ZIBS_WRITER_H

#include "lib/bytes.h"
#include "lib/count/readings.h"
#include "lib/file/format.h"
#include "lib/file/totals.h"
#include "lib/recording.h"

/* A writer with no sampler, to be fed through its sink. @recording must outlive it. */
int zibs_writer_create_bare(int fd, const struct zibs_recording *recording,
			    struct zibs_writer **ret, struct zibs_error *err);
const struct zibs_sink *zibs_writer_sink(struct zibs_writer *writer);
uint64_t zibs_writer_bytes(const struct zibs_writer *writer);
/* Also after zibs_writer_finish(), so that its author can first read the recording back. */
int zibs_writer_attach(struct zibs_writer *writer, enum zibs_attachment kind, const void *data,
		       size_t size, struct zibs_error *err);

/*
 * Counts one more item in a series (see ZIBS_SERIES_CHUNKS). Return: the payload to which the
 * caller appends it, which is empty at the start of a chunk. The next drain or flush reports a
 * failure.
 */
struct zibs_buffer *zibs_writer_append(struct zibs_writer *writer, enum zibs_chunk_kind series,
				       uint64_t first_ns, uint64_t last_ns);
/* A zibs_reading_fn for a writer and one layout. */
int zibs_writer_take_reading(const struct zibs_reading *reading, void *arg);

/* Writes all that the sink has taken. Return: the first failure since the writer was made. */
int zibs_writer_flush(struct zibs_writer *writer, struct zibs_error *err);

/*
 * Goes on in a new file at @fd, with the same source and taps. @old gets a writer of the file so
 * far, which is finished. After a failure, @writer still has that file.
 */
int zibs_writer_switch(struct zibs_writer *writer, int fd, struct zibs_writer **old,
		       struct zibs_error *err);
/* Writes side-band that the taps have seen before, for a file that begins in mid-run. */
void zibs_writer_restate(struct zibs_writer *writer, const struct zibs_sideband *sideband);
/* The totals that it took last. */
const struct zibs_checkpoint *zibs_writer_checkpoint(const struct zibs_writer *writer);
/* From now on, the file's totals leave out what was counted up to @origin, which is copied. */
void zibs_writer_count_from(struct zibs_writer *writer, const struct zibs_checkpoint *origin);
/* Appends the chunks of a finished file of the same run, from @offset up to its end. */
int zibs_writer_copy_chunks(struct zibs_writer *writer, int fd, uint64_t offset,
			    struct zibs_error *err);

#define ZIBS_WRITER_TAPS 16
/*
 * Shows @tap, which is copied, each side-band record too, and each sample through its member
 * "samples", stacks included. Its returns are ignored.
 */
void zibs_writer_tap(struct zibs_writer *writer, const struct zibs_sink *tap);

/* Pours what @source has into @sink, as zibs_sampler_drain() does. */
typedef int (*zibs_pour_fn)(void *source, const struct zibs_sink *sink);
/* Gives zibs_writer_drain() and zibs_writer_finish() something to drain. */
void zibs_writer_set_source(struct zibs_writer *writer, zibs_pour_fn pour, void *source);

#endif
