// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/intern.h"
#include "lib/util.h"
#include "query/data/allocation.h"
#include "symbols/lines/own_code.h"

/* From this size on, a block is an array of its own. Smaller ones are many, and go by their site.
 */
#define ARRAY_BYTES (16U << 10)

/* One return address. Texts are interned. */
struct call {
	const char *address;	/* "load+0x1d" */
	const char *frames;	/* its part of a stack, with the calls that are inlined there */
	const char *own;	/* NULL unless it is own code: the line, or else @address */
	const char *own_caller; /* if that line was inlined: the line that called it; or NULL */
};

struct allocation_cache {
	struct map calls;  /* binary, offset -> struct call */
	struct map stacks; /* pid, time of the mappings, hash of the frames -> the names */
	struct map blocks; /* struct data_names, stack, size -> const struct data_names * */
};

size_t allocation_locate(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			 struct zibs_location *locations)
{
	const struct zibs_allocation *allocation = sample->allocation;
	struct zibs_sample then = { .pid = sample->pid, .time_ns = allocation->mapped_ns };
	size_t count = 0;

	while (count < allocation->frame_count &&
	       zibs_cursor_locate(cursor, &then, allocation->frames[count] - 1, &locations[count]))
		count++;
	return count;
}

static void init_cache(void *state, struct resolver *resolver G_GNUC_UNUSED)
{
	struct allocation_cache *cache = state;

	map_init(&cache->calls, 2, sizeof(struct call));
	map_init(&cache->blocks, 3, sizeof(const struct data_names *));
	map_init(&cache->stacks, 3, sizeof(struct allocation_names));
}

static void release_cache(void *state)
{
	struct allocation_cache *cache = state;

	map_release(&cache->calls);
	map_release(&cache->stacks);
	map_release(&cache->blocks);
}

static const struct state_kind allocation_cache = { sizeof(struct allocation_cache), init_cache,
						    release_cache };

/* The offset keeps two calls of one line apart. */
static const char *name_address(struct symbolizer *symbolizer, const struct zibs_location *call)
{
	const struct function *function = symbolizer_function(symbolizer, call);
	const char *binary = symbolizer_binary_name(symbolizer, call->binary);
	const char *name = function ? symbolizer_function_name(symbolizer, function) : binary;
	uint64_t offset = call->offset + 1 - (function ? function->start : 0);

	/* A function without a symbol is itself named by its binary and an address. */
	if (g_str_has_prefix(name, binary) && name[strlen(binary)] == '+') {
		offset += g_ascii_strtoull(name + strlen(binary), NULL, 16);
		name = binary;
	}
	return intern_printf("%s+0x%" PRIx64, name, offset);
}

static struct call describe_call(struct symbolizer *symbolizer,
				 const struct zibs_location *location)
{
	struct own_frame own = symbolizer_own_frame(symbolizer, location, 1);
	struct call call = { .address = name_address(symbolizer, location) };
	struct source_frame frames[SOURCE_FRAMES_MAX];
	g_autoptr(GString) text = g_string_new(NULL);
	const char *outer_line = NULL;

	call.own = own.line ?: own.symbol ? call.address : NULL;
	for (size_t i = symbolizer_frames(symbolizer, location, frames); i--;) {
		const char *name = frames[i].inlined ?: call.address;
		const char *line = source_line_text(&frames[i].line);

		g_string_append(text, name);
		if (line)
			g_string_append_printf(text, " (%s)", line);
		if (i)
			g_string_append_c(text, ';');
		if (line && line == own.line)
			call.own_caller = outer_line;
		if (!is_standard_name(name))
			outer_line = line;
	}
	call.frames = g_intern_string(text->str);
	return call;
}

static struct call find_call(struct map *calls, struct symbolizer *symbolizer,
			     const struct zibs_location *location)
{
	uint64_t key[] = { location->binary, location->offset };
	struct call *call = map_get(calls, key, ARRAY_SIZE(key));

	if (!call->address)
		*call = describe_call(symbolizer, location);
	return *call;
}

static struct allocation_names name_stack(struct map *calls, struct resolver *resolver)
{
	const struct zibs_allocation *allocation = resolver->sample->allocation;
	struct zibs_location locations[ZIBS_ALLOCATION_FRAMES_MAX];
	size_t count = allocation_locate(resolver->cursor, resolver->sample, locations);
	bool cut = allocation->cut || count < allocation->frame_count;
	g_autoptr(GString) stack = g_string_new(cut ? "[cut]" : "");
	const char *site = NULL, *caller = NULL, *innermost = FIELD_NO_TEXT;

	while (count--) {
		struct call call = find_call(calls, resolver->symbolizer, &locations[count]);

		g_string_append_printf(stack, "%s%s", stack->len ? ";" : "", call.frames);
		innermost = call.address;
		if (call.own) {
			caller = call.own_caller ?: site;
			site = call.own;
		}
	}
	return (struct allocation_names){
		.site = site,
		.stack = g_intern_string(stack->str),
		.origin = caller && caller != site ? intern_printf("%s via %s", site, caller) :
			  site			   ?:
						     g_intern_string(innermost),
	};
}

const struct allocation_names *resolver_allocation(struct resolver *resolver)
{
	struct allocation_cache *cache = resolver_state(resolver, &allocation_cache);
	const struct zibs_allocation *allocation = resolver->sample->allocation;
	uint64_t key[] = { resolver->sample->pid, allocation->mapped_ns,
			   hash_words(allocation->frames, allocation->frame_count) };
	struct allocation_names *names = map_get(&cache->stacks, key, ARRAY_SIZE(key));

	if (!names->stack)
		*names = name_stack(&cache->calls, resolver);
	return names;
}

/* @array_bytes is 0 for a small block. */
static const struct data_names *make_block_names(const struct data_names *names,
						 const struct allocation_names *allocation,
						 uint64_t array_bytes)
{
	g_autofree char *size = g_format_size_full(array_bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autoptr(GString) block = g_string_new(array_bytes ? size : "blocks");
	struct data_names with = *names;

	/* GLib puts a no-break space before the unit, which nobody could type in a condition. */
	g_string_replace(block, "\u00a0", " ", 0);
	with.block = intern_printf("%s from %s", block->str, allocation->origin);
	with.alloc_site = allocation->site;
	with.alloc_stack = array_bytes ? allocation->stack : NULL;
	with.without_block = names;
	if (names->data == names->mapping)
		with.data = with.block;
	return intern_bytes(&with, sizeof(with));
}

const struct data_names *resolver_add_block(struct resolver *resolver,
					    const struct data_names *names)
{
	struct allocation_cache *cache = resolver_state(resolver, &allocation_cache);
	const struct allocation_names *allocation = resolver_allocation(resolver);
	uint64_t size = resolver->sample->allocation->size;
	uint64_t array_bytes = size < ARRAY_BYTES ? 0 : size;
	uint64_t key[] = { (uintptr_t)names, (uintptr_t)allocation->stack, array_bytes };
	const struct data_names **with = map_get(&cache->blocks, key, ARRAY_SIZE(key));

	return *with = *with ?: make_block_names(names, allocation, array_bytes);
}
