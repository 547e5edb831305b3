// SPDX-License-Identifier: LGPL-2.1-or-later
/* From whatever a user names to a seekable file of a known format. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/exhaustion.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"

#define NAME_A_RECORDING "name a file that `zibs record` or `perf record` wrote"
#define SPOOL_REMEDY "point TMPDIR at a directory with room for it"

static const struct zibs_format *const formats[] = { &zibs_native_format, &zibs_perf_format };

static const struct {
	const char *magic;
	const char *what;
	const char *remedy;
} other_files[] = {
	{ "\x1f\x8b", "compressed with gzip", "unpack it with gunzip" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it with unzstd" },
	{ "\3757zXZ", "compressed with xz", "unpack it with unxz" },
	{ "BZh", "compressed with bzip2", "unpack it with bunzip2" },
	{ "PK\3\4", "a zip file", "name an archive as a file to `zibs`, or unzip it" },
	{ "\177ELF", "a program, not a recording", "profile it with `zibs record -- PROGRAM`" },
	{ "\x89ZIBS", "a recording whose first bytes are cut or changed",
	  "copy it again, as binary data" },
	{ "2ELIFREP", "a perf.data from a big-endian machine, which zibs does not read",
	  "read it with perf" },
};

/* Not /tmp, which is often memory. */
static const char *spool_directory(void)
{
	const char *directory = secure_getenv("TMPDIR");

	return directory && *directory ? directory : "/var/tmp";
}

static int fail_spool(int code, struct zibs_error *err)
{
	return zibs_fail(err, code, zibs_limit_remedy(code, SPOOL_REMEDY),
			 "cannot keep a temporary copy of the recording in %s: %s",
			 spool_directory(), strerror(-code));
}

int zibs_spool_create(struct zibs_error *err)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/zibs-XXXXXX", spool_directory());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return fail_spool(-errno, err);
	unlink(path);
	return fd;
}

int zibs_spool_write(int spool, const void *data, size_t size, struct zibs_error *err)
{
	int ret = zibs_write_all(spool, data, size);

	return ret ? fail_spool(ret, err) : 0;
}

static int recognise(struct zibs_reader *reader, const char *magic, size_t size,
		     struct zibs_error *err)
{
	if (!size)
		return zibs_fail(err, -ENODATA, "record again: nothing was ever written to it",
				 "%s is empty", reader->name);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i]->recognises(magic)) {
			reader->format = formats[i];
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(other_files); i++)
		if (!memcmp(magic, other_files[i].magic, strlen(other_files[i].magic)))
			return zibs_fail(err, -EBADMSG, other_files[i].remedy, "%s is %s",
					 reader->name, other_files[i].what);
	return zibs_fail(err, -EBADMSG, NAME_A_RECORDING, "%s is not a recording", reader->name);
}

/* Return: the bytes read, fewer than @size only at the end, or -errno. */
static ssize_t read_stream(int fd, char *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, data + done, size - done));

		if (got < 0)
			return -errno;
		if (!got)
			break;
		done += got;
	}
	return (ssize_t)done;
}

static int attach_stream(struct zibs_reader *reader, int fd, struct zibs_error *err)
{
	char data[16384] = {};
	ssize_t got = read_stream(fd, data, ZIBS_MAGIC_SIZE);
	int ret = got < 0 ? 0 : recognise(reader, data, got, err);

	if (ret)
		return ret;
	reader->fd = zibs_spool_create(err);
	if (reader->fd < 0)
		return reader->fd;
	for (; got > 0; got = read_stream(fd, data, sizeof(data))) {
		ret = zibs_spool_write(reader->fd, data, got, err);
		if (ret)
			return ret;
		reader->size += got;
	}
	return got ? zibs_reader_fail(reader, (int)got, err) : 0;
}

/* Takes over @fd, which is -1 after a failure that errno tells of. */
static int attach_file(struct zibs_reader *reader, int fd, struct zibs_error *err)
{
	char magic[ZIBS_MAGIC_SIZE] = {};
	struct stat status;
	ssize_t got;

	reader->fd = fd;
	got = fd < 0 ? -1 : pread(fd, magic, sizeof(magic), 0);
	if (got < 0 || fstat(fd, &status))
		return zibs_reader_fail(reader, -errno, err);
	reader->size = status.st_size;
	return recognise(reader, magic, got, err);
}

/* `perf record --threads` and `--kcore` write a directory. */
static int attach_directory(struct zibs_reader *reader, int fd, struct zibs_error *err)
{
	if (attach_file(reader, openat(fd, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK), NULL) ||
	    reader->format != &zibs_perf_format)
		return zibs_fail(err, -EISDIR, NAME_A_RECORDING, "%s is a directory", reader->name);
	reader->directory_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return reader->directory_fd < 0 ? zibs_reader_fail(reader, -errno, err) : 0;
}

int zibs_reader_attach_input(struct zibs_reader *reader, int fd, struct zibs_error *err)
{
	struct stat status;

	if (fstat(fd, &status))
		return zibs_reader_fail(reader, -errno, err);
	if (S_ISDIR(status.st_mode))
		return attach_directory(reader, fd, err);
	if (S_ISREG(status.st_mode))
		return attach_file(reader, fcntl(fd, F_DUPFD_CLOEXEC, 0), err);
	if (isatty(fd))
		return zibs_fail(err, -EINVAL, "pipe a recording in, or name its file",
				 "%s is a terminal", reader->name);
	return attach_stream(reader, fd, err);
}
