// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/stacks/frames.h"

static bool get_stack(struct resolver *resolver, uint64_t *value)
{
	g_autoptr(GString) text = NULL;
	const struct frames *frames;

	if (!resolver->sample->stack)
		return false;
	frames = resolver_frames(resolver, true);
	text = g_string_sized_new(1000);
	g_string_append(text, frames->cut == STACK_WHOLE ? "" : "[cut];");
	for (size_t i = frames->count; i--;) {
		g_string_append(text, routine_name(frames->items[i].routine));
		if (i)
			g_string_append_c(text, ';');
	}
	*value = (uintptr_t)g_intern_string(text->str);
	return true;
}

const struct added_field stack_field = {
	.info = { .name = "stack",
		  .help = "The call stack, outermost first, as main;parse;hash, after [cut] if callers are missing. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_OF_STACK | ADDED_ON_REQUEST,
	.get = get_stack,
};
