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

/* libdw has put the build's directory before some names, which shows only if that is absolute. */
static const char *complete_path(const char *directory, const char *name)
{
	bool whole = name[0] == '/' || !directory ||
		     (g_str_has_prefix(name, directory) && name[strlen(directory)] == '/');
	g_autofree char *joined = whole ? g_strdup(name) : g_build_filename(directory, name, NULL);
	g_autofree char *path = g_canonicalize_filename(joined, "/");

	return g_intern_string(path + (joined[0] != '/'));
}

static struct source_line make_line(struct object *object, Dwarf_Die *unit, const char *name,
				    uint32_t number)
{
	const char *path;

	/* Line 0 is the compiler's word for code that belongs to no one line. */
	if (!name || !number)
		return (struct source_line){};
	path = g_hash_table_lookup(object->paths, name);
	if (!path) {
		path = complete_path(die_text(unit, DW_AT_comp_dir), name);
		g_hash_table_insert(object->paths, (char *)name, (char *)path);
	}
	return (struct source_line){ path, number };
}

static struct source_line go_line(const struct object *object, uint64_t address)
{
	uint32_t number = 0;
	const char *name = go_line_at(&object->go, address, &number);

	if (!name || !number)
		return (struct source_line){};
	return (struct source_line){ complete_path(NULL, name), number };
}

static struct source_line line_at(struct object *object, uint64_t address)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	Dwarf_Line *row;
	Dwarf_Die unit;
	int number;

	if (!object_unit(object, address, &unit))
		return go_line(object, address);
	row = dwarf_getsrc_die(&unit, address);
	if (!row || dwarf_lineno(row, &number))
		return (struct source_line){};
	return make_line(object, &unit, dwarf_linesrc(row, NULL, NULL), number);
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
	return (struct source_line){ complete_path(NULL, path), line->number };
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

static struct source_line call_site(struct object *object, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_line){};
	return make_line(
		object, unit,
		dwarf_filesrc(files, die_number(call, DW_AT_call_file, SIZE_MAX), NULL, NULL),
		die_number(call, DW_AT_call_line, 0));
}

static const char *inlined_name(Dwarf_Die *call)
{
	const char *linkage_name =
		die_text(call, DW_AT_linkage_name) ?: die_text(call, DW_AT_MIPS_linkage_name);
	g_autofree char *name = demangle(linkage_name ?: die_text(call, DW_AT_name) ?: "[inlined]");

	return g_intern_string(name);
}

static size_t frames_at(struct object *object, uint64_t address, struct source_frame *frames)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	Dwarf_Die scopes[SCOPES_MAX], unit;
	size_t count = 1;

	frames[0].line = line_at(object, address);
	if (!object_unit(object, address, &unit))
		return count;
	for (size_t at = object_scopes(object, address, scopes); at--;) {
		if (dwarf_tag(&scopes[at]) != DW_TAG_inlined_subroutine)
			continue;
		/* Of too long a chain, the two ends are kept. */
		if (count < SOURCE_FRAMES_MAX)
			frames[count++ - 1].inlined = inlined_name(&scopes[at]);
		frames[count - 1] =
			(struct source_frame){ .line = call_site(object, &unit, &scopes[at]) };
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
