/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells whether two recorded binaries are the same, and gives each a key for hash tables. */
#ifndef ZIBS_IDENTITY_H
#define ZIBS_IDENTITY_H

#include <glib.h>

#include "lib/recording.h"

/* What tells one build of a binary from another, as bytes; for g_bytes_unref(). */
GBytes *binary_identity(const struct zibs_binary *binary);
/* Also if they lie at different paths, or on different machines. */
bool binary_same_build(const struct zibs_binary *a, const struct zibs_binary *b);
/* The identity under which a recording stores its functions, or those without a symbol. */
GBytes *binary_names_key(const struct zibs_binary *binary, bool unnamed);

#endif
