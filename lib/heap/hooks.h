/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libzibs-heap is preloaded, so a program's calls of the allocator come to it first. It passes each
 * on unchanged to the definition that the program would have reached without it.
 */
#ifndef ZIBS_HEAP_HOOKS_H
#define ZIBS_HEAP_HOOKS_H

#include "lib/heap/cfi.h"

#define HOOK __attribute__((visibility("default")))

/* Looks all those definitions up. The first hook to be called does this. */
void heap_hooks_resolve(void);
/* Its part for operator new and the like. @allocator is where malloc() is. */
void heap_operators_resolve(const struct loaded_object *allocator);

#endif
