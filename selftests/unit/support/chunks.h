/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes a recording apart, so that a test can change it and put it together with right checksums.
 */
#ifndef ZIBS_TEST_CHUNKS_H
#define ZIBS_TEST_CHUNKS_H

#include <glib.h>

#include "lib/file/format.h"

struct loose_chunk {
	struct zibs_chunk header;
	GByteArray *payload;
	size_t end; /* in the file that it came from */
};

#define CHUNK(chunks, i) (&g_array_index(chunks, struct loose_chunk, i))

GArray *chunks_split(GBytes *recording);
GBytes *chunks_join(GArray *chunks, uint32_t major, uint32_t minor);
void chunk_decompress(struct loose_chunk *chunk);
void chunk_compress(struct loose_chunk *chunk);

#endif
