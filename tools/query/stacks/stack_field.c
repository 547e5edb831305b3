// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/stacks/frames.h"

struct speller {
	struct framer *framer;
	GString *text;
};

static void init_speller(void *speller, struct resolver *resolver G_GNUC_UNUSED)
{
	*(struct speller *)speller = (struct speller){ framer_create(true), g_string_new(NULL) };
}

static void release_speller(void *state)
{
	struct speller *speller = state;

	framer_destroy(speller->framer);
	g_string_free(speller->text, TRUE);
}

static bool get_stack(struct resolver *resolver, uint64_t *value)
{
	static const struct state_kind kind = { sizeof(struct speller), init_speller,
						release_speller };
	const struct frames *frames;
	struct speller *speller;

	if (!resolver->sample->stack)
		return false;
	speller = resolver_state(resolver, &kind);
	frames = framer_frames(speller->framer, resolver);
	g_string_assign(speller->text, frames->cut == STACK_WHOLE ? "" : "[cut];");
	for (size_t i = frames->count; i--;) {
		g_string_append(speller->text, routine_name(frames->items[i].routine));
		if (i)
			g_string_append_c(speller->text, ';');
	}
	*value = (uintptr_t)g_intern_string(speller->text->str);
	return true;
}

const struct added_field stack_field = {
	.info = { .name = "stack",
		  .help = "The call stack, outermost first, as main;parse;hash, after [cut] if callers are missing. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_ON_REQUEST,
	.get = get_stack,
};
