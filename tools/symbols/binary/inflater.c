// SPDX-License-Identifier: GPL-2.0-or-later
#include <isa-l/igzip_lib.h>

#include "symbols/binary/inflater.h"

#define INPUT_BYTES (64U << 10)
#define UNWANTED_BYTES (256U << 10)

/* A place in the stream. ISA-L's state points only to input and output, so it can be copied. */
struct position {
	uint64_t in, out; /* the bytes that were consumed and produced */
	struct inflate_state state;
};

struct inflater {
	const struct image *image;
	uint64_t start, size;
	struct position now;
	GPtrArray
		*checkpoints; /* of struct position: at each multiple of CHECKPOINT_BYTES so far */
	uint8_t input[INPUT_BYTES];
	uint8_t unwanted[UNWANTED_BYTES];
};

struct inflater *inflater_create(const struct image *image, uint64_t start, uint64_t size)
{
	struct inflater *inflater = g_new(struct inflater, 1);

	inflater->image = image;
	inflater->start = start;
	inflater->size = size;
	inflater->checkpoints = g_ptr_array_new_with_free_func(g_free);
	inflater->now = (struct position){};
	isal_inflate_init(&inflater->now.state);
	inflater->now.state.crc_flag = ISAL_ZLIB;
	return inflater;
}

void inflater_destroy(struct inflater *inflater)
{
	if (!inflater)
		return;
	g_ptr_array_unref(inflater->checkpoints);
	g_free(inflater);
}

/* Moves to the last checkpoint before @offset, unless the stream is already between the two. */
static void approach(struct inflater *inflater, uint64_t offset)
{
	const GPtrArray *checkpoints = inflater->checkpoints;
	const struct position *best;

	if (!checkpoints->len)
		return;
	best = checkpoints->pdata[MIN(offset / CHECKPOINT_BYTES, checkpoints->len - 1)];
	if (inflater->now.out <= offset && inflater->now.out >= best->out)
		return;
	inflater->now = *best;
	inflater->now.state.avail_in = 0;
}

/* Produces up to @room bytes. Return: false if it can get no further. */
static bool advance(struct inflater *inflater, uint8_t *to, size_t room)
{
	struct position *now = &inflater->now;
	struct inflate_state *state = &now->state;
	size_t available;

	if (!state->avail_in) {
		state->next_in = inflater->input;
		state->avail_in =
			image_read(inflater->image, inflater->start + now->in, inflater->input,
				   MIN(inflater->size - now->in, INPUT_BYTES));
	}
	available = state->avail_in;
	state->next_out = to;
	state->avail_out = room;
	if (isal_inflate(state) != ISAL_DECOMP_OK)
		return false;
	now->in += available - state->avail_in;
	now->out += room - state->avail_out;
	return state->avail_in < available || state->avail_out < room;
}

bool inflater_read(struct inflater *inflater, uint64_t offset, uint8_t *to, size_t size)
{
	const struct position *now = &inflater->now;

	approach(inflater, offset);
	while (now->out < offset + size) {
		bool wanted = now->out >= offset;
		uint64_t room =
			wanted ? offset + size - now->out : MIN(offset - now->out, UNWANTED_BYTES);

		if (now->out == (uint64_t)inflater->checkpoints->len * CHECKPOINT_BYTES)
			g_ptr_array_add(inflater->checkpoints, g_memdup2(now, sizeof(*now)));
		if (!advance(inflater, wanted ? to + (now->out - offset) : inflater->unwanted,
			     MIN(room, CHECKPOINT_BYTES - now->out % CHECKPOINT_BYTES)))
			return false;
	}
	return true;
}

bool inflater_check(struct inflater *inflater, uint64_t size)
{
	const struct position *now = &inflater->now;
	bool sound = inflater_read(inflater, size, inflater->unwanted, 0);

	while (sound && now->out == size && now->state.block_state != ISAL_BLOCK_FINISH)
		sound = advance(inflater, inflater->unwanted, 1);
	return sound && now->out == size;
}
