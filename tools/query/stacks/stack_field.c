// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/stacks/frames.h"

struct stack_formatter {
	struct framer *framer;
	GString *text;
};

static void init_formatter(void *formatter, struct resolver *resolver G_GNUC_UNUSED)
{
	*(struct stack_formatter *)formatter =
		(struct stack_formatter){ framer_create(true), g_string_new(NULL) };
}

static void release_formatter(void *state)
{
	struct stack_formatter *formatter = state;

	framer_destroy(formatter->framer);
	g_string_free(formatter->text, TRUE);
}

static bool get_stack(struct resolver *resolver, uint64_t *value)
{
	static const struct state_kind kind = { sizeof(struct stack_formatter), init_formatter,
						release_formatter };
	const struct frames *frames;
	struct stack_formatter *formatter;

	if (!resolver->sample->stack)
		return false;
	formatter = resolver_state(resolver, &kind);
	frames = framer_frames(formatter->framer, resolver);
	g_string_assign(formatter->text, frames->cut == STACK_WHOLE ? "" : "[cut];");
	for (size_t i = frames->count; i--;) {
		g_string_append(formatter->text, routine_name(frames->items[i].routine));
		if (i)
			g_string_append_c(formatter->text, ';');
	}
	*value = (uintptr_t)g_intern_string(formatter->text->str);
	return true;
}

const struct added_field stack_field = {
	.info = { .name = "stack",
		  .help = "The call stack, outermost first, as main;parse;hash, after [cut] if callers are missing. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_ON_REQUEST,
	.get = get_stack,
};
