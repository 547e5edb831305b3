/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of ZIBS_ATTACHMENT_NAMES; see Documentation/reference/file-format.md. */
#ifndef ZIBS_NAMES_FORMAT_H
#define ZIBS_NAMES_FORMAT_H

#include <glib.h>

#include "lib/file/names.h"
#include "symbols/binary/identity.h"
#include "symbols/symtab.h"

struct jit_history;

/* Appends one binary. Its @functions are in order of start, and no two start together. */
void names_encode(struct zibs_buffer *names, const struct zibs_binary *binary,
		  const struct function *const *functions, size_t count);
/* The same for its functions without a symbol, which may overlap the others. */
void names_encode_unnamed(struct zibs_buffer *names, const struct zibs_binary *binary,
			  const struct function *const *functions, size_t count);
/* Appends the history of generated code, as far as it was looked at. */
void names_encode_history(struct zibs_buffer *names, const struct jit_history *history);
/* Return: a copy of that part, for jit_history_decode(); or NULL. */
GBytes *names_find_history(const void *data, size_t size);

/* Return: an index for names_take(), or NULL if the bytes are malformed. */
GHashTable *names_decode(const void *data, size_t size);
/* Hands over the binary's table, if there is one. */
struct symtab *names_take(GHashTable *index, const struct zibs_binary *binary);
struct symtab *names_take_unnamed(GHashTable *index, const struct zibs_binary *binary);

#endif
