// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The functions that only some programs have: C++'s new and delete, and other ways to release a
 * block. The C++ library's call malloc() and free(), where we see them anyway. Those of jemalloc
 * and tcmalloc do not.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/heap/blocks.h"
#include "lib/heap/hooks.h"

/* clang-format off */
#define FOR_EACH_NEW(DO) \
	DO(_Znwm) DO(_ZnwmRKSt9nothrow_t) \
	DO(_ZnwmSt11align_val_t) DO(_ZnwmSt11align_val_tRKSt9nothrow_t) \
	DO(_Znam) DO(_ZnamRKSt9nothrow_t) \
	DO(_ZnamSt11align_val_t) DO(_ZnamSt11align_val_tRKSt9nothrow_t)

#define FOR_EACH_DELETE(DO) \
	DO(_ZdlPv) DO(_ZdlPvm) DO(_ZdlPvRKSt9nothrow_t) \
	DO(_ZdlPvSt11align_val_t) DO(_ZdlPvmSt11align_val_t) \
	DO(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	DO(_ZdaPv) DO(_ZdaPvm) DO(_ZdaPvRKSt9nothrow_t) \
	DO(_ZdaPvSt11align_val_t) DO(_ZdaPvmSt11align_val_t) \
	DO(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
	DO(free_sized) DO(free_aligned_sized) DO(dallocx) DO(sdallocx) \
	DO(tc_free) DO(tc_free_sized) DO(tc_cfree) \
	DO(tc_delete) DO(tc_delete_sized) DO(tc_delete_nothrow) \
	DO(tc_delete_aligned) DO(tc_delete_sized_aligned) DO(tc_delete_aligned_nothrow) \
	DO(tc_deletearray) DO(tc_deletearray_sized) DO(tc_deletearray_nothrow) \
	DO(tc_deletearray_aligned) DO(tc_deletearray_sized_aligned) \
	DO(tc_deletearray_aligned_nothrow)

/* These release their block too. The one that they return is not followed. */
#define FOR_EACH_RESIZE(DO) DO(rallocx) DO(tc_realloc)
/* clang-format on */

/* Each takes up to three words, of which the first is the size or the block. */
typedef void *operator_fn(void *first, void *second, void *third);

struct next_operator {
	operator_fn *call;
	bool in_allocator;
};

static inline const struct next_operator *resolved(const struct next_operator *next)
{
	if (!next->call)
		heap_hooks_resolve();
	return next;
}

#define DEFINE_NEW(name)                                              \
	static struct next_operator next_##name;                      \
	HOOK operator_fn name;                                        \
	void *name(void *size, void *second, void *third)             \
	{                                                             \
		void *block;                                          \
                                                                      \
		if (!resolved(&next_##name)->in_allocator)            \
			return next_##name.call(size, second, third); \
		block = next_##name.call(size, second, third);        \
		heap_note_allocation(block, (size_t)size, CALLERS);   \
		return block;                                         \
	}

#define DEFINE_DELETE(name)                                    \
	static struct next_operator next_##name;               \
	HOOK operator_fn name;                                 \
	void *name(void *block, void *second, void *third)     \
	{                                                      \
		if (resolved(&next_##name)->in_allocator)      \
			heap_note_release(block);              \
		return next_##name.call(block, second, third); \
	}

FOR_EACH_NEW(DEFINE_NEW)
FOR_EACH_DELETE(DEFINE_DELETE)
FOR_EACH_RESIZE(DEFINE_DELETE)

/*
 * A C program may load C++ later, as Python does. That code must reach its own operators, which we
 * could not find from here. So we take our symbol back: the loader passes over one without a value.
 */
static void withdraw(void *hook)
{
	void *entry = NULL;
	Dl_info info;
	char *pages;
	size_t size;

	if (!dladdr1(hook, &info, &entry, RTLD_DL_SYMENT) || !entry)
		return;
	/* The symbol table is in the first segment, which holds no code. */
	pages = info.dli_fbase;
	size = (char *)entry + sizeof(Elf64_Sym) - pages;
	if (mprotect(pages, size, PROT_READ | PROT_WRITE))
		return;
	((Elf64_Sym *)entry)->st_value = 0;
	mprotect(pages, size, PROT_READ);
}

/* @fallback serves a weak reference, which was bound before we could withdraw. */
static void resolve(struct next_operator *next, const char *name, void *hook, void *fallback,
		    const struct loaded_object *allocator)
{
	void *found = dlsym(RTLD_NEXT, name);

	next->in_allocator = loaded_object_holds(allocator, (uintptr_t)found);
	next->call = found ?: fallback;
	if (!found)
		withdraw(hook);
}

#define RESOLVE_NEW(name) resolve(&next_##name, #name, name, malloc, allocator);
#define RESOLVE_DELETE(name) resolve(&next_##name, #name, name, free, allocator);
#define RESOLVE_RESIZE(name) resolve(&next_##name, #name, name, realloc, allocator);

void heap_operators_resolve(const struct loaded_object *allocator)
{
	FOR_EACH_NEW(RESOLVE_NEW)
	FOR_EACH_DELETE(RESOLVE_DELETE)
	FOR_EACH_RESIZE(RESOLVE_RESIZE)
}
