// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <string.h>

#include "symbols/binary/die.h"
#include "symbols/binary/object_files.h"
#include "symbols/demangle.h"
#include "symbols/lines/lines.h"
#include "symbols/names/generated.h"
#include "symbols/names/symbolizer.h"

#define FILE_SCHEME "file://"
#define AT_GNU_DISCRIMINATOR 0x2136 /* of an inlined call; older elfutils have no name for it */

/* Each directory may be NULL. One that is relative, as builds make it to hide it, stays so. */
static const char *complete_path(const char *build_directory, const char *directory,
				 const char *name)
{
	g_autofree char *inner = name[0] == '/' || !directory ?
					 g_strdup(name) :
					 g_strconcat(directory, "/", name, NULL);
	bool whole =
		inner[0] == '/' || !build_directory ||
		(g_str_has_prefix(inner, build_directory) && inner[strlen(build_directory)] == '/');
	g_autofree char *joined = g_build_filename(whole ? "" : build_directory, inner, NULL);
	g_autofree char *path = g_canonicalize_filename(joined, "/");

	return g_intern_string(path + (joined[0] != '/'));
}

/* Before DWARF 5 it is in the table's unit, which is read only if a path needs it. */
static const char *build_directory(struct object *object, const struct line_table *table,
				   const struct line_file *file)
{
	struct unit *unit;

	if (file->build_directory || file->name[0] == '/' ||
	    (file->directory && file->directory[0] == '/'))
		return file->build_directory;
	unit = object_unit(object, table, 0);
	return unit ? die_text(&unit->die, DW_AT_comp_dir) : NULL;
}

static struct source_line make_line(struct object *object, struct line_table *table,
				    uint64_t file_number, uint32_t number)
{
	/* Line 0 is the compiler's word for code that belongs to no one line. */
	struct line_file *file = number ? line_table_file(table, file_number) : NULL;

	if (!file)
		return (struct source_line){};
	if (!file->path)
		file->path = complete_path(build_directory(object, table, file), file->directory,
					   file->name);
	return (struct source_line){ file->path, number };
}

static struct source_line go_line(const struct object *object, uint64_t address)
{
	uint32_t number = 0;
	const char *name = go_line_at(&object->go, address, &number);

	if (!name || !number)
		return (struct source_line){};
	return (struct source_line){ complete_path(NULL, NULL, name), number };
}

static struct source_line line_at(struct object *object, uint64_t address)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct line_row row;
	struct line_table *table = object_line_table(object, address, &row);

	return table ? make_line(object, table, row.file, row.number) : go_line(object, address);
}

static struct source_line generated_line(struct symbolizer *symbolizer,
					 const struct zibs_location *location)
{
	const struct jit_code *code = symbolizer_generated(symbolizer, location);
	const struct jit_line *line = code ? jit_code_line(code, location->offset) : NULL;
	const char *path = line ? line->path : NULL;

	if (!line)
		return (struct source_line){};
	/* JavaScript's modules go by their URLs. */
	if (g_str_has_prefix(path, FILE_SCHEME))
		path += strlen(FILE_SCHEME);
	return (struct source_line){ complete_path(NULL, NULL, path), line->number };
}

bool symbolizer_line(struct symbolizer *symbolizer, const struct zibs_location *location,
		     struct source_line *line)
{
	struct object *object = symbolizer_object(symbolizer, location->binary, NULL);
	uint64_t address;

	*line = generated_line(symbolizer, location);
	if (object && object_address(object, location->offset, &address))
		*line = line_at(object, address);
	return line->path;
}

/* Of a function or an inlined call. The line and discriminator are those of the call. */
static const struct source_frame *describe_scope(struct object *object, struct line_table *table,
						 Dwarf_Die *die)
{
	struct source_frame *scope = g_hash_table_lookup(object->calls, die->addr);

	if (scope)
		return scope;
	scope = g_new0(struct source_frame, 1);
	scope->linkage_name = die_text(die, DW_AT_linkage_name)		     ?:
				      die_text(die, DW_AT_MIPS_linkage_name) ?:
									       die_name(die);
	scope->first_line = die_line(die);
	if (dwarf_tag(die) == DW_TAG_inlined_subroutine) {
		scope->inlined = demangle_interned(scope->linkage_name ?: "[inlined]");
		scope->line = make_line(object, table, die_number(die, DW_AT_call_file, UINT64_MAX),
					die_number(die, DW_AT_call_line, 0));
		scope->discriminator = die_number(die, AT_GNU_DISCRIMINATOR, 0);
	}
	g_hash_table_insert(object->calls, die->addr, scope);
	return scope;
}

static void set_function(struct source_frame *frame, const struct source_frame *scope)
{
	frame->inlined = scope->inlined;
	frame->linkage_name = scope->linkage_name;
	frame->first_line = scope->first_line;
}

static size_t frames_at(struct object *object, uint64_t address, struct source_frame *frames)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct line_row row = {};
	struct line_table *table = object_line_table(object, address, &row);
	Dwarf_Die scopes[SCOPES_MAX];
	size_t count = 1;

	frames[0].line = line_at(object, address);
	frames[0].discriminator = row.discriminator;
	for (size_t at = table ? object_scopes(object, address, scopes) : 0; at--;) {
		int tag = dwarf_tag(&scopes[at]);
		const struct source_frame *call;

		if (tag == DW_TAG_subprogram)
			set_function(&frames[count - 1],
				     describe_scope(object, table, &scopes[at]));
		if (tag != DW_TAG_inlined_subroutine)
			continue;
		call = describe_scope(object, table, &scopes[at]);
		/* Of too long a chain, the two ends are kept. */
		if (count < SOURCE_FRAMES_MAX)
			set_function(&frames[count++ - 1], call);
		frames[count - 1] = (struct source_frame){ .line = call->line,
							   .discriminator = call->discriminator };
	}
	return count;
}

size_t symbolizer_frames(struct symbolizer *symbolizer, const struct zibs_location *location,
			 struct source_frame frames[SOURCE_FRAMES_MAX])
{
	struct object *object = symbolizer_object(symbolizer, location->binary, NULL);
	uint64_t address;

	frames[0] = (struct source_frame){ .line = generated_line(symbolizer, location) };
	if (!object || !object_address(object, location->offset, &address))
		return 1;
	return frames_at(object, address, frames);
}

/* The tail of the interned "/dir/file.c:123", so that the directory keeps namesakes apart. */
const char *source_line_text(const struct source_line *line)
{
	g_autofree char *whole = NULL;

	if (!line->path)
		return NULL;
	whole = g_strdup_printf("/%s:%u", line->path, line->number);
	return strrchr(g_intern_string(whole), '/') + 1;
}

void symbolizer_warn_if_no_lines(struct symbolizer *symbolizer, uint32_t binary)
{
	struct zibs_error err;
	struct object *object;

	if (symbolizer->dated[binary] && symbolizer_history(symbolizer)->has_lines)
		return;
	if (!g_atomic_int_compare_and_exchange(&symbolizer->binaries[binary].asked_why_no_lines, 0,
					       1))
		return;
	object = symbolizer_object(symbolizer, binary, &err);
	if (!object || !object_has_lines(object, &err))
		symbolizer_tell_user(symbolizer, binary, "source lines", &err);
}
