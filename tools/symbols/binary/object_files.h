/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of an object, for the code that reads its files and caches what it found there. */
#ifndef ZIBS_OBJECT_FILES_H
#define ZIBS_OBJECT_FILES_H

#include "symbols/binary/go.h"
#include "symbols/binary/image.h"
#include "symbols/binary/line_table.h"
#include "symbols/binary/object.h"

struct segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file */
};

struct object {
	GRecMutex lock;
	/* These are copies, as it may outlive the recording that opened it. */
	struct search search;
	struct zibs_binary binary;
	struct image image;
	bool x86_64;
	GArray *segments;
	uint64_t text_address; /* of a kernel, whose offsets count from there */
	struct go_table go;

	bool debug_sought;
	struct image debug;
	bool dwarf_sought;
	struct image shared; /* what dwz moved out */
	struct dwarf_file *dwarf;
	struct zibs_error no_dwarf;
	struct image package;  /* its .dwp */
	GHashTable *skeletons; /* those whose rest was looked for; NULL before the first */

	struct line_index *lines;
	struct scope_index *scopes;
	GHashTable *calls; /* by the entry of a function or inlined call: a struct source_frame */

	struct variables *variables;
	struct access_cache *accesses;
};

struct object *object_open(const struct search *search, const struct zibs_binary *binary,
			   struct zibs_error *err);
/* The same, but shared with whoever has opened that build; for shared_release(). */
struct object *object_acquire(const struct search *search, const struct zibs_binary *binary,
			      struct zibs_error *err);
void object_close(struct object *object);

/* These two need the object's lock. The first gives the table that covers @address, or NULL. */
struct line_table *object_line_table(struct object *object, uint64_t address, struct line_row *row);
/* The units that use @table, from @number 0 on; then NULL. */
struct unit *object_unit(struct object *object, const struct line_table *table, size_t number);

/* For object_close(). Each is defined by the file that attaches such a thing to an object. */
void scope_index_free(struct scope_index *index);
void variables_free(struct variables *variables);
void access_cache_free(struct access_cache *cache);

#endif
