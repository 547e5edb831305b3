// SPDX-License-Identifier: LGPL-2.1-or-later
/* Columns to bytes. How they are cut into streams is the writer's choice, not the format's. */
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

#include "file/bins.h"

#define ALL UINT64_MAX
#define REG(name) (ZIBS_COLUMN_REGS + ZIBS_##name)
#define VOTING_ROWS 64
#define MATCH_STRIDE 32

/* How one stream is made. */
struct cut {
	uint64_t mask;	  /* the column's bits that it holds */
	uint64_t counter; /* those of them that count something */
	uint8_t column;
	bool by_value; /* else by range */
	uint8_t mode;  /* of the values that are not 0 */
	bool repeats;  /* a value is often that of the row before */
	uint8_t reference;
	uint8_t reference_shift;
	bool doubtful; /* whether the reference helps depends on the source */
};

#define FLAGS(which, bits) .column = (which), .mask = (bits), .by_value = true
#define COUNTER(which, bits) FLAGS(which, bits), .counter = (bits)
#define WHOLE(which) .column = (which), .mask = ALL
#define STEADY(which) WHOLE(which), .repeats = true
#define NEAR(which, other) WHOLE(which), .mode = ZIBS_BIN_REFERENCE, .reference = (other)
#define PERIOD_FIELD(which, bits)                                      \
	.column = (which), .mask = (bits), .mode = ZIBS_BIN_REFERENCE, \
	.reference = ZIBS_COLUMN_PERIOD, .reference_shift = 4, .doubtful = true

static const struct cut head_cuts[] = {
	{ WHOLE(ZIBS_COLUMN_TIME), .mode = ZIBS_BIN_PREVIOUS },
	{ WHOLE(ZIBS_COLUMN_IP) },
	{ STEADY(ZIBS_COLUMN_PERIOD) },
	{ STEADY(ZIBS_COLUMN_CPU) },
	{ STEADY(ZIBS_COLUMN_PID) },
	{ STEADY(ZIBS_COLUMN_TID) },
	{ FLAGS(ZIBS_COLUMN_FLAGS, ALL) },
	{ FLAGS(ZIBS_COLUMN_REG_MASK, ALL) },
};

/* Counters go apart from each other. A raw address is often stale, and so repeats. */
static const struct cut op_cuts[] = {
	{ PERIOD_FIELD(REG(OP_CTL), 0xffffffff) },
	{ FLAGS(REG(OP_CTL), ALL << 32), .counter = 0x7ffffffULL << 32 },
	{ NEAR(REG(OP_RIP), ZIBS_COLUMN_IP) },
	{ COUNTER(REG(OP_DATA), 0xffff) },
	{ FLAGS(REG(OP_DATA), ALL << 16), .counter = 0xffffULL << 16 },
	{ FLAGS(REG(OP_DATA2), ALL) },
	{ FLAGS(REG(OP_DATA3), 0xffffffff) },
	{ COUNTER(REG(OP_DATA3), 0xffffULL << 32) },
	{ COUNTER(REG(OP_DATA3), 0xffffULL << 48) },
	{ STEADY(REG(OP_LIN_ADDR)) },
	{ NEAR(REG(OP_PHYS_ADDR), REG(OP_LIN_ADDR)), .repeats = true },
	{ NEAR(REG(OP_BR_TARGET), ZIBS_COLUMN_IP), .repeats = true },
};

/* It covers every register, so it serves all other events too. */
static const struct cut fetch_cuts[] = {
	{ PERIOD_FIELD(REG(FETCH_CTL), 0xffff) },
	{ .column = REG(FETCH_CTL), .mask = 0xffffULL << 16, .repeats = true },
	{ FLAGS(REG(FETCH_CTL), ALL << 32), .counter = 0xffffULL << 32 },
	{ NEAR(REG(FETCH_LIN_ADDR), ZIBS_COLUMN_IP) },
	{ NEAR(REG(FETCH_PHYS_ADDR), ZIBS_COLUMN_IP) },
	{ COUNTER(REG(FETCH_EXTD_CTL), ALL) },
	{ WHOLE(ZIBS_COLUMN_REGS + 4) },
	{ WHOLE(ZIBS_COLUMN_REGS + 5) },
	{ WHOLE(ZIBS_COLUMN_REGS + 6) },
	{ WHOLE(ZIBS_COLUMN_REGS + 7) },
};

struct zibs_packer {
	ZSTD_CCtx *zstd;
	/* By bin. Its base is what is set in all its residues. */
	uint8_t widths[ZIBS_MAX_BINS];
	uint8_t shifts[ZIBS_MAX_BINS];
	uint8_t numbers[ZIBS_MAX_BINS]; /* in the file */
	uint8_t order[ZIBS_MAX_BINS];	/* the bins that have rows, by number */
	size_t count;			/* of those */
	bool any_width;
	struct zibs_bins bins;
	uint8_t frame[ZSTD_COMPRESSBOUND(ZIBS_PACK_ROWS)];
};

struct zibs_packer *zibs_packer_create(void)
{
	struct zibs_packer *packer = malloc(sizeof(*packer));

	if (!packer)
		return NULL;
	packer->zstd = ZSTD_createCCtx();
	if (!packer->zstd) {
		free(packer);
		return NULL;
	}
	/*
	 * Bin numbers want entropy coding, and matches only for long runs. Looking for them costs
	 * more than all the rest, so look rarely. zstd then codes literals only if told to.
	 */
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, 7);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_hashLog, 6);
	if (!ZSTD_isError(ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_literalCompressionMode, 1)))
		ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_targetLength, MATCH_STRIDE);
	return packer;
}

void zibs_packer_destroy(struct zibs_packer *packer)
{
	if (packer)
		ZSTD_freeCCtx(packer->zstd);
	free(packer);
}

static bool reference_helps(const struct zibs_stream *stream)
{
	const uint64_t *values = stream->values, *origins = stream->origins;
	ssize_t votes = 0;

	for (size_t i = 1; i < MIN(stream->rows, VOTING_ROWS); i++) {
		uint64_t step = (values[i] & stream->mask) - (values[i - 1] & stream->mask);
		uint64_t their_step = (origins[i] >> stream->origin_shift) -
				      (origins[i - 1] >> stream->origin_shift);

		/* The control register holds only the low 16 bits of the period in one piece. */
		votes += (uint16_t)step == (uint16_t)their_step;
		votes -= !step;
	}
	return votes > 0;
}

static struct zibs_stream stream_of(const struct zibs_columns *columns, const struct cut *cut)
{
	struct zibs_stream stream = { .values = zibs_column_values(columns, cut->column),
				      .mask = cut->mask,
				      .rows = columns->rows,
				      .origin_shift = cut->reference_shift,
				      .mode = cut->mode };

	if (cut->mode == ZIBS_BIN_PREVIOUS)
		stream.origins = stream.values - 1;
	else if (cut->mode == ZIBS_BIN_REFERENCE)
		stream.origins = zibs_column_values(columns, cut->reference);
	if (cut->doubtful && stream.origins && !reference_helps(&stream)) {
		stream.origins = NULL;
		stream.mode = ZIBS_BIN_ABSOLUTE;
	}
	return stream;
}

/* The file gives each base as a step from the one before, which is short if they rise. */
static void shape_bins(struct zibs_packer *packer)
{
	const struct zibs_bins *bins = &packer->bins;

	packer->count = 0;
	packer->any_width = false;
	for (size_t bin = 0; bin < bins->count; bin++) {
		uint64_t base = bins->in_all[bin], varying = base ^ bins->in_any[bin];
		unsigned int shift = varying ? __builtin_ctzll(varying) : 0;
		size_t at = packer->count;

		if (base & ~bins->in_any[bin])
			continue; /* it has no row */
		packer->widths[bin] = zibs_bit_length(varying >> shift);
		packer->shifts[bin] = shift;
		packer->any_width |= !!varying;
		for (; at && bins->in_all[packer->order[at - 1]] > base; at--)
			packer->order[at] = packer->order[at - 1];
		packer->order[at] = bin;
		packer->count++;
	}
	for (size_t number = 0; number < packer->count; number++)
		packer->numbers[packer->order[number]] = number;
}

static void put_shapes(const struct zibs_packer *packer, struct zibs_buffer *out)
{
	const struct zibs_bins *bins = &packer->bins;
	uint64_t base = 0;

	zibs_put_varint(out, packer->count);
	for (const uint8_t *bin = packer->order; bin < packer->order + packer->count; bin++) {
		zibs_put_le(out,
			    packer->widths[*bin] | packer->shifts[*bin] << 8 |
				    bins->modes[*bin] << 14,
			    2);
		zibs_put_varint(out, bins->in_all[*bin] - base);
		base = bins->in_all[*bin];
	}
}

static void number_rows(struct zibs_packer *packer, size_t rows)
{
#pragma GCC unroll 4
	for (uint8_t *bin = packer->bins.of_row; bin < packer->bins.of_row + rows; bin++)
		*bin = packer->numbers[*bin];
}

/* Does the same, and overwrites the residues with the distances. Return: their bytes. */
static size_t number_and_pack_rows(struct zibs_packer *packer, size_t rows)
{
	struct zibs_bins *bins = &packer->bins;
	uint64_t *words = bins->residues, word = 0;
	unsigned int used = 0;

#pragma GCC unroll 4
	for (size_t row = 0; row < rows; row++) {
		size_t bin = bins->of_row[row];
		unsigned int width = packer->widths[bin];
		uint64_t distance;

		bins->of_row[row] = packer->numbers[bin];
		if (!width)
			continue;
		distance = (bins->residues[row] - bins->in_all[bin]) >> packer->shifts[bin];
		word |= distance << used;
		used += width;
		if (used >= 64) {
			*words++ = word;
			used -= 64;
			word = distance >> 1 >> (width - used - 1);
		}
	}
	if (used)
		*words = word;
	return (words - bins->residues) * sizeof(*words) + howmany(used, 8);
}

static void put_rows(struct zibs_packer *packer, size_t rows, struct zibs_buffer *out)
{
	size_t distance_bytes = 0, size;

	if (packer->any_width)
		distance_bytes = number_and_pack_rows(packer, rows);
	else if (packer->count > 1)
		number_rows(packer, rows);
	if (packer->count > 1) {
		size = ZSTD_compress2(packer->zstd, packer->frame, sizeof(packer->frame),
				      packer->bins.of_row, rows);
		if (ZSTD_isError(size))
			out->failed = true;
		else
			zibs_put_sized(out, packer->frame, size);
	}
	zibs_put(out, packer->bins.residues, distance_bytes);
}

static void put_stream(struct zibs_packer *packer, const struct zibs_columns *columns,
		       const struct cut *cut, struct zibs_buffer *out)
{
	struct zibs_stream stream = stream_of(columns, cut);
	struct zibs_bins *bins = &packer->bins;
	size_t start;

	if (zibs_bins_if_constant(bins, &stream)) {
		if (!bins->in_any[0] && bins->modes[0] == ZIBS_BIN_ABSOLUTE)
			return;
	} else if (cut->by_value) {
		zibs_bins_by_value(bins, &stream, cut->counter);
	} else {
		zibs_bins_by_range(bins, &stream, cut->repeats);
	}
	shape_bins(packer);
	zibs_put_varint(out, cut->column);
	start = out->size;
	zibs_put_varint(out, cut->reference);
	zibs_put_varint(out, cut->reference_shift);
	put_shapes(packer, out);
	put_rows(packer, stream.rows, out);
	zibs_put_size_at(out, start);
}

void zibs_pack(struct zibs_packer *packer, const struct zibs_columns *columns,
	       enum zibs_event_kind kind, struct zibs_buffer *out)
{
	bool op = kind == ZIBS_EVENT_OP;

	for (size_t i = 0; i < ARRAY_SIZE(head_cuts); i++)
		put_stream(packer, columns, &head_cuts[i], out);
	for (size_t i = 0; i < (op ? ARRAY_SIZE(op_cuts) : ARRAY_SIZE(fetch_cuts)); i++)
		put_stream(packer, columns, op ? &op_cuts[i] : &fetch_cuts[i], out);
}
