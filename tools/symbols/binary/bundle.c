// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "lib/file/loader.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/identity.h"
#include "symbols/binary/image.h"
#include "symbols/binary/shared.h"

#define ZIP_MAGIC "PK\3\4"
#define BLOCK_BYTES 65536
#define IDENTITY_DIGITS 32
#define MEMBERS_MAX 100000
/* Real files shrink to a fifth or so. The allowance is for a binary that is mostly zeros. */
#define GROWTH_MAX 64
#define ALLOWANCE_BYTES (1ULL << 30)
#define COPY_AGAIN "copy it again from where it was made"

struct member {
	bool tried;
	int fd; /* once tried: a descriptor or -errno */
};

struct bundle {
	GMutex lock; /* over @zip and @members */
	char *name;
	zip_t *zip;
	struct member *members; /* by libzip's index */
	size_t count;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(zip_error_t, zip_error_fini)

bool bundle_is_within_limits(uint64_t bytes, uint64_t unpacked_bytes, size_t members)
{
	return unpacked_bytes <= ALLOWANCE_BYTES + GROWTH_MAX * bytes && members <= MEMBERS_MAX;
}

bool bundle_recognises(int fd)
{
	char magic[sizeof(ZIP_MAGIC) - 1];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, ZIP_MAGIC, sizeof(magic));
}

static int fail_damaged(const struct bundle *bundle, const char *detail, struct zibs_error *err)
{
	return zibs_fail(err, -EBADMSG, COPY_AGAIN, "%s is cut short or damaged (%s)", bundle->name,
			 detail);
}

static int open_zip(struct bundle *bundle, int fd, struct zibs_error *err)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *file = own < 0 ? NULL : fdopen(own, "r");
	g_auto(zip_error_t) error = {};
	zip_source_t *source;

	if (!file) {
		int failure = zibs_fail(err, -errno, "raise the limit with `ulimit -n`",
					"cannot open %s: %s", bundle->name, g_strerror(errno));

		if (own >= 0)
			close(own);
		return failure;
	}
	source = zip_source_filep_create(file, 0, -1, &error);
	bundle->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
	if (bundle->zip)
		return 0;
	if (source)
		zip_source_free(source);
	else
		fclose(file);
	/* It began as a zip file does, so libzip's "Not a zip archive" would mislead. */
	if (zip_error_code_zip(&error) == ZIP_ER_NOZIP)
		return fail_damaged(bundle, "no list of members at its end", err);
	return fail_damaged(bundle, zip_error_strerror(&error), err);
}

static int check_members(struct bundle *bundle, uint64_t bytes, struct zibs_error *err)
{
	size_t count = zip_get_num_entries(bundle->zip, 0);
	uint64_t unpacked = 0;

	for (size_t index = 0; index < count; index++) {
		zip_stat_t status;

		if (zip_stat_index(bundle->zip, index, 0, &status))
			return fail_damaged(bundle, zip_strerror(bundle->zip), err);
		if (__builtin_add_overflow(unpacked, status.size, &unpacked) ||
		    !bundle_is_within_limits(bytes, unpacked, count))
			return zibs_fail(err, -EFBIG,
					 "if you trust it, unzip it and read its recording",
					 "%s " BUNDLE_LIMITS, bundle->name);
	}
	if (zip_name_locate(bundle->zip, MEMBER_RECORDING, 0) < 0)
		return zibs_fail(err, -EBADMSG, "unzip it, and name the recording in it",
				 "%s is a zip file that `zibs archive` did not write",
				 bundle->name);
	bundle->members = g_new0(struct member, count);
	bundle->count = count;
	return 0;
}

int bundle_open(int fd, const char *name, struct bundle **ret, struct zibs_error *err)
{
	struct bundle *bundle = g_new0(struct bundle, 1);
	struct stat status = {};
	int failure;

	/* What is read from an archive points at it, and so must not outlive it. */
	shared_keep_all(false);
	g_mutex_init(&bundle->lock);
	bundle->name = g_strdup(name);
	fstat(fd, &status);
	failure = open_zip(bundle, fd, err) ?: check_members(bundle, status.st_size, err);
	if (failure)
		g_clear_pointer(&bundle, bundle_close);
	*ret = bundle;
	return failure;
}

void bundle_close(struct bundle *bundle)
{
	if (!bundle)
		return;
	for (size_t index = 0; index < bundle->count; index++)
		if (bundle->members[index].tried && bundle->members[index].fd >= 0)
			close(bundle->members[index].fd);
	g_free(bundle->members);
	g_clear_pointer(&bundle->zip, zip_discard);
	g_mutex_clear(&bundle->lock);
	g_free(bundle->name);
	g_free(bundle);
}

/* Views compare a source's time with its binary's. */
static void copy_mtime(zip_t *zip, const zip_stat_t *member, int spool)
{
	zip_uint16_t size = 0;
	const struct zip_timestamp *stamp = (const void *)zip_file_extra_field_get_by_id(
		zip, member->index, ZIP_TIMESTAMP_ID, 0, &size, ZIP_FL_CENTRAL);
	struct timespec time = { .tv_sec = member->mtime };

	if (stamp && size >= sizeof(*stamp) && stamp->flags & ZIP_TIMESTAMP_HAS_MTIME)
		time.tv_sec = GUINT32_FROM_LE(stamp->mtime);
	futimens(spool, (struct timespec[]){ time, time });
}

static int copy_out(const struct bundle *bundle, size_t index, int spool, struct zibs_error *err)
{
	g_autoptr(zip_file_t) file = zip_fopen_index(bundle->zip, index, 0);
	char block[BLOCK_BYTES];
	uint64_t copied = 0;
	zip_int64_t length;
	zip_stat_t member;

	if (!file || zip_stat_index(bundle->zip, index, 0, &member))
		return fail_damaged(bundle, zip_strerror(bundle->zip), err);
	/* The limits were checked on the size that it claims, so it may not grow past that. */
	while ((length = zip_fread(file, block, sizeof(block))) > 0 &&
	       (copied += length) <= member.size) {
		int failure = zibs_spool_write(spool, block, length, err);

		if (failure)
			return failure;
	}
	if (length < 0)
		return fail_damaged(bundle, zip_file_strerror(file), err);
	if (copied != member.size)
		return fail_damaged(bundle, "a member's size is wrong", err);
	copy_mtime(bundle->zip, &member, spool);
	return 0;
}

static int unpack(const struct bundle *bundle, size_t index, struct zibs_error *err)
{
	int spool = zibs_spool_create(err);
	int failure = spool < 0 ? 0 : copy_out(bundle, index, spool, err);

	if (failure)
		close(spool);
	return failure ?: spool;
}

/* Return: the bundle's own descriptor of the member, or -errno. */
static int unpack_once(struct bundle *bundle, const char *name, struct zibs_error *err)
{
	zip_int64_t index = zip_name_locate(bundle->zip, name, 0);
	struct member *member;

	if (index < 0)
		return -ENOENT;
	member = &bundle->members[index];
	if (!member->tried)
		member->fd = unpack(bundle, index, err);
	member->tried = true;
	return member->fd;
}

/* Each user gets a position of its own in the file. */
static int reopen(int fd, struct zibs_error *err)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	fd = open(link, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? zibs_fail(err, -errno, "check that /proc is mounted", "cannot open %s",
				  link) :
			fd;
}

int bundle_unpack(struct bundle *bundle, const char *member, struct zibs_error *err)
{
	int fd;

	if (!bundle)
		return -ENOENT;
	g_mutex_lock(&bundle->lock);
	fd = unpack_once(bundle, member, err);
	g_mutex_unlock(&bundle->lock);
	return fd < 0 ? fd : reopen(fd, err);
}

int bundle_open_member(struct bundle *bundle, const char *member, struct stat *status)
{
	struct zibs_error err = {};
	int fd = bundle_unpack(bundle, member, &err);

	if (*err.cause)
		warning("cannot unpack %s: %s; %s", member, err.cause, err.remedy);
	if (fd >= 0)
		fstat(fd, status);
	return fd;
}

char *member_of_binary(const struct zibs_binary *binary, const char *part)
{
	g_autoptr(GBytes) identity = binary_identity(binary);
	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, identity);

	return g_strdup_printf("binaries/%.*s/%s", IDENTITY_DIGITS, digest, part);
}

char *member_of_source(const struct zibs_binary *binary, const char *path)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/+", FALSE);
	g_autofree char *part = g_build_filename("source", escaped, NULL);

	return member_of_binary(binary, part);
}

char *member_of_split_unit(const struct zibs_binary *binary, uint64_t id)
{
	g_autofree char *part = g_strdup_printf("dwo/%016" G_GINT64_MODIFIER "x", id);

	return member_of_binary(binary, part);
}

char *member_of_shared(const void *build_id, size_t size)
{
	g_autofree char *digits = build_id_text((struct build_id){ build_id, size });

	return g_strconcat("shared/", digits, NULL);
}
