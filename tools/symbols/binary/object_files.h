/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An object's insides, for the files of this directory. */
#ifndef ZIBS_OBJECT_FILES_H
#define ZIBS_OBJECT_FILES_H

#include "symbols/binary/go.h"
#include "symbols/binary/image.h"
#include "symbols/binary/object.h"

struct segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file */
};

struct object {
	GRecMutex lock;
	struct search search;
	const struct zibs_binary *binary;
	struct image image;
	bool x86_64;
	GArray *segments;
	uint64_t text_address; /* of a kernel, whose offsets count from there */
	struct go_table go;

	bool debug_sought;
	struct image debug;
	bool dwarf_sought;
	struct image shared; /* what dwz moved out */
	Dwarf *dwarf, *shared_dwarf;
	struct zibs_error no_dwarf;
	struct image package;  /* its .dwp */
	GHashTable *skeletons; /* those whose rest was looked for; NULL before the first */

	GArray *units;	       /* their ranges, sorted */
	GHashTable *functions; /* by unit: its functions' ranges, sorted */
	GHashTable *sources;   /* by interned path */
	GHashTable *paths;     /* by libdw's address of a file's name: its whole path */

	struct variables *variables;
	struct access_cache *accesses;
};

struct object *object_open(const struct search *search, const struct zibs_binary *binary,
			   struct zibs_error *err);
/* It serves only to find source files. */
struct object *object_without_file(const struct search *search, const struct zibs_binary *binary);
void object_close(struct object *object);

/* For object_close(). Each is defined by the file that attaches such a thing to an object. */
void source_file_free(void *file);
void variables_free(struct variables *variables);
void access_cache_free(struct access_cache *cache);

#endif
