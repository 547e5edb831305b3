/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads any part of what a zlib stream in a file stands for. Such a stream can only be decoded from
 * its start, so the decoder's state is saved at intervals, and a later read resumes from there.
 * ISA-L decodes it, at over twice zlib's speed.
 */
#ifndef ZIBS_INFLATER_H
#define ZIBS_INFLATER_H

#include "symbols/binary/image.h"

/* Going back costs up to this many bytes of output that nobody wants. */
#define CHECKPOINT_BYTES (1U << 20)

struct inflater;

/* The stream is @size bytes at @start of @image, which must outlive the result. */
struct inflater *inflater_create(const struct image *image, uint64_t start, uint64_t size);
void inflater_destroy(struct inflater *inflater);

/* Return: false if the stream is damaged, or ends too soon. */
bool inflater_read(struct inflater *inflater, uint64_t offset, uint8_t *to, size_t size);
/* Decodes all of it. Return: whether that gave @size bytes, and the stream's checksum. */
bool inflater_check(struct inflater *inflater, uint64_t size);

#endif
