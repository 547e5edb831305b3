// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/data/data.h"
#include "query/resolver.h"
#include "symbols/lines/lines.h"

static void init_lines(void *lines, struct resolver *resolver G_GNUC_UNUSED)
{
	map_init(lines, 2, sizeof(const char *));
}

static void release_lines(void *lines)
{
	map_release(lines);
}

/* binary, offset -> the text of its line, or NULL */
static const struct state_kind known_lines = { sizeof(struct map), init_lines, release_lines };

static const char *look_up(struct symbolizer *symbolizer, const struct zibs_location *location)
{
	struct source_line line;

	if (!symbolizer_line(symbolizer, location, &line))
		symbolizer_warn_if_no_lines(symbolizer, location->binary);
	return source_line_text(&line);
}

static bool get_line(struct resolver *resolver, uint64_t *value)
{
	struct map *lines = resolver_state(resolver, &known_lines);
	const struct place *place = resolver_place(resolver);
	const char **text;

	if (resolver->sample == resolver->tile)
		prefetch_by_place(resolver, lines);
	if (place->key[0] == NO_BINARY)
		return false;
	text = map_find(lines, place->key, ARRAY_SIZE(place->key));
	if (!text) {
		text = map_insert(lines, place->key);
		*text = look_up(resolver->symbolizer,
				&(struct zibs_location){ place->key[0], place->key[1] });
	}
	return (*value = (uintptr_t)*text);
}

const struct added_field line_field = {
	.info = { .name = "line",
		  .help = "The source line at ip, as file.c:123; in inlined code, the innermost. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_ON_REQUEST,
	.get = get_line,
};
