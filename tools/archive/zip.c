// SPDX-License-Identifier: GPL-2.0-or-later
#include <archive.h>
#include <archive_entry.h>

#include "archive/contents.h"
#include "errors.h"
#include "bytes.h"
#include "symbols/bundle.h"

#define BLOCK_BYTES 65536
/* Fast, since debug info is large and often compressed already. */
#define DEFLATE_LEVEL "2"

static int fail_writing(struct archive *zip, struct zibs_error *err)
{
	return zibs_fail(err, -EIO, "check the space left where it goes",
			 "cannot write the archive: %s",
			 archive_errno(zip) > 0 ? g_strerror(archive_errno(zip)) :
						  archive_error_string(zip));
}

static int write_header(struct archive *zip, const struct item *item)
{
	struct archive_entry *entry = archive_entry_new();
	int status;

	if (item->dense)
		archive_write_zip_set_compression_store(zip);
	else
		archive_write_zip_set_compression_deflate(zip);
	archive_entry_set_pathname(entry, item->member);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, (la_int64_t)item->size);
	archive_entry_set_mtime(entry, item->mtime, 0);
	status = archive_write_header(zip, entry);
	archive_entry_free(entry);
	return status;
}

static int write_item(struct archive *zip, const struct item *item, struct zibs_error *err)
{
	const char *held = item->bytes ? g_bytes_get_data(item->bytes, NULL) : NULL;
	char block[BLOCK_BYTES];

	if (write_header(zip, item))
		return fail_writing(zip, err);
	for (uint64_t at = 0; at < item->size; at += BLOCK_BYTES) {
		size_t size = MIN(BLOCK_BYTES, item->size - at);

		if (!held && zibs_read_at(item->fd, block, size, at))
			return zibs_fail(err, -EIO, "try again", "%s cannot be read to its end",
					 item->path);
		if (archive_write_data(zip, held ? held + at : block, size) != (la_ssize_t)size)
			return fail_writing(zip, err);
	}
	return archive_write_finish_entry(zip) ? fail_writing(zip, err) : 0;
}

static int write_all(struct archive *zip, const GArray *items, struct zibs_error *err)
{
	uint64_t unpacked = 0;

	for (size_t at = 0; at < items->len; at++) {
		const struct item *item = &g_array_index(items, struct item, at);
		int status = write_item(zip, item, err);

		if (status)
			return status;
		unpacked += item->size;
	}
	if (archive_write_close(zip))
		return fail_writing(zip, err);
	if (!bundle_is_within_limits(archive_filter_bytes(zip, -1), unpacked, items->len))
		return zibs_fail(err, -EFBIG,
				 "copy the recording and its binaries, and use --symfs",
				 "the archive " BUNDLE_LIMITS);
	return 0;
}

int contents_write(FILE *to, const void *contents, struct zibs_error *err)
{
	struct archive *zip = archive_write_new();
	int status;

	archive_write_set_format_zip(zip);
	archive_write_set_format_option(zip, "zip", "compression-level", DEFLATE_LEVEL);
	archive_write_set_bytes_in_last_block(zip, 1);
	status = archive_write_open_FILE(zip, to) ? fail_writing(zip, err) :
						    write_all(zip, contents, err);
	archive_write_free(zip);
	return status;
}
