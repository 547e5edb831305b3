// SPDX-License-Identifier: LGPL-2.1-or-later
/* Columns to samples, a tile of rows at a time so that the work stays in the first cache. */
#include <zstd.h>

#include "lib/file/columns.h"
#include "lib/file/parts.h"

#define TILE_ROWS 128
#define ONE_LOAD_BITS 57
#define CACHE_LINE_BYTES 64
/* Here and below, the odd length spreads the columns over the cache's sets. */
#define TILE_STRIDE (TILE_ROWS + 8)

_Static_assert(ZIBS_UNPACK_SLACK >= 8 * TILE_ROWS + 16, "a tile of the widest distances");

/* A bin, laid out to be applied without a branch. */
struct rule {
	uint64_t base;
	uint64_t mask;
	uint64_t scale; /* a power of two; multiplying takes fewer instructions than shifting */
	uint32_t width;
	int16_t previous; /* -1 to add it, or 0 */
	int16_t reference;
};

struct stream {
	uint32_t column;
	uint32_t reference;
	uint32_t reference_shift;
	uint32_t rule_count;
	uint32_t widest;
	bool relative;
	bool refers;
	bool wanted;
	struct zibs_bytes frame;
	struct zibs_bytes distances;
	const uint8_t *numbers;
	uint64_t bit;
	uint64_t previous;
	/* In the tile: what earlier streams put into its column, and into the one that it refers
	 * to. */
	const uint64_t *before;
	const uint64_t *others;
	struct rule rules[ZIBS_MAX_BINS];
};

struct zibs_unpacker {
	ZSTD_DCtx *zstd;
	struct zibs_buffer numbers;
	size_t stream_count;
	uint64_t tile[ZIBS_COLUMNS][TILE_STRIDE];
	struct stream streams[ZIBS_MAX_STREAMS];
};

struct zibs_unpacker *zibs_unpacker_create(void)
{
	struct zibs_unpacker *unpacker = calloc(1, sizeof(*unpacker));

	if (!unpacker)
		return NULL;
	unpacker->zstd = ZSTD_createDCtx();
	if (unpacker->zstd)
		return unpacker;
	free(unpacker);
	return NULL;
}

void zibs_unpacker_destroy(struct zibs_unpacker *unpacker)
{
	if (!unpacker)
		return;
	ZSTD_freeDCtx(unpacker->zstd);
	zibs_buffer_release(&unpacker->numbers);
	free(unpacker);
}

static bool parse_rules(struct stream *stream, struct zibs_bytes *in)
{
	uint64_t base = 0;

	stream->widest = 0;
	stream->relative = stream->refers = false;
	for (struct rule *rule = stream->rules; rule < stream->rules + stream->rule_count; rule++) {
		uint32_t shape = zibs_take_le(in, 2), width = shape & 0xff, mode = shape >> 14;

		if (width > 64 || mode >= ZIBS_BIN_MODES)
			return false;
		base += zibs_take_varint(in);
		*rule = (struct rule){ .base = base,
				       .mask = width ? UINT64_MAX >> (64 - width) : 0,
				       .previous = mode == ZIBS_BIN_PREVIOUS ? -1 : 0,
				       .reference = mode == ZIBS_BIN_REFERENCE ? -1 : 0,
				       .width = width,
				       .scale = 1ULL << (shape >> 8 & 0x3f) };
		stream->widest = MAX(stream->widest, width);
		stream->relative |= mode != ZIBS_BIN_ABSOLUTE;
		stream->refers |= mode == ZIBS_BIN_REFERENCE;
	}
	return true;
}

static bool parse_stream(struct stream *stream, uint32_t column, struct zibs_bytes in)
{
	uint64_t reference = zibs_take_varint(&in);
	uint64_t shift = zibs_take_varint(&in);
	uint64_t count = zibs_take_varint(&in);

	if (reference >= ZIBS_COLUMNS || shift > 63 || !count || count > ZIBS_MAX_BINS)
		return false;
	stream->column = column;
	stream->reference = reference;
	stream->reference_shift = shift;
	stream->rule_count = count;
	stream->bit = stream->previous = 0;
	if (!parse_rules(stream, &in))
		return false;
	if (count > 1)
		stream->frame = zibs_take_sized(&in);
	stream->distances = in;
	return !in.bad;
}

static bool parse_streams(struct zibs_unpacker *unpacker, struct zibs_bytes in, uint32_t wanted)
{
	unpacker->stream_count = 0;
	while (in.left) {
		uint64_t column = zibs_take_varint(&in);
		struct zibs_bytes body = zibs_take_sized(&in);

		if (column >= ZIBS_COLUMNS)
			continue;
		if (unpacker->stream_count == ZIBS_MAX_STREAMS ||
		    !parse_stream(&unpacker->streams[unpacker->stream_count++], column, body))
			return false;
	}
	for (size_t i = unpacker->stream_count; i--;) {
		struct stream *stream = &unpacker->streams[i];

		stream->wanted = wanted >> stream->column & 1;
		if (stream->wanted && stream->refers)
			wanted |= 1U << stream->reference;
	}
	return !in.bad;
}

static bool read_numbers(struct zibs_unpacker *unpacker, struct stream *stream, uint8_t *numbers,
			 size_t rows)
{
	uint8_t highest[16] = {};

	stream->numbers = numbers;
	if (stream->rule_count == 1) {
		memset(numbers, 0, rows);
		return true;
	}
	if (ZSTD_decompressDCtx(unpacker->zstd, numbers, rows, stream->frame.at,
				stream->frame.left) != rows)
		return false;
	/* In lanes, which the compiler turns into vector instructions. */
	memset(numbers + rows, 0, sizeof(highest));
	for (size_t i = 0; i < rows; i += sizeof(highest))
		for (size_t lane = 0; lane < sizeof(highest); lane++)
			highest[lane] = MAX(highest[lane], numbers[i + lane]);
	for (size_t lane = 0; lane < sizeof(highest); lane++)
		if (highest[lane] >= stream->rule_count)
			return false;
	return true;
}

static inline uint64_t load_bits(const uint8_t *bytes, uint64_t bit)
{
	uint64_t word;

	memcpy(&word, bytes + bit / 8, sizeof(word));
	return word >> bit % 8;
}

/* It may read a tile past the distances. Constant arguments select the variant. */
static inline __attribute__((always_inline)) void add_rows(struct stream *stream, uint64_t *cells,
							   size_t rows, unsigned int widest,
							   bool relative, bool refers)
{
	const uint8_t *numbers = stream->numbers, *distances = stream->distances.at;
	const uint64_t *before = stream->before, *others = stream->others;
	const struct rule *rules = stream->rules;
	uint64_t bit = stream->bit, previous = stream->previous;
	unsigned int reference_shift = stream->reference_shift;

#pragma GCC unroll 4
	for (size_t i = 0; i < rows; i++) {
		const struct rule *rule = &rules[numbers[i]];
		uint64_t value = rule->base;

		if (widest) {
			uint64_t bits = load_bits(distances, bit);

			if (widest > ONE_LOAD_BITS)
				bits |= load_bits(distances, bit + 32) << 32;
			value += (bits & rule->mask) * rule->scale;
			bit += rule->width;
		}
		if (refers)
			value += others[i] >> reference_shift & (uint64_t)(int64_t)rule->reference;
		if (relative) {
			value += previous & (uint64_t)(int64_t)rule->previous;
			previous = value;
		}
		cells[i] = before[i] + value;
	}
	stream->numbers += rows;
	stream->bit = bit;
	stream->previous = previous;
}

/* Tasks, CPUs and periods seldom change. Return: whether all @rows had one value. */
static bool add_if_steady(struct stream *stream, uint64_t *cells, size_t rows)
{
	const struct rule *rule = &stream->rules[*stream->numbers];
	uint64_t value = rule->base + (rule->previous ? stream->previous : 0);
	const uint64_t *before = stream->before;

	if (rule->width || rule->reference || (rule->previous && rule->base) ||
	    memcmp(stream->numbers, stream->numbers + 1, rows - 1) != 0)
		return false;
		/* The whole tile, two cells at a time, since the compiler turns that into vectors.
		 */
#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i += 2) {
		uint64_t first = before[i], second = before[i + 1];

		cells[i] = first + value;
		cells[i + 1] = second + value;
	}
	stream->numbers += rows;
	stream->previous = value;
	return true;
}

static bool add_stream(struct zibs_unpacker *unpacker, struct stream *stream, size_t rows)
{
	uint64_t *cells = unpacker->tile[stream->column];

	if (add_if_steady(stream, cells, rows))
		return true;
	if (stream->widest > ONE_LOAD_BITS)
		add_rows(stream, cells, rows, 64, true, true);
	else if (stream->refers)
		add_rows(stream, cells, rows, ONE_LOAD_BITS, true, true);
	else if (stream->widest && stream->relative)
		add_rows(stream, cells, rows, ONE_LOAD_BITS, true, false);
	else if (stream->widest)
		add_rows(stream, cells, rows, ONE_LOAD_BITS, false, false);
	else if (stream->relative)
		add_rows(stream, cells, rows, 0, true, false);
	else
		add_rows(stream, cells, rows, 0, false, false);
	return stream->bit <= 8 * stream->distances.left;
}

/* Member by member, since gcc would clear a compound literal first, with a slow instruction. */
static void fill_samples(const struct zibs_unpacker *unpacker, const struct zibs_event *event,
			 struct zibs_sample *samples, size_t rows)
{
	const uint64_t(*tile)[TILE_STRIDE] = unpacker->tile;

	for (size_t i = 0; i < rows; i++) {
		struct zibs_sample *sample = &samples[i];

		sample->event = event;
		for (enum zibs_part part = 0; part < ZIBS_PARTS; part++)
			*zibs_sample_part(sample, part) = NULL;
		sample->time_ns = tile[ZIBS_COLUMN_TIME][i];
		sample->ip = tile[ZIBS_COLUMN_IP][i];
		sample->period = tile[ZIBS_COLUMN_PERIOD][i];
		sample->cpu = tile[ZIBS_COLUMN_CPU][i];
		sample->pid = tile[ZIBS_COLUMN_PID][i];
		sample->tid = tile[ZIBS_COLUMN_TID][i];
		sample->flags = tile[ZIBS_COLUMN_FLAGS][i];
		sample->reg_mask = (uint8_t)tile[ZIBS_COLUMN_REG_MASK][i];
#pragma GCC unroll 8
		for (size_t reg = 0; reg < ZIBS_RECORD_REGS; reg++)
			sample->regs[reg] = tile[ZIBS_COLUMN_REGS + reg][i];
	}
}

int zibs_unpack_begin(struct zibs_unpacker *unpacker, struct zibs_bytes in, uint32_t wanted,
		      size_t rows)
{
	static const uint64_t zeros[TILE_ROWS];
	size_t stride = rows + CACHE_LINE_BYTES;
	uint32_t filled = 0;
	uint8_t *numbers;

	if (!parse_streams(unpacker, in, wanted))
		return -EBADMSG;
	numbers = zibs_buffer_renew(&unpacker->numbers, unpacker->stream_count * stride + 1);
	if (!numbers)
		return -ENOMEM;
	memset(unpacker->tile, 0, sizeof(unpacker->tile));
	for (size_t i = 0; i < unpacker->stream_count; i++) {
		struct stream *stream = &unpacker->streams[i];

		if (!stream->wanted)
			continue;
		if (!read_numbers(unpacker, stream, numbers + i * stride, rows))
			return -EBADMSG;
		stream->before =
			filled >> stream->column & 1 ? unpacker->tile[stream->column] : zeros;
		stream->others =
			filled >> stream->reference & 1 ? unpacker->tile[stream->reference] : zeros;
		filled |= 1U << stream->column;
	}
	return 0;
}

int zibs_unpack(struct zibs_unpacker *unpacker, const struct zibs_event *event,
		struct zibs_sample *samples, size_t count)
{
	struct stream *streams = unpacker->streams;

	for (size_t done = 0; done < count; done += TILE_ROWS) {
		size_t rows = MIN(TILE_ROWS, count - done);

		for (size_t i = 0; i < unpacker->stream_count; i++)
			if (streams[i].wanted && !add_stream(unpacker, &streams[i], rows))
				return -EBADMSG;
		fill_samples(unpacker, event, samples + done, rows);
	}
	return 0;
}
