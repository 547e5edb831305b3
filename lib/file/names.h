/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Parses the function names that a recording stores, in ZIBS_ATTACHMENT_NAMES. They are a series of
 * entries, each with a binary's identity and its functions. The format is in
 * Documentation/reference/file-format.md.
 */
#ifndef ZIBS_NAMES_PARSER_H
#define ZIBS_NAMES_PARSER_H

#include "lib/bytes.h"
#include "lib/recording.h"

#define ZIBS_NAMES_MAX_ENTRIES 65536

/* The bytes by which an entry names its binary. Functions without a symbol have their own entry. */
void zibs_names_put_identity(struct zibs_buffer *buffer, const struct zibs_binary *binary,
			     bool unnamed);

struct zibs_names_entry {
	struct zibs_bytes identity;
	/* The current function. */
	uint64_t start;
	uint64_t size;
	struct zibs_bytes name;

	uint64_t functions_left;
	struct zibs_bytes rest; /* `bad` once anything in the entry was malformed */
};

/* Takes the next entry from @names, which must not be empty. It has no current function yet. */
struct zibs_names_entry zibs_names_take_entry(struct zibs_bytes *names);
/* Moves to the next function, in order of start. Return: false at the end, or if it is malformed.
 */
bool zibs_names_next_function(struct zibs_names_entry *entry);

#endif
