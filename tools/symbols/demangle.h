/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the linkage names of C++ and Rust back into the names that their authors wrote. */
#ifndef ZIBS_DEMANGLE_H
#define ZIBS_DEMANGLE_H

/* A short mangled name can stand for an exponentially long one; that is cut here. */
#define DEMANGLED_BYTES_MAX 4096

/* A C++ or Rust name as its author wrote it, and any other as it is. For g_free(). */
char *demangle(const char *linkage_name);
/* The same, interned. Any thread may ask, and each name is demangled once. */
const char *demangle_interned(const char *linkage_name);

#endif
