// SPDX-License-Identifier: LGPL-2.1-or-later
/* Columns to bytes. How they are cut into streams is the writer's choice, not the format's. */
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

#include "lib/file/bins.h"

#define ALL UINT64_MAX
#define REG(name) (ZIBS_COLUMN_REGS + ZIBS_##name)
#define VOTING_ROWS 64
#define MATCH_STRIDE 32
#define BLOCKS_PER_TRIAL 16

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
	bool codes_literals; /* however rarely zstd looks for matches */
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
	packer->codes_literals = !ZSTD_isError(
		ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_literalCompressionMode, 1));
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

static void insert_by_base(struct zibs_packer *packer, size_t bin)
{
	const uint64_t *bases = packer->bins.in_all;
	size_t low = 0, high = packer->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (bases[packer->order[middle]] > bases[bin])
			high = middle;
		else
			low = middle + 1;
	}
	memmove(packer->order + low + 1, packer->order + low, packer->count++ - low);
	packer->order[low] = bin;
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

		if (base & ~bins->in_any[bin])
			continue; /* it has no row */
		packer->widths[bin] = zibs_bit_length(varying >> shift);
		packer->shifts[bin] = shift;
		packer->any_width |= !!varying;
		insert_by_base(packer, bin);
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

/* Distances on their way into words, from the lowest bit up. */
struct bit_writer {
	uint64_t *next;
	uint64_t word;
	unsigned int used;
};

static inline void put_bits(struct bit_writer *writer, uint64_t bits, unsigned int width)
{
	writer->word |= bits << writer->used;
	writer->used += width;
	if (writer->used >= 64) {
		*writer->next++ = writer->word;
		writer->used -= 64;
		writer->word = bits >> 1 >> (width - writer->used - 1);
	}
}

/* Return: the bytes that were put, from @start on. */
static inline size_t end_bits(struct bit_writer *writer, const uint64_t *start)
{
	if (writer->used)
		*writer->next = writer->word;
	return (writer->next - start) * sizeof(*start) + howmany(writer->used, 8);
}

/* Numbers the rows, and overwrites the residues with the distances. Return: their bytes. */
static size_t number_and_pack_rows(struct zibs_packer *packer, size_t rows)
{
	struct zibs_bins *bins = &packer->bins;
	struct bit_writer writer = { .next = bins->residues };

#pragma GCC unroll 4
	for (size_t row = 0; row < rows; row++) {
		size_t bin = bins->of_row[row];
		unsigned int width = packer->widths[bin];

		bins->of_row[row] = packer->numbers[bin];
		if (width)
			put_bits(&writer,
				 (bins->residues[row] - bins->in_all[bin]) >> packer->shifts[bin],
				 width);
	}
	return end_bits(&writer, bins->residues);
}

/* The same for the one bin of zibs_bins_as_one(). */
static size_t pack_plain_rows(struct zibs_packer *packer, const struct zibs_stream *stream)
{
	struct zibs_bins *bins = &packer->bins;
	struct bit_writer writer = { .next = bins->residues };
	const uint64_t varying = bins->in_all[0] ^ bins->in_any[0], *values = stream->values;
	const unsigned int width = packer->widths[0], shift = packer->shifts[0];
	const size_t rows = stream->rows;

	if (width % 8 == 0) {
		/* Each store's upper bytes are overwritten by the next. */
#pragma GCC unroll 4
		for (size_t row = 0; row < rows; row++)
			memcpy((uint8_t *)bins->residues + row * (width / 8),
			       &(uint64_t){ (values[row] & varying) >> shift }, sizeof(uint64_t));
		return rows * (width / 8);
	}
#pragma GCC unroll 4
	for (size_t row = 0; row < rows; row++)
		put_bits(&writer, (values[row] & varying) >> shift, width);
	return end_bits(&writer, bins->residues);
}

/* Judged from some of the rows: whether three in four have the bin of the row before. */
static bool has_long_runs(const uint8_t *of_row, size_t rows)
{
	size_t step = rows / VOTING_ROWS | 1;
	ssize_t votes = 0;

	for (size_t row = 1; row < rows; row += step)
		votes += of_row[row] == of_row[row - 1] ? 1 : -3;
	return votes >= 0;
}

static void put_numbers(struct zibs_packer *packer, size_t rows, struct zibs_buffer *out)
{
	const uint8_t *numbers = packer->bins.of_row;
	size_t size;

	/* A few chance matches save nothing, and zstd would build three tables for them. */
	if (packer->codes_literals)
		ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_targetLength,
				       has_long_runs(numbers, rows) ? MATCH_STRIDE :
								      ZIBS_PACK_ROWS);
	size = ZSTD_compress2(packer->zstd, packer->frame, sizeof(packer->frame), numbers, rows);
	if (ZSTD_isError(size))
		out->failed = true;
	else
		zibs_put_sized(out, packer->frame, size);
}

static void put_rows(struct zibs_packer *packer, const struct zibs_stream *stream, bool plain,
		     struct zibs_buffer *out)
{
	size_t distance_bytes = 0;

	if (plain)
		distance_bytes = pack_plain_rows(packer, stream);
	else if (packer->any_width)
		distance_bytes = number_and_pack_rows(packer, stream->rows);
	else if (packer->count > 1)
		number_rows(packer, stream->rows);
	if (packer->count > 1)
		put_numbers(packer, stream->rows, out);
	zibs_put(out, packer->bins.residues, distance_bytes);
}

static unsigned int plain_bits(const struct zibs_bins *bins)
{
	uint64_t in_all = ALL, in_any = 0;

	for (size_t bin = 0; bin < bins->count; bin++) {
		in_all &= bins->in_all[bin];
		in_any |= bins->in_any[bin];
	}
	return zibs_bit_length((in_all ^ in_any) >> __builtin_ctzll(in_all ^ in_any));
}

/*
 * Fields that hold noise are the dearest to sort into bins, and gain nothing by it. If plain bits
 * would have taken at most a quarter more than these @bytes, the next blocks go as plain bits.
 */
static void note_trial(struct zibs_trial *trial, const struct zibs_bins *bins, size_t rows,
		       size_t bytes)
{
	*trial = (struct zibs_trial){ .rows = rows, .bits = plain_bits(bins) };
	if (trial->bits * rows <= 8 * bytes * 5 / 4)
		trial->blocks_left = BLOCKS_PER_TRIAL - 1;
}

/* The trial no longer holds if the values get wider, or if bins would serve far more rows. */
static bool try_plain(struct zibs_bins *bins, const struct zibs_stream *stream,
		      struct zibs_trial *trial)
{
	if (!trial->blocks_left || stream->rows > 2 * trial->rows)
		return false;
	trial->blocks_left--;
	zibs_bins_as_one(bins, stream);
	return plain_bits(bins) <= trial->bits;
}

static void put_stream(struct zibs_packer *packer, const struct zibs_columns *columns,
		       const struct cut *cut, struct zibs_stream_memory *memory,
		       struct zibs_buffer *out)
{
	struct zibs_stream stream = stream_of(columns, cut);
	struct zibs_bins *bins = &packer->bins;
	bool plain = false, tried = false;
	size_t start;

	if (zibs_bins_if_constant(bins, &stream)) {
		if (!bins->in_any[0] && bins->modes[0] == ZIBS_BIN_ABSOLUTE)
			return;
	} else if (!cut->by_value) {
		zibs_bins_by_range(bins, &stream, cut->repeats, &memory->ranges);
	} else if (try_plain(bins, &stream, &memory->trial)) {
		plain = true;
	} else {
		zibs_bins_by_value(bins, &stream, cut->counter);
		tried = true;
	}
	shape_bins(packer);
	zibs_put_varint(out, cut->column);
	start = out->size;
	zibs_put_varint(out, cut->reference);
	zibs_put_varint(out, cut->reference_shift);
	put_shapes(packer, out);
	put_rows(packer, &stream, plain, out);
	if (tried)
		note_trial(&memory->trial, bins, stream.rows, out->size - start);
	zibs_put_size_at(out, start);
}

void zibs_pack(struct zibs_packer *packer, struct zibs_columns *columns, enum zibs_event_kind kind,
	       struct zibs_buffer *out)
{
	struct zibs_stream_memory *memory = columns->memories;
	bool op = kind == ZIBS_EVENT_OP;

	for (size_t i = 0; i < ARRAY_SIZE(head_cuts); i++)
		put_stream(packer, columns, &head_cuts[i], memory++, out);
	for (size_t i = 0; i < (op ? ARRAY_SIZE(op_cuts) : ARRAY_SIZE(fetch_cuts)); i++)
		put_stream(packer, columns, op ? &op_cuts[i] : &fetch_cuts[i], memory++, out);
}
