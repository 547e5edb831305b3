/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A block of samples, column by column. A column is the sum of its streams. A stream sorts its
 * values into at most 256 bins, and stores for each row the bin's number, which zstd compresses,
 * and the value's distance from the bin's base, in as many plain bits as the bin is wide.
 */
#ifndef ZIBS_COLUMNS_H
#define ZIBS_COLUMNS_H

#include "lib/bytes.h"
#include "lib/recording.h"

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

#define ZIBS_PACK_ROWS 16384

/* What the packer found when it last sorted a stream into bins. */
struct zibs_trial {
	uint32_t rows;
	uint8_t bits;	     /* that each row would have taken without them */
	uint8_t blocks_left; /* that may go without them */
};

#define ZIBS_MAX_BOUNDS 127

/* Range n holds a stream's residues from bounds[n - 1] to below bounds[n]. */
struct zibs_ranges {
	uint64_t bounds[ZIBS_MAX_BOUNDS];
	uint32_t count;
	uint32_t rows_left; /* that they may serve before they are chosen anew */
};

/* It only spares the packer work. Each block can be read without the others. */
struct zibs_stream_memory {
	struct zibs_trial trial;
	struct zibs_ranges ranges;
};

/* Samples of one event that wait to be packed. It starts as zeros. */
struct zibs_columns {
	size_t rows;
	struct zibs_stream_memory memories[ZIBS_MAX_STREAMS];
	/* Cell 0 stays 0, as the row before the first. The odd length spares the cache's sets. */
	uint64_t cells[ZIBS_COLUMNS][ZIBS_PACK_ROWS + 8];
};

static inline const uint64_t *zibs_column_values(const struct zibs_columns *columns, size_t column)
{
	return columns->cells[column] + 1;
}

/* There is room for ZIBS_PACK_ROWS. */
static inline void zibs_columns_add(struct zibs_columns *columns, const struct zibs_sample *sample)
{
	size_t row = ++columns->rows;

	columns->cells[ZIBS_COLUMN_TIME][row] = sample->time_ns;
	columns->cells[ZIBS_COLUMN_IP][row] = sample->ip;
	columns->cells[ZIBS_COLUMN_PERIOD][row] = sample->period;
	columns->cells[ZIBS_COLUMN_CPU][row] = sample->cpu;
	columns->cells[ZIBS_COLUMN_PID][row] = sample->pid;
	columns->cells[ZIBS_COLUMN_TID][row] = sample->tid;
	columns->cells[ZIBS_COLUMN_FLAGS][row] = sample->flags;
	columns->cells[ZIBS_COLUMN_REG_MASK][row] = sample->reg_mask;
#pragma GCC unroll 8
	for (size_t reg = 0; reg < ZIBS_RECORD_REGS; reg++)
		columns->cells[ZIBS_COLUMN_REGS + reg][row] = sample->regs[reg];
}

struct zibs_packer;

struct zibs_packer *zibs_packer_create(void);
void zibs_packer_destroy(struct zibs_packer *packer);
/* Appends @columns, which has at least one row, to @out. */
void zibs_pack(struct zibs_packer *packer, struct zibs_columns *columns, enum zibs_event_kind kind,
	       struct zibs_buffer *out);

/*
 * The unpacker loads whole words, and checks only after some rows that their bits were there. So
 * this many bytes past its input must be readable.
 */
#define ZIBS_UNPACK_SLACK 1040

struct zibs_unpacker;

struct zibs_unpacker *zibs_unpacker_create(void);
void zibs_unpacker_destroy(struct zibs_unpacker *unpacker);
/*
 * Starts on a block of @rows. Columns that are not in the mask @wanted may be left 0. @in must last
 * until the block has been read. Return: 0, -ENOMEM or -EBADMSG.
 */
int zibs_unpack_begin(struct zibs_unpacker *unpacker, struct zibs_bytes in, uint32_t wanted,
		      size_t rows);
/* The block's next @count samples, which it must have. Return: 0 or -EBADMSG. */
int zibs_unpack(struct zibs_unpacker *unpacker, const struct zibs_event *event,
		struct zibs_sample *samples, size_t count);

#endif
