/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where each process has its code, while it is recorded. Each CPU has its own rings, so changes and
 * samples both arrive out of order. Changes therefore wait until a sample as late as they are
 * comes, and a mapping that is replaced is remembered for as long as an earlier sample may still
 * come.
 */
#ifndef ZIBS_UNWIND_SPACES_H
#define ZIBS_UNWIND_SPACES_H

#include <glib.h>

#include "lib/recording.h"

struct code_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t since_ns;
	uint64_t until_ns; /* UINT64_MAX while it is there */
	struct live_binary *binary;
	bool lasts; /* through a loss of side-band */
};

struct address_space {
	/* Unique, and renewed whenever a mapping is replaced. So it can be a cache's key. */
	uint64_t version;
	GTree *current;
	GQueue replaced;   /* oldest first */
	uint64_t ended_ns; /* when the process was first missed, or 0 */
};

struct address_spaces;

struct address_spaces *address_spaces_create(void);
void address_spaces_destroy(struct address_spaces *spaces);

/* @binary stands for that of an executable mapping, and is NULL for any other change. */
void address_spaces_note(struct address_spaces *spaces, const struct zibs_sideband *sideband,
			 struct live_binary *binary);
/* Promises that no sample from before @time_ns will be asked about. */
void address_spaces_forget_before(struct address_spaces *spaces, uint64_t time_ns);
/* Shows @fn the binary of each mapping that is still remembered, perhaps many times. */
void address_spaces_for_each_binary(const struct address_spaces *spaces,
				    void (*fn)(struct live_binary *binary));

/* Return: that of the sample's process, with all changes up to its time; or NULL. */
const struct address_space *address_spaces_find(struct address_spaces *spaces,
						const struct zibs_sample *sample);
const struct code_mapping *address_space_find(const struct address_space *space, uint64_t address,
					      uint64_t time_ns);

#endif
