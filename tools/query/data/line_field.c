// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/place_cache.h"
#include "symbols/lines/lines.h"

static const char *look_up(struct symbolizer *symbolizer, const struct zibs_location *location)
{
	struct source_line line;

	if (!symbolizer_line(symbolizer, location, &line))
		symbolizer_warn_if_no_lines(symbolizer, location->binary);
	return source_line_text(&line);
}

static bool get_line(struct resolver *resolver, uint64_t *value)
{
	static const struct state_kind known_lines = PLACE_CACHE_STATE;
	static const char no_line[] = "";
	struct place_cache *lines = resolver_state(resolver, &known_lines);
	const char **text = place_cache_get(lines, resolver, sizeof(*text));
	const struct place *place = resolver_place(resolver);

	if (place->key[0] == NO_BINARY)
		return false;
	if (!*text)
		*text = look_up(resolver->symbolizer, &(struct zibs_location){ place->key[0], place->key[1] }) ?:
				no_line;
	return (*value = *text == no_line ? 0 : (uintptr_t)*text);
}

const struct added_field line_field = {
	.info = { .name = "line",
		  .help = "The source line at ip, as file.c:123; in inlined code, the innermost. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_ON_REQUEST,
	.get = get_line,
};
