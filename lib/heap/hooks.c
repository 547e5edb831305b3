// SPDX-License-Identifier: LGPL-2.1-or-later
/* The functions that every C library has. */
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/heap/blocks.h"
#include "lib/heap/hooks.h"
#include "lib/heap/stack.h"

/* clang-format off */
/* What dlsym() itself calls comes last. */
#define FOR_EACH_HOOK(DO) \
	DO(mmap) DO(munmap) DO(mremap) DO(dlclose) \
	DO(memalign) DO(aligned_alloc) DO(posix_memalign) DO(valloc) DO(pvalloc) \
	DO(realloc) DO(free) DO(calloc) DO(malloc)
/* clang-format on */

#define DECLARE_NEXT(name) static __typeof__(name) *next_##name;
#define RESOLVE_NEXT(name) next_##name = dlsym(RTLD_NEXT, #name);
#define NEXT(name) (next_##name ?: (heap_hooks_resolve(), next_##name))

FOR_EACH_HOOK(DECLARE_NEXT)

static struct loaded_object allocator;
static bool resolving;

/* dlsym() allocates. It gets this memory, so that the program's heap stays as it would be. */
static _Alignas(max_align_t) char early_memory[8192];

static void *allocate_early(size_t size)
{
	static size_t used;
	void *block = early_memory + used;

	if (size >= sizeof(early_memory) - used)
		return NULL;
	used = MIN(used + roundup(size, _Alignof(max_align_t)), sizeof(early_memory));
	return block;
}

/* Such a malloc() comes before ours. A mere reference has a symbol too, but an undefined one. */
static bool executable_has_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc"), *entry = NULL;
	Dl_info info;

	return first != (void *)malloc && dladdr1(first, &info, &entry, RTLD_DL_SYMENT) && entry &&
	       ((const Elf64_Sym *)entry)->st_shndx != SHN_UNDEF;
}

void heap_hooks_resolve(void)
{
	int saved = errno;

	resolving = true;
	allocator = loaded_object_at((uintptr_t)dlsym(RTLD_NEXT, "malloc"));
	heap_operators_resolve(&allocator);
	heap_log.has_own_malloc = executable_has_malloc();
	FOR_EACH_HOOK(RESOLVE_NEXT)
	resolving = false;
	errno = saved;
}

__attribute__((constructor)) static void start_hooks(void)
{
	if (!next_malloc)
		heap_hooks_resolve();
	heap_log_follow_forks();
}

HOOK void *malloc(size_t size)
{
	void *block;

	if (!next_malloc && resolving)
		return allocate_early(size);
	block = NEXT(malloc)(size);
	heap_note_allocation(block, size, CALLERS);
	return block;
}

HOOK void *calloc(size_t count, size_t size)
{
	void *block;

	if (!next_calloc && resolving)
		return allocate_early(count * size);
	block = NEXT(calloc)(count, size);
	heap_note_allocation(block, count * size, CALLERS);
	return block;
}

HOOK void free(void *block)
{
	if ((uintptr_t)block - (uintptr_t)early_memory < sizeof(early_memory) ||
	    (!next_free && resolving))
		return;
	heap_note_release(block);
	NEXT(free)(block);
}

/* If it fails, the old block lives on as an unknown one. glibc's reallocarray() comes here too. */
HOOK void *realloc(void *old, size_t size)
{
	void *block;

	heap_note_release(old);
	block = NEXT(realloc)(old, size);
	heap_note_allocation(block, size, CALLERS);
	return block;
}

HOOK void *memalign(size_t alignment, size_t size)
{
	void *block = NEXT(memalign)(alignment, size);

	heap_note_allocation(block, size, CALLERS);
	return block;
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
	void *block = NEXT(aligned_alloc)(alignment, size);

	heap_note_allocation(block, size, CALLERS);
	return block;
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
	int error = NEXT(posix_memalign)(block, alignment, size);

	heap_note_allocation(error ? NULL : *block, size, CALLERS);
	return error;
}

HOOK void *valloc(size_t size)
{
	void *block = NEXT(valloc)(size);

	heap_note_allocation(block, size, CALLERS);
	return block;
}

HOOK void *pvalloc(size_t size)
{
	void *block = NEXT(pvalloc)(size);

	heap_note_allocation(block, size, CALLERS);
	return block;
}

/* The allocator's own memory is no block: whoever happened to make it grow does not own it. */
static void note_mapping(void *start, size_t size, void *const *callers)
{
	if (start != MAP_FAILED && !loaded_object_holds(&allocator, (uintptr_t)callers[1]))
		heap_note_mapping(start, size, callers);
}

HOOK void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	__typeof__(mmap) *next = NEXT(mmap);
	void *start;

	if (flags & MAP_FIXED)
		heap_note_unmapping(hint, size);
	start = next(hint, size, protection, flags, fd, offset);
	if (flags & MAP_ANONYMOUS)
		note_mapping(start, size, CALLERS);
	return start;
}

HOOK __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

HOOK int munmap(void *start, size_t size)
{
	heap_note_unmapping(start, size);
	return NEXT(munmap)(start, size);
}

HOOK void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	void *wanted, *start;
	va_list rest;

	va_start(rest, flags);
	wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
	va_end(rest);
	heap_note_unmapping(old, old_size);
	start = NEXT(mremap)(old, old_size, size, flags, wanted);
	note_mapping(start, size, CALLERS);
	return start;
}

static int count_unloads(struct dl_phdr_info *info, size_t size __attribute__((unused)),
			 void *count)
{
	*(unsigned long long *)count = info->dlpi_subs;
	return 1;
}

/* Other code may take the addresses of a library that is unloaded, and needs rules of its own. */
HOOK int dlclose(void *library)
{
	unsigned long long before = 0, after = 0;
	int result;

	dl_iterate_phdr(count_unloads, &before);
	result = NEXT(dlclose)(library);
	dl_iterate_phdr(count_unloads, &after);
	if (after != before)
		heap_stacks_forget();
	return result;
}

/* AddressSanitizer would refuse to start, because it is not the first library. */
HOOK const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void)
{
	return "verify_asan_link_order=0";
}
