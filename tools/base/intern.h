/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Interning of structs and texts, so that equal values can be compared and hashed by their address.
 */
#ifndef ZIBS_INTERN_H
#define ZIBS_INTERN_H

#include <stddef.h>

/* As g_intern_string(), for a struct without padding: equal contents get one lasting address. */
const void *intern_bytes(const void *bytes, size_t size);
/* As printf, into a string that is never freed. */
__attribute__((format(printf, 1, 2))) const char *intern_printf(const char *format, ...);

#endif
