// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include "archive/contents.h"
#include "lib/bytes.h"
#include "lib/errors.h"
#include "lib/file/loader.h"
#include "symbols/binary/bundle.h"

#define BLOCK_BYTES 65536
/* Fast, since debug info is large and often compressed already. */
#define DEFLATE_LEVEL 2
#define UNIX_MODE_SHIFT 16

/* libzip reads each member, and writes the archive, through a callback on one of these. */
struct stream {
	const struct item *item; /* to read */
	FILE *file;		 /* or to write */
	uint64_t position;
	zip_error_t error;
};

static zip_int64_t fail_stream(struct stream *stream, int zip_code, int system_code)
{
	zip_error_set(&stream->error, zip_code, system_code);
	return -1;
}

static zip_int64_t read_item(struct stream *stream, void *data, uint64_t size)
{
	const struct item *item = stream->item;

	size = MIN(size, item->size - stream->position);
	if (!size)
		return 0;
	if (item->bytes)
		memcpy(data, (const char *)g_bytes_get_data(item->bytes, NULL) + stream->position,
		       size);
	else if (zibs_read_at(item->fd, data, size, stream->position))
		return fail_stream(stream, ZIP_ER_READ, EIO);
	stream->position += size;
	return (zip_int64_t)size;
}

static zip_int64_t serve_item(void *arg, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
	struct stream *stream = arg;
	zip_stat_t *status = data;

	switch (command) {
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_READABLE;
	case ZIP_SOURCE_STAT:
		status->size = stream->item->size;
		status->mtime = stream->item->mtime;
		status->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
		return sizeof(*status);
	case ZIP_SOURCE_READ:
		return read_item(stream, data, size);
	case ZIP_SOURCE_ERROR:
		return zip_error_to_data(&stream->error, data, size);
	default:
		return 0;
	}
}

static zip_int64_t serve_archive(void *arg, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
	const zip_source_args_seek_t *seek = data;
	struct stream *stream = arg;

	switch (command) {
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_WRITABLE;
	case ZIP_SOURCE_STAT:
		/* That is how a source says that the archive is a new one. */
		return fail_stream(stream, ZIP_ER_READ, ENOENT);
	case ZIP_SOURCE_WRITE:
		if (fwrite(data, 1, size, stream->file) != size)
			return fail_stream(stream, ZIP_ER_WRITE, errno);
		return (zip_int64_t)size;
	case ZIP_SOURCE_SEEK_WRITE:
		if (fseeko(stream->file, seek->offset, seek->whence))
			return fail_stream(stream, ZIP_ER_WRITE, errno);
		return 0;
	case ZIP_SOURCE_TELL_WRITE:
		return ftello(stream->file);
	case ZIP_SOURCE_COMMIT_WRITE:
		return fflush(stream->file) ? fail_stream(stream, ZIP_ER_WRITE, errno) : 0;
	case ZIP_SOURCE_ERROR:
		return zip_error_to_data(&stream->error, data, size);
	default:
		return 0;
	}
}

static bool add_member(zip_t *zip, struct stream *stream)
{
	const struct item *item = stream->item;
	struct zip_timestamp stamp = { ZIP_TIMESTAMP_HAS_MTIME, GUINT32_TO_LE(item->mtime) };
	zip_source_t *source = zip_source_function(zip, serve_item, stream);
	zip_int64_t index = zip_file_add(zip, item->member, source, ZIP_FL_OVERWRITE);

	if (index < 0) {
		zip_source_free(source);
		return false;
	}
	return !zip_set_file_compression(zip, index, item->dense ? ZIP_CM_STORE : ZIP_CM_DEFLATE,
					 item->dense ? 0 : DEFLATE_LEVEL) &&
	       !zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX,
						 (uint32_t)(S_IFREG | 0600) << UNIX_MODE_SHIFT) &&
	       !zip_file_extra_field_set(zip, index, ZIP_TIMESTAMP_ID, ZIP_EXTRA_FIELD_NEW,
					 (const zip_uint8_t *)&stamp, sizeof(stamp),
					 ZIP_FL_LOCAL | ZIP_FL_CENTRAL);
}

static int fail_writing(const char *remedy, const char *cause, struct zibs_error *err)
{
	return zibs_fail(err, -EIO, remedy, "cannot write the archive: %s", cause);
}

static int explain_failure(zip_error_t *error, const struct stream *members, size_t count,
			   const char *remedy, struct zibs_error *err)
{
	for (size_t at = 0; at < count; at++)
		if (zip_error_code_zip(&members[at].error))
			return zibs_fail(err, -EIO, "try again", "%s cannot be read to its end",
					 members[at].item->path);
	if (zip_error_code_zip(error) == ZIP_ER_WRITE)
		return fail_writing(remedy, g_strerror(zip_error_code_system(error)), err);
	return fail_writing("try again", zip_error_strerror(error), err);
}

/* @file can seek. @remedy is for when it cannot be written. */
static int write_zip(FILE *file, const GArray *items, const char *remedy, struct zibs_error *err)
{
	g_autofree struct stream *members = g_new0(struct stream, items->len);
	struct stream archive = { .file = file };
	zip_source_t *source = zip_source_function_create(serve_archive, &archive, NULL);
	zip_t *zip = zip_open_from_source(source, ZIP_CREATE, NULL);
	uint64_t unpacked = 0;
	bool added = true;

	if (!zip) {
		zip_source_free(source);
		return fail_writing("free some memory", g_strerror(ENOMEM), err);
	}
	for (size_t at = 0; added && at < items->len; at++) {
		members[at].item = &g_array_index(items, struct item, at);
		unpacked += members[at].item->size;
		added = add_member(zip, &members[at]);
	}
	if (!added || zip_close(zip)) {
		int status = explain_failure(zip_get_error(zip), members, items->len, remedy, err);

		zip_discard(zip);
		return status;
	}
	if (!bundle_is_within_limits(ftello(file), unpacked, items->len))
		return zibs_fail(err, -EFBIG,
				 "copy the recording and its binaries, and use --symfs",
				 "the archive " BUNDLE_LIMITS);
	return 0;
}

/* A failure to write stays in @to, for its owner to find. */
static int copy_from_start(FILE *from, FILE *to, struct zibs_error *err)
{
	char block[BLOCK_BYTES];
	size_t size;

	rewind(from);
	do
		size = fread(block, 1, sizeof(block), from);
	while (fwrite(block, 1, size, to) == sizeof(block));
	return ferror(from) ? fail_writing("check $TMPDIR's disk", g_strerror(errno), err) : 0;
}

static int write_by_way_of_spool(FILE *to, const GArray *items, struct zibs_error *err)
{
	int fd = zibs_spool_create(err), status;
	FILE *spool;

	if (fd < 0)
		return fd;
	spool = fdopen(fd, "w+");
	if (!spool) {
		close(fd);
		return fail_writing("free some memory", g_strerror(ENOMEM), err);
	}
	status =
		write_zip(spool, items, "write it to a file, or set TMPDIR to a place with room", err) ?:
			copy_from_start(spool, to, err);
	fclose(spool);
	return status;
}

/* libzip goes back to complete each member's header, which a pipe does not allow. */
static bool can_go_back(FILE *file)
{
	struct stat status;

	return !fstat(fileno(file), &status) && S_ISREG(status.st_mode) &&
	       !(fcntl(fileno(file), F_GETFL) & O_APPEND);
}

int contents_write(FILE *to, const void *contents, struct zibs_error *err)
{
	if (can_go_back(to))
		return write_zip(to, contents, "check the space left where it goes", err);
	return write_by_way_of_spool(to, contents, err);
}
