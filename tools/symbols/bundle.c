// SPDX-License-Identifier: GPL-2.0-or-later
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include "diag.h"
#include "errors.h"
#include "file/loader.h"
#include "symbols/bundle.h"
#include "symbols/image.h"
#include "symbols/names_format.h"

#define ZIP_MAGIC "PK\3\4"
#define BLOCK_BYTES 65536
#define IDENTITY_DIGITS 32
#define MEMBERS_MAX 100000
/* Real files shrink to a fifth or so. The allowance is for a binary that is mostly zeros. */
#define GROWTH_MAX 64
#define ALLOWANCE_BYTES (1ULL << 30)
#define COPY_AGAIN "copy it again from where it was made"

struct member {
	size_t index;
	int64_t size;
	time_t mtime;
	bool tried;
	int fd; /* once tried: a descriptor or -errno */
};

struct bundle {
	GMutex lock;
	int fd;
	char *name;
	GHashTable *members;
};

typedef struct archive ZipReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipReader, archive_read_free)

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

static int fail_damaged(const struct bundle *bundle, struct archive *zip, struct zibs_error *err)
{
	return zibs_fail(err, -EBADMSG, COPY_AGAIN, "%s is cut short or damaged (%s)", bundle->name,
			 archive_error_string(zip) ?: "a member's size is wrong");
}

static int start_reading(const struct bundle *bundle, struct archive *zip)
{
	archive_read_support_format_zip_seekable(zip);
	lseek(bundle->fd, 0, SEEK_SET);
	return archive_read_open_fd(zip, bundle->fd, BLOCK_BYTES);
}

static int list_members(struct bundle *bundle, uint64_t bytes, struct zibs_error *err)
{
	g_autoptr(ZipReader) zip = archive_read_new();
	struct archive_entry *entry;
	int status = start_reading(bundle, zip);
	uint64_t unpacked = 0;

	for (size_t index = 0; !status && !(status = archive_read_next_header(zip, &entry));
	     index++) {
		struct member member = { .index = index,
					 .size = archive_entry_size(entry),
					 .mtime = archive_entry_mtime(entry) };

		unpacked += member.size;
		if (member.size < 0 || !bundle_is_within_limits(bytes, unpacked, index + 1))
			return zibs_fail(err, -EFBIG,
					 "if you trust it, unzip it and read its recording",
					 "%s " BUNDLE_LIMITS, bundle->name);
		if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_pathname(entry))
			g_hash_table_insert(bundle->members,
					    g_strdup(archive_entry_pathname(entry)),
					    g_memdup2(&member, sizeof(member)));
	}
	if (status != ARCHIVE_EOF)
		return fail_damaged(bundle, zip, err);
	if (!g_hash_table_contains(bundle->members, MEMBER_RECORDING))
		return zibs_fail(err, -EBADMSG, "unzip it, and name the recording in it",
				 "%s is a zip file that `zibs archive` did not write",
				 bundle->name);
	return 0;
}

static void free_member(void *data)
{
	struct member *member = data;

	if (member->tried && member->fd >= 0)
		close(member->fd);
	g_free(member);
}

int bundle_open(int fd, const char *name, struct bundle **ret, struct zibs_error *err)
{
	struct bundle *bundle = g_new0(struct bundle, 1);
	struct stat status = {};
	int failure;

	g_mutex_init(&bundle->lock);
	bundle->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	bundle->name = g_strdup(name);
	bundle->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_member);
	fstat(fd, &status);
	failure = list_members(bundle, status.st_size, err);
	if (failure)
		g_clear_pointer(&bundle, bundle_close);
	*ret = bundle;
	return failure;
}

void bundle_close(struct bundle *bundle)
{
	if (!bundle)
		return;
	g_hash_table_unref(bundle->members);
	g_mutex_clear(&bundle->lock);
	close(bundle->fd);
	g_free(bundle->name);
	g_free(bundle);
}

static int copy_out(const struct bundle *bundle, const struct member *member, int spool,
		    struct zibs_error *err)
{
	const struct timespec times[] = { { .tv_sec = member->mtime },
					  { .tv_sec = member->mtime } };
	g_autoptr(ZipReader) zip = archive_read_new();
	int status = start_reading(bundle, zip);
	int64_t left = member->size;
	struct archive_entry *entry;
	char block[BLOCK_BYTES];
	ssize_t length = -1;

	for (size_t index = 0; !status && index <= member->index; index++)
		status = archive_read_next_header(zip, &entry);
	while (!status && (length = archive_read_data(zip, block, sizeof(block))) > 0 &&
	       (left -= length) >= 0) {
		int failure = zibs_spool_write(spool, block, length, err);

		if (failure)
			return failure;
	}
	if (length || left)
		return fail_damaged(bundle, zip, err);
	futimens(spool, times);
	return 0;
}

static int unpack(const struct bundle *bundle, const struct member *member, struct zibs_error *err)
{
	int spool = zibs_spool_create(err);
	int failure = spool < 0 ? 0 : copy_out(bundle, member, spool, err);

	if (failure)
		close(spool);
	return failure ?: spool;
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

int bundle_unpack(struct bundle *bundle, const char *member_name, struct zibs_error *err)
{
	struct member *member = bundle ? g_hash_table_lookup(bundle->members, member_name) : NULL;

	if (!member)
		return -ENOENT;
	g_mutex_lock(&bundle->lock);
	if (!member->tried)
		member->fd = unpack(bundle, member, err);
	member->tried = true;
	g_mutex_unlock(&bundle->lock);
	return member->fd < 0 ? member->fd : reopen(member->fd, err);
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

char *member_of_shared(const void *build_id, size_t size)
{
	g_autofree char *digits = build_id_text((struct build_id){ build_id, size });

	return g_strconcat("shared/", digits, NULL);
}
