/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF 5's way to tie a file to the supplementary one, to which dwz moved a part of it. */
#ifndef ZIBS_SUPPLEMENT_H
#define ZIBS_SUPPLEMENT_H

#include "symbols/binary/image.h"

/* What .debug_sup says. */
struct supplement {
	const char *path; /* empty in the supplementary file itself */
	struct build_id checksum;
};

/* Return: whether the image has that section. */
bool supplement_read(struct image *image, struct supplement *supplement);

/*
 * libdw 0.188 follows a reference into the supplementary file within the wrong file, and so names
 * another function. This turns such references into GNU's older form, which it follows correctly.
 * Return: false if the debug info is damaged.
 */
bool supplement_translate_references(struct image *image);

#endif
