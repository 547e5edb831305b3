/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * To get large pages, a program may copy its text to anonymous memory at the same address. That
 * looks like generated code. If the bytes are still the file's, the recording is told that it is
 * the file.
 */
#ifndef ZIBS_REMAPS_H
#define ZIBS_REMAPS_H

#include "lib/recording.h"

struct remaps;

struct remaps *remaps_create(void);
void remaps_destroy(struct remaps *remaps);

/* Tells of an executable mapping of a file. @fd reads that file, and stays the caller's. */
void remaps_note_text(struct remaps *remaps, const struct zibs_sideband *map, int fd);
/* Before such a descriptor is closed. */
void remaps_forget_file(struct remaps *remaps, int fd);
/* Return: whether the anonymous @map is a copy of such text. @text is then a mapping to follow it.
 */
bool remaps_recognise(const struct remaps *remaps, const struct zibs_sideband *map,
		      struct zibs_sideband *text);

#endif
