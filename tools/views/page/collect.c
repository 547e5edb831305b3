// SPDX-License-Identifier: GPL-2.0-or-later
#include "views/page/collect.h"
#include "views/export/flame.h"

static const struct query by_function = { { { FIELD_SYMBOL, FIELD_DSO }, 2 },
					  .metrics = report_metrics };

static const struct {
	const char *title;
	struct query query;
} groupings[PAGE_GROUPINGS] = {
	[PAGE_WAITS] = { "Waits",
			 { { { FIELD_WAIT, FIELD_STATE, FIELD_LOCK, FIELD_WAKER }, 4 },
			   .metrics = report_metrics } },
	[PAGE_LINES] = { "Lines",
			 { { { FIELD_LINE, FIELD_SYMBOL }, 2 }, .metrics = report_metrics } },
	[PAGE_BINARIES] = { "Binaries", { { { FIELD_DSO }, 1 }, .metrics = report_metrics } },
	[PAGE_THREADS] = { "Threads",
			   { { { ZIBS_FIELD_PID, ZIBS_FIELD_TID, FIELD_COMM }, 3 },
			     .metrics = report_metrics } },
};

void page_profiles_collect(struct page_profiles *profiles, struct scan *scan,
			   const struct profile *profile, bool no_inlines)
{
	const struct field_list *keys = &profile->query->keys;

	*profiles = (struct page_profiles){ .functions = profile };
	if (keys->count != 2 || keys->fields[0] != FIELD_SYMBOL || keys->fields[1] != FIELD_DSO) {
		profile_collect(&profiles->own_functions, scan, &by_function);
		profiles->functions = &profiles->own_functions;
	}
	for (size_t i = 0; i < PAGE_GROUPINGS; i++) {
		profiles->groupings[i].title = groupings[i].title;
		if (i != PAGE_WAITS || selection_wall(scan->selection))
			profile_collect(&profiles->groupings[i].profile, scan, &groupings[i].query);
	}
	grid_init(&profiles->grid, scan->selection);
	flame_collect(&profiles->flames, scan, no_inlines, &profiles->grid);
	memory_profile_collect(&profiles->memory, scan);
}

void page_profiles_release(struct page_profiles *profiles)
{
	profile_release(&profiles->own_functions);
	for (size_t i = 0; i < PAGE_GROUPINGS; i++)
		profile_release(&profiles->groupings[i].profile);
	call_forest_release(&profiles->flames);
	memory_profile_release(&profiles->memory);
}
