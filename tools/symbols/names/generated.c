// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "symbols/jit/jit_files.h"
#include "symbols/names/generated.h"
#include "symbols/names/symbolizer.h"

#define CACHE_BITS 13

struct dated_place {
	uint64_t address;
	uint32_t pid;
	struct zibs_range times;
	uint64_t offset;
};

static struct jit_history *recorded_history(GBytes *stored)
{
	struct jit_history *history = jit_history_create();

	if (!stored ||
	    jit_history_decode(history, g_bytes_get_data(stored, NULL), g_bytes_get_size(stored)))
		return history;
	warning("the recording's names of generated code are malformed; looking for its maps");
	jit_history_destroy(history);
	return jit_history_create();
}

struct jit_history *symbolizer_history(struct symbolizer *symbolizer)
{
	if (g_once_init_enter(&symbolizer->history_made)) {
		struct jit_history *history = recorded_history(symbolizer->stored_history);
		struct zibs_sideband change;

		held_files_pour_generated(symbolizer->search.held, history);
		jit_read_files(history, &symbolizer->search);
		for (size_t at = 0; zibs_reader_sideband(symbolizer->search.reader, at, &change);
		     at++)
			jit_history_note(history, &change);
		jit_history_index(history);
		symbolizer->history = history;
		g_once_init_leave(&symbolizer->history_made, 1);
	}
	return symbolizer->history;
}

const struct jit_code *symbolizer_generated(struct symbolizer *symbolizer,
					    const struct zibs_location *location)
{
	return symbolizer->dated[location->binary] ?
		       jit_history_code(symbolizer_history(symbolizer), location->offset) :
		       NULL;
}

void locator_init(struct locator *locator, struct symbolizer *symbolizer)
{
	*locator = (struct locator){ symbolizer, symbolizer->dated, NULL };
}

void locator_release(struct locator *locator)
{
	g_free(locator->cache);
}

void locator_date(struct locator *locator, const struct zibs_sample *sample,
		  struct zibs_location *location)
{
	uint64_t address = location->offset;
	struct dated_place *place;

	if (!locator->cache)
		locator->cache = g_new0(struct dated_place, 1 << CACHE_BITS);
	place = &locator->cache[(address + sample->pid) * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
	if (place->address != address || place->pid != sample->pid ||
	    !zibs_range_holds(&place->times, sample->time_ns)) {
		*place = (struct dated_place){ address, sample->pid, .times = { 0, UINT64_MAX } };
		place->offset =
			jit_history_locate(symbolizer_history(locator->symbolizer), sample->pid,
					   address, sample->time_ns, &place->times);
	}
	location->offset = place->offset;
}
