// SPDX-License-Identifier: LGPL-2.1-or-later
#include <unistd.h>
#include <zstd.h>

#include "lib/bytes.h"

#define VARINT_MAX 10

uint64_t zibs_take_varint(struct zibs_bytes *bytes)
{
	uint64_t value = 0;

#pragma GCC unroll 10
	for (size_t size = 0; size < VARINT_MAX; size++) {
		uint64_t byte;

		if (size == bytes->left)
			break;
		byte = bytes->at[size];
		value |= (byte & 0x7f) << 7 * size;
		if (byte < 0x80) {
			zibs_take(bytes, size + 1);
			return value;
		}
	}
	zibs_take(bytes, UINT64_MAX);
	return 0;
}

struct zibs_bytes zibs_take_sized(struct zibs_bytes *bytes)
{
	return zibs_take_slice(bytes, zibs_take_varint(bytes));
}

void zibs_bytes_to_string(struct zibs_bytes text, char *to, size_t size)
{
	size_t length = MIN(text.left, size - 1);

	zibs_take_copy(&text, to, length);
	to[length] = '\0';
}

/* Not inlined, so that the usual case, in which there is room, need not save registers. */
static __attribute__((noinline, cold)) bool enlarge(struct zibs_buffer *buffer, size_t size)
{
	if (zibs_array_reserve(&buffer->data, &buffer->capacity, buffer->size + size + 1, 1))
		buffer->failed = true;
	return !buffer->failed;
}

static inline bool make_room(struct zibs_buffer *buffer, size_t size)
{
	return !buffer->failed && (buffer->size + size < buffer->capacity || enlarge(buffer, size));
}

void *zibs_buffer_grow(struct zibs_buffer *buffer, size_t size)
{
	if (!make_room(buffer, size))
		return NULL;
	buffer->size += size;
	return buffer->data + buffer->size - size;
}

void *zibs_buffer_renew(struct zibs_buffer *buffer, size_t size)
{
	buffer->size = 0;
	return zibs_buffer_grow(buffer, size);
}

void zibs_buffer_release(struct zibs_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct zibs_buffer){};
}

void zibs_put(struct zibs_buffer *buffer, const void *data, size_t size)
{
	void *to = zibs_buffer_grow(buffer, size);

	if (to && size)
		memcpy(to, data, size);
}

void zibs_put_le(struct zibs_buffer *buffer, uint64_t value, size_t size)
{
	zibs_put(buffer, &value, size);
}

static size_t encode_varint(uint8_t *to, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		to[size++] = value | 0x80;
	to[size++] = value;
	return size;
}

void zibs_put_varint(struct zibs_buffer *buffer, uint64_t value)
{
	if (make_room(buffer, VARINT_MAX))
		buffer->size += encode_varint(buffer->data + buffer->size, value);
}

void zibs_put_sized(struct zibs_buffer *buffer, const void *data, size_t size)
{
	zibs_put_varint(buffer, size);
	zibs_put(buffer, data, size);
}

void zibs_put_size_at(struct zibs_buffer *buffer, size_t start)
{
	uint8_t encoded[VARINT_MAX];
	size_t size = buffer->size - start;
	size_t prefix = encode_varint(encoded, size);

	if (!zibs_buffer_grow(buffer, prefix))
		return;
	memmove(buffer->data + start + prefix, buffer->data + start, size);
	memcpy(buffer->data + start, encoded, prefix);
}

int zibs_decompress(struct zibs_bytes frame, size_t limit, struct zibs_buffer *plain)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.at, frame.left);

	if (size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR)
		return -EBADMSG;
	if (size > limit)
		return -E2BIG;
	if (!zibs_buffer_renew(plain, size))
		return -ENOMEM;
	if (ZSTD_decompress(plain->data, size, frame.at, frame.left) == size)
		return 0;
	zibs_buffer_release(plain);
	return -EBADMSG;
}

int zibs_read_at(int fd, void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			return got ? -errno : -ENODATA;
		done += got;
	}
	return 0;
}

int zibs_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (put <= 0)
			return put ? -errno : -ENOSPC;
		done += put;
	}
	return 0;
}
