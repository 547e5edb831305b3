// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <glib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/bytes.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/fetch.h"
#include "symbols/binary/image.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/supplement.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define SYMFS_REMEDY "put the build that ran in a directory, and give that to --symfs"

void image_close(struct image *image)
{
	if (image->elf && !image->memory)
		close(image->fd);
	elf_end(image->elf);
	g_free(image->memory);
	g_free(image->path);
	g_clear_pointer(&image->sections, g_ptr_array_unref);
	*image = (struct image){};
}

size_t image_read(const struct image *image, uint64_t offset, void *bytes, size_t size)
{
	ssize_t length;

	if (offset >= (uint64_t)image->status.st_size)
		return 0;
	size = MIN(size, image->status.st_size - offset);
	if (image->memory) {
		memcpy(bytes, (const char *)image->memory + offset, size);
		return size;
	}
	length = pread(image->fd, bytes, size, (off_t)offset);
	return MAX(length, 0);
}

bool image_changed(const struct image *image)
{
	struct stat now;

	if (!image->elf || image->memory)
		return false;
	return fstat(image->fd, &now) || now.st_size != image->status.st_size ||
	       mtime_ns(&now) != mtime_ns(&image->status);
}

/* Read, not mapped: a file that is cut short meanwhile must not raise SIGBUS. */
static int begin_elf(struct image *image, int fd)
{
	if (fd < 0)
		return fd;
	image->fd = fd;
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (elf_kind(image->elf) == ELF_K_ELF)
		return 0;
	if (!image->elf)
		close(image->fd);
	image_close(image);
	return -ENOEXEC;
}

static int open_file(struct image *image, const char *root, const char *path)
{
	int ret = begin_elf(image, open_regular(root, path, &image->status));

	if (!ret)
		image->path = g_strdup(path);
	return ret;
}

/* ld does not pad a build id of an odd size, and libelf refuses such a note. */
static struct build_id unpadded_build_id(Elf *elf)
{
	GElf_Shdr header;
	const Elf_Data *data = section_bytes(section_named(elf, ".note.gnu.build-id", &header));
	struct zibs_bytes bytes =
		data ? zibs_bytes_of(data->d_buf, data->d_size) : (struct zibs_bytes){};
	Elf64_Nhdr note;

	zibs_take_copy(&bytes, &note, sizeof(note));
	zibs_take(&bytes, sizeof(ELF_NOTE_GNU));
	bytes = zibs_take_slice(&bytes, note.n_descsz);
	return (struct build_id){ bytes.at, note.n_type == NT_GNU_BUILD_ID ? bytes.left : 0 };
}

struct build_id image_build_id(struct image *image)
{
	struct build_id id = {};
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id.bytes);
	struct supplement supplement;

	if (size > 0)
		return (struct build_id){ id.bytes, size };
	if (supplement_read(image, &supplement) && !*supplement.path)
		return supplement.checksum;
	return unpadded_build_id(image->elf);
}

static bool has_build_id(struct image *image, struct build_id wanted)
{
	struct build_id id = image_build_id(image);

	return wanted.size && id.size == wanted.size && !memcmp(id.bytes, wanted.bytes, id.size);
}

static bool is_recorded_build(struct image *image, const struct zibs_binary *binary)
{
	if (binary->build_id_size)
		return has_build_id(image,
				    (struct build_id){ binary->build_id, binary->build_id_size });
	return image->status.st_ino == binary->inode &&
	       (uint64_t)image->status.st_size == binary->file_size &&
	       mtime_ns(&image->status) == binary->mtime_ns;
}

char *build_id_text(struct build_id id)
{
	GString *text = g_string_new(NULL);

	for (size_t at = 0; at < id.size; at++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)id.bytes)[at]);
	return g_string_free(text, FALSE);
}

static char *build_id_path(struct build_id id)
{
	g_autofree char *digits = build_id_text(id);

	return g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", digits,
			       digits + (id.size ? 2 : 0));
}

static bool keep_if(struct image *image, bool right)
{
	if (!right)
		image_close(image);
	return right;
}

/* Takes @member. Without a build id, the member's name vouches for it. */
static bool try_member(struct image *image, const struct search *search, char *member,
		       struct build_id id)
{
	int fd = bundle_open_member(search->lookup.bundle, member, &image->status);

	g_free(member);
	return keep_if(image, !begin_elf(image, fd) && (!id.size || has_build_id(image, id)));
}

static bool try_server(struct image *image, const struct search *search, enum fetch_kind kind,
		       struct build_id id)
{
	g_autofree char *path = fetch(search, kind, id, NULL);

	return keep_if(image, path && !open_file(image, "/", path) && has_build_id(image, id));
}

/* A packer's file has no sections. The recording identifies what it unpacked. */
static bool is_packed(const struct image *image)
{
	return !elf_nextscn(image->elf, NULL);
}

/* @failure keeps the most telling -errno: any other says more than that a file is absent. */
static bool try_binary(struct image *image, const char *root, const char *path,
		       const struct zibs_binary *binary, int *failure)
{
	int ret = open_file(image, root, path);

	if (!ret && is_recorded_build(image, binary))
		return true;
	if (!ret && is_packed(image))
		ret = -ENOPKG;
	image_close(image);
	if (ret != -ENOENT && *failure != -ESTALE && *failure != -ENOPKG)
		*failure = ret ?: -ESTALE;
	return false;
}

static bool try_pin(struct image *image, const struct held_files *held,
		    const struct zibs_binary *binary)
{
	int fd = held_files_find(held, binary), failure = 0;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return fd >= 0 && try_binary(image, "/", link, binary, &failure);
}

/* A living process still leads to a file that was deleted, replaced or mounted over. */
static bool try_mappings(struct image *image, pid_t pid, const struct zibs_binary *binary)
{
	g_autofree char *executable = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *directory = g_strdup_printf("/proc/%d/map_files", pid);
	g_autoptr(GDir) mappings = g_dir_open(directory, 0, NULL);
	const char *range;
	int failure = 0;

	while (mappings && (range = g_dir_read_name(mappings))) {
		g_autofree char *link = g_build_filename(directory, range, NULL);

		if (try_binary(image, "/", link, binary, &failure))
			return true;
	}
	return try_binary(image, "/", executable, binary, &failure);
}

static int explain(int failure, const struct zibs_binary *binary, struct zibs_error *err)
{
	if (failure == -ESTALE && !binary->build_id_size)
		return zibs_fail(err, failure, "record again, best after linking with --build-id",
				 "it has changed since it ran (its inode, size or time differs)");
	if (failure == -ESTALE)
		return zibs_fail(err, failure, SYMFS_REMEDY,
				 "it has changed since it ran (its build id differs)");
	if (failure == -ENOPKG)
		return zibs_fail(err, failure,
				 binary->build_id_size ?
					 "unpack it in place, as with `upx -d`" :
					 "unpack it, as with `upx -d`, and record again",
				 "it is packed");
	if (failure == -ENOEXEC)
		return zibs_fail(err, failure, SYMFS_REMEDY, "what is there is not an ELF file");
	if (failure == -ENOENT)
		return zibs_fail(err, failure, SYMFS_REMEDY, "it is not there");
	return zibs_fail(err, failure, SYMFS_REMEDY, "it cannot be read: %s", g_strerror(-failure));
}

static int open_program(struct image *image, const struct search *search,
			const struct zibs_binary *binary, struct zibs_error *err)
{
	g_autofree char *name = g_path_get_basename(binary->name);
	g_auto(GStrv) roots = search_roots(search);
	int failure = -ENOENT;

	if (!binary->build_id_size && !(binary->inode && binary->file_size))
		return zibs_fail(err, -ENODATA, "record again, best after linking with --build-id",
				 "the recording does not say which build of it ran");
	if (search->file && try_binary(image, "/", search->file, binary, &(int){ -ENOENT }))
		return 0;
	for (char **root = roots; *root; root++) {
		if (try_binary(image, *root, binary->name, binary, &failure))
			return 0;
	}
	if (search->symfs && try_binary(image, search->symfs, name, binary, &failure))
		return 0;
	if (try_pin(image, search->held, binary))
		return 0;
	if (search->pid && try_mappings(image, search->pid, binary))
		return 0;
	return explain(failure, binary, err);
}

static int open_vmlinux(struct image *image, const struct search *search,
			const struct zibs_binary *binary, struct zibs_error *err)
{
	/* Where Debian installs it, where Fedora does, and where kernels built by hand are. */
	static const char *const places[] = { DEBUG_DIRECTORY "/boot/vmlinux-%s",
					      DEBUG_DIRECTORY "/lib/modules/%s/vmlinux",
					      "/boot/vmlinux-%s", "/lib/modules/%s/build/vmlinux" };
	struct utsname running = { 0 };
	const char *release = search->reader ?
				      zibs_reader_recording(search->reader)->kernel_release :
				      running.release;
	g_autofree char *by_id =
		build_id_path((struct build_id){ binary->build_id, binary->build_id_size });
	g_auto(GStrv) roots = search_roots(search);
	int failure = -ENOENT;

	uname(&running);
	for (char **root = roots; *root; root++) {
		if (try_binary(image, *root, by_id, binary, &failure))
			return 0;
		for (size_t at = 0; at < ARRAY_SIZE(places); at++) {
			g_autofree char *path = g_strdup_printf(places[at], release);

			if (try_binary(image, *root, path, binary, &failure))
				return 0;
		}
	}
	if (search->symfs && try_binary(image, search->symfs, "vmlinux", binary, &failure))
		return 0;
	return explain(failure, binary, err);
}

/* Every 64-bit process has the same vDSO as this one. */
static int open_vdso(struct image *image, const struct zibs_binary *binary, struct zibs_error *err)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives it as a number */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (header) {
		size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

		image->memory = g_memdup2(header, size);
		image->status.st_size = (off_t)size;
		image->elf = elf_memory(image->memory, size);
		if (binary->build_id_size && is_recorded_build(image, binary))
			return 0;
	}
	image_close(image);
	return zibs_fail(err, -ESTALE, NULL, "it is a 32-bit process's, or another kernel's");
}

int image_open(struct image *image, const struct search *search, const struct zibs_binary *binary,
	       struct zibs_error *err)
{
	struct build_id id = { binary->build_id, binary->build_id_size };
	int ret;

	*image = (struct image){};
	if (try_member(image, search, member_of_binary(binary, PART_BINARY), id))
		return 0;
	if (!strcmp(binary->name, "[vdso]"))
		return open_vdso(image, binary, err);
	ret = binary->kernel ? open_vmlinux(image, search, binary, err) :
			       open_program(image, search, binary, err);
	/* A kernel's debug file is its vmlinux, with the code. */
	if (ret && try_server(image, search, binary->kernel ? FETCH_DEBUG : FETCH_BINARY, id))
		return 0;
	return ret;
}

static uint32_t file_crc(int fd)
{
	uint8_t block[64 * 1024];
	uLong crc = crc32(0, NULL, 0);
	ssize_t length;

	for (off_t at = 0; (length = pread(fd, block, sizeof(block), at)) > 0; at += length)
		crc = crc32(crc, block, length);
	return crc;
}

/* The places that GDB's manual lists under "Separate Debug Files", and the top of --symfs. */
static char **debug_paths(const char *binary, struct build_id id, const char *link)
{
	g_autofree char *directory = g_path_get_dirname(binary);
	GPtrArray *paths = g_ptr_array_new();

	if (id.size)
		g_ptr_array_add(paths, build_id_path(id));
	if (link) {
		g_ptr_array_add(paths, g_build_filename(directory, link, NULL));
		g_ptr_array_add(paths, g_build_filename(directory, ".debug", link, NULL));
		g_ptr_array_add(paths, g_build_filename(DEBUG_DIRECTORY, directory, link, NULL));
		g_ptr_array_add(paths, g_build_filename("/", link, NULL));
	}
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, FALSE);
}

bool image_open_debug(struct image *image, const struct search *search,
		      const struct zibs_binary *binary, struct image *of)
{
	struct build_id id = image_build_id(of);
	GElf_Word crc = 0;
	g_auto(GStrv) paths = debug_paths(binary->name, id, dwelf_elf_gnu_debuglink(of->elf, &crc));
	g_auto(GStrv) roots = search_roots(search);
	GElf_Shdr header;

	*image = (struct image){};
	if (try_member(image, search, member_of_binary(binary, PART_DEBUG), id))
		return true;
	for (char **root = roots; *root; root++) {
		for (char **path = paths; *path; path++) {
			/* A link may bear the binary's own name, and so lead back to it. */
			if (!open_file(image, *root, *path) &&
			    (has_dwarf(image->elf) ||
			     (!section_of_type(of->elf, SHT_SYMTAB, &header) &&
			      section_of_type(image->elf, SHT_SYMTAB, &header))) &&
			    (id.size ? has_build_id(image, id) : file_crc(image->fd) == crc))
				return true;
			image_close(image);
		}
	}
	return try_server(image, search, FETCH_DEBUG, id);
}

bool image_open_shared(struct image *image, const struct search *search, const struct image *of,
		       const char *link, struct build_id id)
{
	g_autofree char *directory = g_path_get_dirname(of->path ?: "/");
	g_autofree char *linked = g_build_filename(link[0] == '/' ? "/" : directory, link, NULL);
	g_autofree char *by_id = build_id_path(id);
	const char *paths[] = { by_id, linked };
	g_auto(GStrv) roots = search_roots(search);

	*image = (struct image){};
	if (try_member(image, search, member_of_shared(id.bytes, id.size), id))
		return true;
	for (char **root = roots; *root; root++) {
		for (size_t at = 0; at < ARRAY_SIZE(paths); at++) {
			if (!open_file(image, *root, paths[at]) && has_build_id(image, id))
				return true;
			image_close(image);
		}
	}
	return try_server(image, search, FETCH_DEBUG, id);
}

bool image_open_package(struct image *image, const struct search *search,
			const struct zibs_binary *binary, const struct image *of)
{
	g_autofree char *beside = g_strconcat(of->path ?: binary->name, ".dwp", NULL);
	g_autofree char *original = g_strconcat(binary->name, ".dwp", NULL);
	g_auto(GStrv) roots = search_roots(search);

	*image = (struct image){};
	for (char **root = roots; *root; root++) {
		if (!open_file(image, *root, beside) || !open_file(image, *root, original))
			return true;
	}
	return false;
}

bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return (section_named(elf, ".debug_info", &header) ||
		section_named(elf, ".zdebug_info", &header)) &&
	       header.sh_type != SHT_NOBITS;
}

Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			break;
	}
	return section;
}

Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) &&
		    !g_strcmp0(elf_strptr(elf, names, header->sh_name), name))
			break;
	}
	return section;
}

const Elf_Data *section_bytes(Elf_Scn *section)
{
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}
