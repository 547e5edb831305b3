// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's instructions, with their targets' names and their source lines. */
#include <inttypes.h>

#include "base/function_name.h"
#include "lib/errors.h"
#include "symbols/binary/instruction.h"
#include "symbols/binary/kcore.h"
#include "symbols/binary/plt.h"
#include "symbols/demangle.h"
#include "symbols/names/generated.h"
#include "symbols/types/access.h"
#include "views/annotate/annotation.h"

#define FUNCTION_MIB_MAX 4

struct listing {
	struct annotation *annotation;
	struct symbolizer *symbolizer;
	uint32_t binary;
	struct object *object; /* NULL if the code has no file */
	const struct function *function;
	const struct jit_code *generated; /* or NULL */
	uint64_t address;		  /* of the function, as the listing shows it */
	const struct annotation_query *query;
	GHashTable *jumped_to; /* addresses */
	GHashTable *slots;     /* read on first use */
};

static bool offset_of(const struct listing *listing, uint64_t address, uint64_t *offset)
{
	if (listing->object)
		return object_offset(listing->object, address, offset);
	*offset = listing->function->start + (address - listing->address);
	/* What other generated code lay at an address depends on the time. */
	return !listing->generated || address - listing->address < listing->function->size;
}

static void name_target(struct listing *listing, uint64_t target, GString *text)
{
	struct zibs_location location = { .binary = listing->binary };
	const struct function *function;
	g_autofree char *name = NULL;

	if (!offset_of(listing, target, &location.offset) ||
	    !(function = symbolizer_function(listing->symbolizer, &location)))
		return;
	name = function_short_name(symbolizer_function_name(listing->symbolizer, function));
	g_string_append_printf(text, " <%s", name);
	if (location.offset != function->start)
		g_string_append_printf(text, "+0x%" PRIx64, location.offset - function->start);
	g_string_append_c(text, '>');
}

/* With -fno-plt, calls go straight through the global offset table. */
static void name_slot(struct listing *listing, uint64_t address, GString *text)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(listing->object);
	g_autofree char *whole = NULL, *name = NULL;
	const char *linkage_name;

	if (!listing->slots)
		listing->slots = plt_slot_names(object_elf(listing->object));
	linkage_name = g_hash_table_lookup(listing->slots, GSIZE_TO_POINTER(address));
	if (!linkage_name) {
		g_string_append_printf(text, " # 0x%" PRIx64, address);
		return;
	}
	whole = demangle(linkage_name);
	name = function_short_name(whole);
	g_string_append_printf(text, " <%s@got>", name);
}

static const char *spell(struct listing *listing, const struct instruction *instruction)
{
	char plain[INSTRUCTION_TEXT_MAX];
	g_autoptr(GString) text = NULL;

	instruction_format(instruction, listing->query->intel, plain);
	text = g_string_new(plain);
	if (instruction->target)
		name_target(listing, instruction->target, text);
	else if (instruction->memory.rip_relative && listing->object)
		name_slot(listing, instruction->memory.displacement, text);
	return g_string_chunk_insert_const(listing->annotation->texts, text->str);
}

static struct origin origin_at(const struct listing *listing, uint64_t offset)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count = symbolizer_frames(
		listing->symbolizer, &(struct zibs_location){ listing->binary, offset }, frames);
	struct origin origin = { .line = frames[0].line,
				 .inlined = frames[0].inlined,
				 .outer = frames[count - 1].line };

	if (origin.line.path)
		origin.file =
			symbolizer_source(listing->symbolizer, listing->binary, origin.line.path);
	return origin;
}

/* Return: its length. What cannot be decoded is passed over byte by byte. */
static size_t add_instruction(struct listing *listing, const uint8_t *bytes, size_t size,
			      uint64_t offset)
{
	struct annotation *annotation = listing->annotation;
	struct annotated_instruction added = { .offset = offset,
					       .text = "(bad)",
					       .origin = origin_at(listing, offset) };
	struct instruction instruction;

	added.address = listing->address + (offset - listing->function->start);
	if (instruction_decode(&instruction, bytes, size, added.address))
		added.text = spell(listing, &instruction);
	if (instruction.flow != FLOW_CALL)
		g_hash_table_add(listing->jumped_to, GSIZE_TO_POINTER(instruction.target));
	if (!annotation->start.path)
		annotation->start = added.origin.outer;
	g_array_append_val(annotation->instructions, added);
	return instruction.length ?: 1;
}

static int read_generated(struct listing *listing, uint8_t *code, struct zibs_error *err)
{
	if (!listing->generated->bytes)
		return zibs_fail(
			err, -ENODATA,
			"have the runtime write a jitdump: node --perf-prof, python -X perf_jit",
			"it was made in memory, and a perf map has only names");
	memcpy(code, listing->generated->bytes, listing->function->size);
	listing->address = jit_address(listing->function->start);
	return 0;
}

/* Without a file, @err comes with the reason for that. */
static int read_code(struct listing *listing, uint8_t *code, struct zibs_error *err)
{
	const struct function *function = listing->function;
	struct annotation *annotation = listing->annotation;

	if (listing->generated)
		return read_generated(listing, code, err);
	listing->address = function->start;
	if (!listing->object && listing->query->running_kernel && annotation->binary->kernel)
		return kcore_read(annotation->binary, function->start, code, function->size, err);
	if (!listing->object)
		return -ENOENT;
	if (!object_is_x86_64(listing->object))
		return zibs_fail(err, -ENOTSUP, NULL, "it is not x86-64 code");
	if (!object_address(listing->object, function->start, &listing->address) ||
	    object_read(listing->object, function->start, code, function->size) != function->size)
		return zibs_fail(err, -ENODATA, NULL, "its file does not hold the function's code");
	return 0;
}

static int list_instructions(struct listing *listing, struct zibs_error *err)
{
	const struct function *function = listing->function;
	GArray *instructions = listing->annotation->instructions;
	g_autofree uint8_t *code = NULL;

	if (function->size > FUNCTION_MIB_MAX << 20)
		return zibs_fail(err, -EFBIG, NULL, "the function has over %d MiB",
				 FUNCTION_MIB_MAX);
	code = g_malloc(function->size);
	if (read_code(listing, code, err))
		return -ENODATA;
	*err = (struct zibs_error){};
	for (size_t at = 0; at < function->size;)
		at += add_instruction(listing, code + at, function->size - at,
				      function->start + at);
	for (size_t at = 0; at < instructions->len; at++) {
		struct annotated_instruction *each =
			&g_array_index(instructions, typeof(*each), at);

		each->jumped_to =
			g_hash_table_contains(listing->jumped_to, GSIZE_TO_POINTER(each->address));
	}
	return 0;
}

void annotation_read_code(struct annotation *annotation, struct symbolizer *symbolizer,
			  const struct zibs_location *location,
			  const struct annotation_query *query)
{
	g_autoptr(GHashTable) jumped_to = g_hash_table_new(NULL, NULL);
	struct listing listing = {
		.annotation = annotation,
		.symbolizer = symbolizer,
		.binary = location->binary,
		.object = symbolizer_object(symbolizer, location->binary, &annotation->no_code),
		.function = symbolizer_function(symbolizer, location),
		.generated = symbolizer_generated(symbolizer, location),
		.query = query,
		.jumped_to = jumped_to,
	};

	annotation->object = listing.object;
	if (!listing.generated)
		annotation->no_lines = annotation->no_code;
	else if (!listing.generated->line_count)
		zibs_fail(&annotation->no_lines, -ENODATA, NULL,
			  "its runtime gave this function no lines");
	if (list_instructions(&listing, &annotation->no_code)) {
		annotation->no_lines = (struct zibs_error){};
		return;
	}
	if (listing.object && object_has_lines(listing.object, &annotation->no_lines) &&
	    !annotation->start.path)
		zibs_fail(&annotation->no_lines, -ENODATA, "compile that function's file with -g",
			  "its debug info does not cover this function");
	g_clear_pointer(&listing.slots, g_hash_table_unref);
}

void annotation_name_data(struct annotation *annotation)
{
	for (size_t at = 0;
	     annotation->object && annotation->lines->len && at < annotation->instructions->len;
	     at++) {
		struct annotated_instruction *each =
			&g_array_index(annotation->instructions, typeof(*each), at);
		g_autofree char *text = NULL;
		const struct access *access;
		struct accesses both;

		if (!each->figures)
			continue;
		both = object_accesses(annotation->object, each->offset);
		access = both.load.member ? &both.load : &both.store;
		if (!access->member)
			continue;
		text = g_strconcat(access->type->name, ".", access->member, NULL);
		each->data = g_string_chunk_insert_const(annotation->texts, text);
	}
}
