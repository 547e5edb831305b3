// SPDX-License-Identifier: GPL-2.0-or-later
/* bench-read FILE unpacks every sample as a report would, and then does nothing with it. */
#include "base/diag.h"
#include "query/scan.h"

static void ignore(const struct tile *tile G_GNUC_UNUSED, struct histogram *none G_GNUC_UNUSED,
		   void *arg G_GNUC_UNUSED)
{
}

int main(int argc, char **argv)
{
	struct input_options options = { .paths = { argv[argc - 1] }, .path_count = 1 };
	struct selection selection = { 0 };
	struct scan scan = { .selection = &selection };
	struct zibs_error err;
	struct input input;
	int status = input_open(&options, &input);

	scan_add(&scan, &(struct collector){ .add = ignore });
	if (!status && (selection_init(&selection, &input, 1, NULL, NULL, NULL, &err) ||
			scan_run(&scan, &err)))
		status = fail_error(&err);
	selection_release(&selection);
	input_close(&input);
	return status;
}
