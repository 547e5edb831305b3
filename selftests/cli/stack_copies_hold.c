// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: stack_copies_hold TEXT FILE. Exits with 0 if a copy or its registers do, and else with 1.
 */
#include <string.h>

#include "lib/file/reader.h"

static int look(struct zibs_cursor *cursor, const struct zibs_sample *sample, void *text)
{
	const struct zibs_stack *stack = sample->stack;

	(void)cursor;
	return stack && stack->regs &&
	       (memmem(stack->copy, stack->copy_bytes, text, strlen(text)) ||
		memmem(stack->regs, ZIBS_STACK_USER_REGS * sizeof(*stack->regs), text,
		       strlen(text)));
}

int main(int argc, char **argv)
{
	struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	int found;

	if (argc != 3 || zibs_reader_open(argv[2], &reader, NULL) ||
	    zibs_cursor_create(reader, &cursor))
		return 2;
	found = zibs_cursor_read_ordered(cursor, look, argv[1], NULL);
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
	return found < 0 ? 2 : !found;
}
