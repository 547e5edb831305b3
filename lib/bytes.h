/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The one cursor that reads untrusted bytes, and the buffer that makes them. Both remember a
 * failure and are harmless after it, so a caller checks once, at the end.
 */
#ifndef ZIBS_BYTES_H
#define ZIBS_BYTES_H

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "lib/util.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are little-endian");

struct zibs_bytes {
	const uint8_t *at;
	size_t left;
	bool bad;
};

static inline struct zibs_bytes zibs_bytes_of(const void *data, size_t size)
{
	return (struct zibs_bytes){ .at = data, .left = size };
}

/* Return: the next @size bytes, or NULL. */
static inline const void *zibs_take(struct zibs_bytes *bytes, uint64_t size)
{
	const uint8_t *start = bytes->at;

	if (size > bytes->left) {
		bytes->bad = true;
		bytes->left = 0;
		return NULL;
	}
	if (size)
		bytes->at += size;
	bytes->left -= size;
	return start;
}

static inline void zibs_take_copy(struct zibs_bytes *bytes, void *to, size_t size)
{
	const void *from = zibs_take(bytes, size);

	if (from)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static inline uint64_t zibs_take_le(struct zibs_bytes *bytes, size_t size)
{
	uint64_t value = 0;

	zibs_take_copy(bytes, &value, size);
	return value;
}

static inline struct zibs_bytes zibs_take_slice(struct zibs_bytes *bytes, uint64_t size)
{
	const void *start = zibs_take(bytes, size);

	return (struct zibs_bytes){ .at = start, .left = start ? size : 0, .bad = bytes->bad };
}

uint64_t zibs_take_varint(struct zibs_bytes *bytes);
/* A varint size, and that many bytes. */
struct zibs_bytes zibs_take_sized(struct zibs_bytes *bytes);
/* Copies as much of @text as fits, and ends it. */
void zibs_bytes_to_string(struct zibs_bytes text, char *to, size_t size);

struct zibs_buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed;
};

/* Return: @size new bytes at the end, or NULL. */
void *zibs_buffer_grow(struct zibs_buffer *buffer, size_t size);
/* The same in an emptied buffer. */
void *zibs_buffer_renew(struct zibs_buffer *buffer, size_t size);
void zibs_buffer_release(struct zibs_buffer *buffer);
void zibs_put(struct zibs_buffer *buffer, const void *data, size_t size);
void zibs_put_le(struct zibs_buffer *buffer, uint64_t value, size_t size);
void zibs_put_varint(struct zibs_buffer *buffer, uint64_t value);
void zibs_put_sized(struct zibs_buffer *buffer, const void *data, size_t size);
/* Puts the size of all that follows @start before it. */
void zibs_put_size_at(struct zibs_buffer *buffer, size_t start);

/* Of one zstd frame that states its size. Return: 0, -ENOMEM, -EBADMSG, or -E2BIG past @limit. */
int zibs_decompress(struct zibs_bytes frame, size_t limit, struct zibs_buffer *plain);

/* Return: 0 or -errno; reading past the end of the file is -ENODATA. */
int zibs_read_at(int fd, void *data, size_t size, uint64_t offset);
int zibs_write_all(int fd, const void *data, size_t size);

#endif
