// SPDX-License-Identifier: LGPL-2.1-or-later
/* Columns to samples, a tile of rows at a time so that the work stays in the first cache. */
#include <zstd.h>

#include "lib/file/columns.h"

#define TILE_ROWS 128
#define ONE_LOAD_BITS 57

/* A bin, laid out to be applied without a branch. */
struct rule {
	uint64_t base;
	uint64_t mask;
	int32_t previous; /* -1 to add it, or 0 */
	int32_t reference;
	uint32_t width;
	uint32_t shift;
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
	struct rule rules[ZIBS_MAX_BINS];
};

struct zibs_unpacker {
	ZSTD_DCtx *zstd;
	struct zibs_buffer numbers;
	size_t stream_count;
	uint32_t used_columns; /* of the tile, as a mask; the others hold zeros */
	uint64_t tile[ZIBS_COLUMNS][TILE_ROWS];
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
				       .previous = -(mode == ZIBS_BIN_PREVIOUS),
				       .reference = -(mode == ZIBS_BIN_REFERENCE),
				       .width = width,
				       .shift = shape >> 8 & 0x3f };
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

/* The caller has checked that the distances are there. Constant arguments select the variant. */
static inline __attribute__((always_inline)) void add_rows(struct stream *stream, uint64_t *cells,
							   const uint64_t *others, size_t rows,
							   unsigned int widest, bool relative)
{
	const uint8_t *numbers = stream->numbers, *distances = stream->distances.at;
	uint64_t bit = stream->bit, previous = stream->previous;
	unsigned int reference_shift = stream->reference_shift;

	for (size_t i = 0; i < rows; i++) {
		const struct rule *rule = &stream->rules[numbers[i]];
		uint64_t value = rule->base;

		if (widest) {
			uint64_t bits = load_bits(distances, bit);

			if (widest > ONE_LOAD_BITS)
				bits |= load_bits(distances, bit + 32) << 32;
			value += (bits & rule->mask) << rule->shift;
			bit += rule->width;
		}
		if (relative) {
			value += others[i] >> reference_shift & (uint64_t)(int64_t)rule->reference;
			value += previous & (uint64_t)(int64_t)rule->previous;
			previous = value;
		}
		cells[i] += value;
	}
	stream->numbers += rows;
	stream->bit = bit;
	stream->previous = previous;
}

static bool has_distances(const struct stream *stream, size_t rows)
{
	uint64_t end = stream->bit;

	if (end + rows * stream->widest <= 8 * stream->distances.left)
		return true;
	for (size_t i = 0; i < rows; i++)
		end += stream->rules[stream->numbers[i]].width;
	return end <= 8 * stream->distances.left;
}

static void clear_tile(struct zibs_unpacker *unpacker)
{
	for (; unpacker->used_columns; unpacker->used_columns &= unpacker->used_columns - 1)
		memset(unpacker->tile[__builtin_ctz(unpacker->used_columns)], 0,
		       sizeof(unpacker->tile[0]));
}

static bool add_stream(struct zibs_unpacker *unpacker, struct stream *stream, size_t rows)
{
	const uint64_t *others = unpacker->tile[stream->reference];
	uint64_t *cells = unpacker->tile[stream->column];

	if (!has_distances(stream, rows))
		return false;
	unpacker->used_columns |= 1U << stream->column;
	if (stream->widest > ONE_LOAD_BITS)
		add_rows(stream, cells, others, rows, 64, true);
	else if (stream->widest && stream->relative)
		add_rows(stream, cells, others, rows, ONE_LOAD_BITS, true);
	else if (stream->widest)
		add_rows(stream, cells, others, rows, ONE_LOAD_BITS, false);
	else if (stream->relative)
		add_rows(stream, cells, others, rows, 0, true);
	else
		add_rows(stream, cells, others, rows, 0, false);
	return true;
}

static void fill_samples(const struct zibs_unpacker *unpacker, const struct zibs_event *event,
			 struct zibs_sample *samples, size_t rows)
{
	const uint64_t(*tile)[TILE_ROWS] = unpacker->tile;

	for (size_t i = 0; i < rows; i++) {
		const uint64_t(*regs)[TILE_ROWS] = tile + ZIBS_COLUMN_REGS;

		samples[i] = (struct zibs_sample){
			.event = event,
			.time_ns = tile[ZIBS_COLUMN_TIME][i],
			.ip = tile[ZIBS_COLUMN_IP][i],
			.period = tile[ZIBS_COLUMN_PERIOD][i],
			.cpu = tile[ZIBS_COLUMN_CPU][i],
			.pid = tile[ZIBS_COLUMN_PID][i],
			.tid = tile[ZIBS_COLUMN_TID][i],
			.flags = tile[ZIBS_COLUMN_FLAGS][i],
			.reg_mask = (uint8_t)tile[ZIBS_COLUMN_REG_MASK][i],
			.regs = { regs[0][i], regs[1][i], regs[2][i], regs[3][i], regs[4][i],
				  regs[5][i], regs[6][i], regs[7][i] },
		};
	}
}

int zibs_unpack(struct zibs_unpacker *unpacker, struct zibs_bytes in, uint32_t wanted,
		const struct zibs_event *event, struct zibs_sample *samples, size_t count)
{
	struct stream *streams = unpacker->streams;
	uint8_t *numbers;

	if (!parse_streams(unpacker, in, wanted))
		return -EBADMSG;
	numbers = zibs_buffer_renew(&unpacker->numbers,
				    unpacker->stream_count * count + ZIBS_UNPACK_SLACK);
	if (!numbers)
		return -ENOMEM;
	for (size_t i = 0; i < unpacker->stream_count; i++)
		if (streams[i].wanted &&
		    !read_numbers(unpacker, &streams[i], numbers + i * count, count))
			return -EBADMSG;
	for (size_t done = 0; done < count; done += TILE_ROWS) {
		size_t rows = MIN(TILE_ROWS, count - done);

		clear_tile(unpacker);
		for (size_t i = 0; i < unpacker->stream_count; i++)
			if (streams[i].wanted && !add_stream(unpacker, &streams[i], rows))
				return -EBADMSG;
		fill_samples(unpacker, event, samples + done, rows);
	}
	return 0;
}
