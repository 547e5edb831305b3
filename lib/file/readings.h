/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Readings in a recording. Each chunk stands alone: the layout, then readings. */
#ifndef ZIBS_FILE_READINGS_H
#define ZIBS_FILE_READINGS_H

#include "lib/bytes.h"
#include "lib/count/readings.h"
#include "lib/file/reader.h"

/* Adds @reading to a chunk's payload, which may be empty. */
void zibs_put_reading(struct zibs_buffer *payload, const struct zibs_reading *reading);

/* Starts as zeros. */
struct zibs_stored_readings {
	struct zibs_buffer layout_bytes; /* of the first chunk */
	struct zibs_layout layout;
	struct zibs_reading reading;
};

/* Hands over one chunk's readings. Return: 0, -EBADMSG, -ENOMEM, or what @fn returned. */
int zibs_take_readings(struct zibs_stored_readings *stored, struct zibs_bytes payload,
		       zibs_reading_fn fn, void *arg);
/* The same for all of a recording's. @fn returns 0 or a positive number, which leaves @err alone.
 */
int zibs_reader_read_readings(const struct zibs_reader *reader, struct zibs_stored_readings *stored,
			      zibs_reading_fn fn, void *arg, struct zibs_error *err);
void zibs_stored_readings_release(struct zibs_stored_readings *stored);

#endif
