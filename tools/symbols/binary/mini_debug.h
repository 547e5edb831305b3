/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MiniDebugInfo: an ELF file in a binary's .gnu_debugdata, with the symbols that .dynsym lacks. */
#ifndef ZIBS_MINI_DEBUG_H
#define ZIBS_MINI_DEBUG_H

#include "symbols/binary/image.h"

bool image_open_mini_debug(struct image *image, const struct image *of);

#endif
