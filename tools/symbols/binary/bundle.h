/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What `zibs archive` wrote: a zip file, read in place. It is untrusted, so a member is only ever
 * unpacked into a nameless file, on first use. Any thread may ask for one.
 */
#ifndef ZIBS_BUNDLE_H
#define ZIBS_BUNDLE_H

#include <sys/stat.h>

#include "lib/recording.h"

/* Members' names, which Documentation/reference/file-format.md specifies for good. */
#define MEMBER_RECORDING "recording"
#define MEMBER_NAMES "names"
#define PART_BINARY "binary"
#define PART_DEBUG "debug"
#define PART_PERF_MAP "perf.map"

#define BUNDLE_LIMITS "would unpack to over 100,000 files, or to over 1 GiB plus 64 times its size"

/* Info-ZIP's "extended timestamp" field. A zip file's own times are local, and in steps of 2 s. */
#define ZIP_TIMESTAMP_ID 0x5455
#define ZIP_TIMESTAMP_HAS_MTIME 1

struct zip_timestamp {
	uint8_t flags;
	uint32_t mtime; /* little-endian */
} __attribute__((packed));

struct bundle;

bool bundle_is_within_limits(uint64_t bytes, uint64_t unpacked_bytes, size_t members);

bool bundle_recognises(int fd);
/* @fd stays the caller's. @name is for messages. */
int bundle_open(int fd, const char *name, struct bundle **ret, struct zibs_error *err);
void bundle_close(struct bundle *bundle);

/* Return: a descriptor for the caller to close, or -errno. @bundle and @err may be NULL. */
int bundle_unpack(struct bundle *bundle, const char *member, struct zibs_error *err);
/* The same as open_regular() does it. Damage gets a warning. */
int bundle_open_member(struct bundle *bundle, const char *member, struct stat *status);

/* These are for g_free(). */
char *member_of_binary(const struct zibs_binary *binary, const char *part);
char *member_of_source(const struct zibs_binary *binary, const char *path);
char *member_of_split_unit(const struct zibs_binary *binary, uint64_t id);
char *member_of_shared(const void *build_id, size_t size);

#endif
