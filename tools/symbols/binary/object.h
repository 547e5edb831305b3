/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files behind one recorded binary, opened on first use and only if it is the build that ran.
 * All symbolizers of a process share one object for each build.
 *
 * Threads: libelf and libdw fill caches as they are read. So hold the object's lock for as long as
 * you use its Elf, its Dwarf or anything that came from them, and hold no two objects' locks at
 * once. The lock is recursive, and the functions here and in lines.h take it themselves. Ask once
 * for each distinct location, and keep the answer in a cache of your thread's.
 */
#ifndef ZIBS_OBJECT_H
#define ZIBS_OBJECT_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>

#include "symbols/symbols.h"

#define SCOPES_MAX 128

struct dwarf_file;
struct object;

/*
 * NULL if it is no file, or not to be had; @err, which may be NULL, then has a cause that reads on
 * from the binary's name. Nothing is printed. The object lives as long as the symbolizer.
 */
struct object *symbolizer_object(struct symbolizer *symbolizer, uint32_t binary,
				 struct zibs_error *err);

/* Before any other use of the symbolizer: the file at @path stands for any binary of its build. */
void symbolizer_prefer_file(struct symbolizer *symbolizer, const char *path);

/* For `g_autoptr(GRecMutexLocker) lock = object_lock(object);` */
GRecMutexLocker *object_lock(struct object *object);

bool object_is_x86_64(const struct object *object);
Elf *object_elf(struct object *object);
/* The separate debug file, or NULL. A stripped binary's .symtab and .debug_frame are there. */
Elf *object_debug_elf(struct object *object);
/* Its own or its debug file's, with what dwz moved out. NULL, with @err as above, if none. */
struct dwarf_file *object_dwarf(struct object *object, struct zibs_error *err);
/* From DWARF, or from the table that even a stripped Go program has. */
bool object_has_lines(struct object *object, struct zibs_error *err);

/*
 * Between the offset of a struct zibs_location and the address that the linker gave it, which
 * symbols and DWARF use. Return: whether a segment has it in the file, as .bss is not.
 */
bool object_address(const struct object *object, uint64_t offset, uint64_t *address);
bool object_offset(const struct object *object, uint64_t address, uint64_t *offset);

/* Copies the code at a location's @offset. Return: how many bytes; fewer where its segment ends. */
size_t object_read(const struct object *object, uint64_t offset, void *bytes, size_t size);

/*
 * What encloses @address, outermost first: the unit, the function, then its lexical blocks and
 * inlined calls. Return: how many.
 */
size_t object_scopes(struct object *object, uint64_t address, Dwarf_Die scopes[SCOPES_MAX]);

/* @name lives as long as the object. */
typedef void (*symbol_fn)(const GElf_Sym *symbol, const char *name, void *arg);
/* Those with an address and a size in its .symtab, in its debug file's, or else in its .dynsym. */
void object_for_each_symbol(struct object *object, symbol_fn fn, void *arg);

#endif
