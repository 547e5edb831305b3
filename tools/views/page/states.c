// SPDX-License-Identifier: GPL-2.0-or-later
/* For the threads' lanes: how long each ran and waited in each slice, by the wall clock. */
#include "lib/decode/wall.h"
#include "output/progress.h"
#include "views/page/parts.h"

#define STATES (ZIBS_STATE_UNKNOWN + 1)
#define STEP_PARTS 120 /* it is only drawn, so one byte for each sum will do */
#define STATES_CLAIM 2

static void add_tile(const struct tile *tile, struct histogram *histogram, void *cube)
{
	const struct time_grid *grid = ((const struct cube *)cube)->cubes->grid;

	for_each_sample(tile->resolver, tile->selected) {
		const struct zibs_sample *sample = tile->resolver->sample;
		double sums[1 + STATES] = { 1 };

		sums[1 + zibs_sample_state(sample)] =
			sample_weight(sample) * STEP_PARTS / (double)grid->step_ns;
		grid_add(grid, tile, histogram, (struct bin){ &(uint64_t){ 0 }, sums });
	}
}

static void fill_cube(const struct histogram *histogram, void *cube)
{
	for_each_bin(bin, histogram)
		cube_add(cube, 0, grid_take_cell(bin.key), bin.sums + 1);
}

int page_add_states(struct page_parts *parts, struct zibs_error *err)
{
	struct selection waits = *parts->selection;
	g_autofree bool *wanted = g_new0(bool, waits.inputs->recording->event_count + 1);
	struct scan scan = { &waits, .progress = progress_show };
	struct json_object *json;
	struct cube *cube;

	for (uint32_t i = 0; i < waits.event_count; i++)
		wanted[i] = waits.events[i].kind == ZIBS_EVENT_WALL;
	if (!memchr(wanted, true, waits.event_count) || !parts->cubes.grid->count)
		return 0;
	waits.wanted = wanted;
	cube = cube_new(&parts->cubes, 1, STATES, STATES_CLAIM);
	cube->every_cell = true;
	json = page_object(parts->json, "states");
	page_add(json, "cube", page_index(cube->index));
	page_add(json, "unit", page_number((double)parts->cubes.grid->step_ns / STEP_PARTS));
	scan_add(&scan, &(struct collector){ ZIBS_WANT_ALL_REGS,
					     { { 1, 1 + STATES } },
					     add_tile,
					     fill_cube,
					     .arg = cube });
	return scan_run(&scan, err);
}
