// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "cli/opened.h"

static int select_from(struct opened *opened, const struct input *inputs, size_t count,
		       const struct selection_options *chosen)
{
	struct zibs_error err;

	if (selection_init(&opened->selection, inputs, count, chosen->event, chosen->where,
			   chosen->input.symfs, &err))
		return fail_error(&err);
	return 0;
}

int opened_init(struct opened *opened, const struct selection_options *chosen)
{
	int status = input_open(&chosen->input, &opened->one);

	return status ?: select_from(opened, &opened->one, 1, chosen);
}

int opened_init_all(struct opened *opened, const struct selection_options *chosen)
{
	int status = input_open_all(&chosen->input, &opened->several);

	if (status)
		return status;
	return select_from(opened, &g_array_index(opened->several, struct input, 0),
			   opened->several->len, chosen);
}

void opened_release(struct opened *opened)
{
	selection_release(&opened->selection);
	input_close(&opened->one);
	g_clear_pointer(&opened->several, g_array_unref);
}
