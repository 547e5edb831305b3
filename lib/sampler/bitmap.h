/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_BITMAP_H
#define ZIBS_BITMAP_H

#include <stdbool.h>
#include <stdint.h>

static inline bool zibs_bit_test(const uint8_t *bitmap, uint32_t bit)
{
	return bitmap[bit / 8] >> bit % 8 & 1;
}

static inline void zibs_bit_assign(uint8_t *bitmap, uint32_t bit, bool value)
{
	bitmap[bit / 8] = (bitmap[bit / 8] & ~(1U << bit % 8)) | (unsigned int)value << bit % 8;
}

#endif
