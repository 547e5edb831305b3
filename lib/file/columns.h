/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A block of samples, column by column. A column is the sum of its streams. A stream sorts its
 * values into at most 256 bins, and stores for each row the bin's number, which zstd compresses,
 * and the value's distance from the bin's base, in as many plain bits as the bin is wide.
 */
#ifndef ZIBS_COLUMNS_H
#define ZIBS_COLUMNS_H

#include "bytes.h"
#include "recording.h"

enum zibs_column {
	ZIBS_COLUMN_TIME,
	ZIBS_COLUMN_IP,
	ZIBS_COLUMN_PERIOD,
	ZIBS_COLUMN_CPU,
	ZIBS_COLUMN_PID,
	ZIBS_COLUMN_TID,
	ZIBS_COLUMN_FLAGS,
	ZIBS_COLUMN_REG_MASK,
	ZIBS_COLUMN_REGS,
	ZIBS_COLUMNS = ZIBS_COLUMN_REGS + ZIBS_RECORD_REGS,
};

#define ZIBS_MAX_BINS 256
#define ZIBS_MAX_STREAMS 64

/* What a bin's values are relative to. */
enum zibs_bin_mode {
	ZIBS_BIN_ABSOLUTE,
	ZIBS_BIN_PREVIOUS,  /* the stream's value in the row before */
	ZIBS_BIN_REFERENCE, /* another column of the same row */
	ZIBS_BIN_MODES,
};

struct zibs_bin {
	uint64_t base;
	uint8_t mode;
	uint8_t width;
	uint8_t shift;
};

/*
 * Covers @values, which it sorts with the help of @scratch, with few and narrow bins in rising
 * order. @rows counts the whole stream. @bins has room for @count. Return: how many, up to @limit.
 */
size_t zibs_bins_choose(uint64_t *values, uint64_t *scratch, size_t count, size_t rows,
			struct zibs_bin *bins, size_t limit);

#define ZIBS_PACK_ROWS 16384

struct zibs_packer;

struct zibs_packer *zibs_packer_create(void);
void zibs_packer_destroy(struct zibs_packer *packer);
/* Appends up to ZIBS_PACK_ROWS samples of one event to @out. */
void zibs_pack(struct zibs_packer *packer, const struct zibs_sample *samples, size_t count,
	       struct zibs_buffer *out);

/* The unpacker loads whole words, so this many bytes past its input must be readable. */
#define ZIBS_UNPACK_SLACK 16

struct zibs_unpacker;

struct zibs_unpacker *zibs_unpacker_create(void);
void zibs_unpacker_destroy(struct zibs_unpacker *unpacker);
/* Columns that are not in the mask @wanted may be left 0. Return: 0, -ENOMEM or -EBADMSG. */
int zibs_unpack(struct zibs_unpacker *unpacker, struct zibs_bytes in, uint32_t wanted,
		const struct zibs_event *event, struct zibs_sample *samples, size_t count);

#endif
