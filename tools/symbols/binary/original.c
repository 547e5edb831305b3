// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "lib/bytes.h"
#include "lib/sampler/mapping.h"
#include "symbols/binary/original.h"
#include "symbols/binary/held_files.h"

#define PAGE_BYTES 4096
#define BLOCK_BYTES (64U << 10)
/* Fewer bytes than these can be the same by chance. */
#define NEEDLE_BYTES 32
#define MATCHES_MAX 256
/* The process chooses its memory and its files, and must not keep one look busy for good. */
#define READ_BYTES_MAX (512U << 20)
/* A compiler's every page must not cost a search through the compiler's own large text. */
#define SEARCH_RATIO 64
#define SEARCH_LEAST_BYTES (4U << 20)
/* Between an ELF header and its text, a binary has a segment of constants, and perhaps gaps. */
#define AREAS_BEFORE_TEXT 4
#define REBUILT_BYTES_MAX (1U << 30)
#define REBUILT_COUNT_MAX 64
#define DIGEST_PAGES 8
#define IN_MEMORY_PREFIX "/memory:"

/* The search for the longest run of a file's text that the code at @start begins with. */
struct text_search {
	int memory;
	uint64_t start, size;
	char needle[NEEDLE_BYTES];
	int matches;
	uint64_t read_bytes;
	const struct held_binary *binary;
	uint64_t offset, length;
	bool ambiguous;
};

static void close_rebuilt(void *value)
{
	close(GPOINTER_TO_INT(value) - 1);
}

void originals_init(struct originals *originals)
{
	*originals = (struct originals){
		.rebuilt = g_hash_table_new_full(NULL, NULL, NULL, close_rebuilt),
	};
}

void originals_release(struct originals *originals)
{
	g_hash_table_unref(originals->rebuilt);
}

/* How many bytes, up to @size, the memory and the file have in common from there on. */
static uint64_t common_length(int memory, uint64_t address, int file, uint64_t offset,
			      uint64_t size)
{
	g_autofree char *theirs = g_malloc(BLOCK_BYTES), *ours = g_malloc(BLOCK_BYTES);
	uint64_t done = 0;

	while (done < size) {
		size_t step = MIN(size - done, done ? BLOCK_BYTES : PAGE_BYTES), same = 0;

		if (zibs_read_at(memory, theirs, step, address + done) ||
		    zibs_read_at(file, ours, step, offset + done))
			break;
		if (!memcmp(ours, theirs, step))
			same = step;
		while (same < step && ours[same] == theirs[same])
			same++;
		done += same;
		if (same < step)
			break;
	}
	return done;
}

/* Return: how many zeros it starts with, among a page's worth of @size; or -1. */
static ssize_t leading_zeros(int memory, uint64_t address, uint64_t size)
{
	char page[PAGE_BYTES];
	size_t count = 0;

	size = MIN(size, sizeof(page));
	if (zibs_read_at(memory, page, size, address))
		return -1;
	while (count < size && !page[count])
		count++;
	return (ssize_t)count;
}

uint64_t code_digest(int memory, uint64_t start, uint64_t size)
{
	uint64_t step = MAX(size / DIGEST_PAGES, PAGE_BYTES), digest = 0;
	char page[PAGE_BYTES];

	for (uint64_t into = 0; into < size; into += step) {
		size_t length = MIN(size - into, sizeof(page));

		if (zibs_read_at(memory, page, length, start + into))
			return 0;
		digest = XXH3_64bits_withSeed(page, length, digest);
	}
	return digest;
}

/* Return: the name by which the kernel would tell of a mapping of the file behind @link. */
static const char *recorded_name(const char *link)
{
	g_autofree char *path = g_file_read_link(link, NULL);
	struct zibs_sideband map = { .map.binary.name = path ?: "" };
	char name[PATH_MAX];

	zibs_mapping_name(&map, name);
	return g_intern_string(map.map.binary.name);
}

/* @name may be NULL for the file's own. */
static int take_file(struct original *found, int fd, const char *name)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	found->map.map.binary = binary_of_file(fd, name ?: recorded_name(link));
	found->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return found->fd < 0 ? -ENOENT : 0;
}

/* Return: the segment of a binary in anonymous memory that has text in @map, or NULL. */
static const Elf64_Phdr *find_loaded(const struct inspection *process,
				     const struct zibs_sideband *map, struct loaded *loaded)
{
	const struct area *first = (const void *)process->areas->data;
	const struct area *area = inspection_area(process, map->map.start);

	for (size_t back = 0; back <= MIN(AREAS_BEFORE_TEXT, (size_t)(area - first)); back++) {
		const struct area *before = area - back;

		if (before->path)
			break;
		if (!loaded_read(loaded, process->memory, before->start))
			continue;
		for_each_segment(segment, loaded) {
			uint64_t start = loaded->bias + segment->p_vaddr;

			if (segment_is_text(segment) && start < map->map.start + map->map.size &&
			    start + segment->p_filesz > map->map.start)
				return segment;
		}
	}
	return NULL;
}

/*
 * A packer's own file has no section headers. What it unpacked is named after that file, so that
 * the same file, unpacked, gives lines later.
 */
static const char *name_in_memory(uint32_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
	const char *program = recorded_name(link);
	g_autofree char *base = g_path_get_basename(program);
	g_autofree char *name = g_strconcat(IN_MEMORY_PREFIX, base, NULL);
	int fd = open(link, O_RDONLY | O_CLOEXEC);
	struct loaded headers;
	bool packed = fd >= 0 && loaded_read(&headers, fd, 0) && !headers.header.e_shnum;

	if (fd >= 0)
		close(fd);
	return packed ? program : g_intern_string(name);
}

/* Return: a hash of @name and of the text, or 0. */
static uint64_t hash_text(const struct loaded *loaded, const Elf64_Phdr *text, const char *name)
{
	g_autofree char *block = g_malloc(BLOCK_BYTES);
	uint64_t hash = XXH3_64bits(name, strlen(name));

	for (uint64_t into = 0; into < MIN(text->p_filesz, REBUILT_BYTES_MAX);
	     into += BLOCK_BYTES) {
		size_t size = MIN(text->p_filesz - into, BLOCK_BYTES);

		if (zibs_read_at(loaded->memory, block, size, loaded->bias + text->p_vaddr + into))
			return 0;
		hash = XXH3_64bits_withSeed(block, size, hash);
	}
	return hash;
}

static int take_rebuilt(struct originals *originals, const struct loaded *loaded,
			const Elf64_Phdr *text, const char *name, struct original *found)
{
	void *key = GSIZE_TO_POINTER(hash_text(loaded, text, name));
	int fd = GPOINTER_TO_INT(g_hash_table_lookup(originals->rebuilt, key)) - 1;

	if (fd < 0 && key && g_hash_table_size(originals->rebuilt) < REBUILT_COUNT_MAX &&
	    originals->rebuilt_bytes < REBUILT_BYTES_MAX) {
		fd = loaded_rebuild(loaded, REBUILT_BYTES_MAX - originals->rebuilt_bytes);
		if (fd < 0)
			return -ENOENT;
		originals->rebuilt_bytes += lseek(fd, 0, SEEK_END);
		g_hash_table_insert(originals->rebuilt, key, GINT_TO_POINTER(fd + 1));
	}
	return fd < 0 ? -ENOENT : take_file(found, fd, name);
}

/* A file has more to give than memory has: all the symbols, and debug info. */
static int identify_loaded(struct originals *originals, struct inspection *process,
			   const struct loaded *loaded, const Elf64_Phdr *text,
			   struct original *found)
{
	const GArray *binaries = inspection_binaries(process);
	uint64_t start = loaded->bias + text->p_vaddr;
	uint64_t end = MIN(start + text->p_filesz, found->map.map.start + found->map.map.size);
	uint64_t allowance = READ_BYTES_MAX;

	found->map.map.start = MAX(start, found->map.map.start);
	found->map.map.size = end - found->map.map.start;
	found->map.map.offset = text->p_offset + (found->map.map.start - start);
	for (size_t at = 0; at < binaries->len; at++) {
		int fd = g_array_index(binaries, struct held_binary, at).fd;
		uint64_t length = common_length(process->memory, start, fd, text->p_offset,
						MIN(text->p_filesz, allowance));

		if (length == text->p_filesz)
			return take_file(found, fd, NULL);
		allowance -= length;
	}
	if (!loaded_is_complete(loaded))
		return -EAGAIN;
	return take_rebuilt(originals, loaded, text, name_in_memory(process->pid), found);
}

static bool is_exhausted(const struct text_search *search)
{
	return search->matches == MATCHES_MAX || search->read_bytes >= READ_BYTES_MAX;
}

static void weigh_match(struct text_search *search, const struct held_binary *binary,
			uint64_t offset, uint64_t end)
{
	uint64_t length = common_length(search->memory, search->start, binary->fd, offset,
					MIN(MIN(search->size, end - offset), READ_BYTES_MAX));

	search->matches++;
	search->read_bytes += length;
	if (length < search->length)
		return;
	search->ambiguous = length == search->length;
	search->binary = binary;
	search->offset = offset;
	search->length = length;
}

/* A loader copies whole pages, so the search starts with the segment's first page. */
static void search_segment(struct text_search *search, const struct held_binary *binary,
			   const Elf64_Phdr *text)
{
	g_autofree char *block = g_malloc(BLOCK_BYTES);
	uint64_t end = text->p_offset + text->p_filesz;

	for (uint64_t offset = text->p_offset & -(uint64_t)PAGE_BYTES; offset < end;
	     offset += BLOCK_BYTES - (NEEDLE_BYTES - 1)) {
		size_t size = MIN(end - offset, BLOCK_BYTES);

		if (is_exhausted(search) || zibs_read_at(binary->fd, block, size, offset))
			return;
		search->read_bytes += size;
		for (char *at = block;
		     !is_exhausted(search) &&
		     (at = memmem(at, block + size - at, search->needle, NEEDLE_BYTES));
		     at++)
			weigh_match(search, binary, offset + (at - block), end);
	}
}

/* A compiler's first stub may come from a template, but then other code follows it. */
static bool is_convincing(const struct text_search *search)
{
	uint64_t rest = MIN(search->size - search->length, PAGE_BYTES);

	return search->length >= NEEDLE_BYTES && !search->ambiguous && !is_exhausted(search) &&
	       (search->length >= PAGE_BYTES ||
		leading_zeros(search->memory, search->start + search->length, rest) ==
			(ssize_t)rest);
}

static int identify_text(const struct originals *originals, struct inspection *process,
			 struct original *found)
{
	uint64_t size = found->map.map.size;
	ssize_t zeros = leading_zeros(process->memory, found->map.map.start, size);
	struct text_search search = { process->memory, found->map.map.start + zeros, size - zeros };
	const GArray *binaries;

	if (zeros == PAGE_BYTES)
		return -EAGAIN;
	if (zeros < 0 || !originals->may_search ||
	    zibs_read_at(process->memory, search.needle, NEEDLE_BYTES, search.start))
		return -ENOENT;
	binaries = inspection_binaries(process);
	for (size_t at = 0; at < binaries->len; at++) {
		const struct held_binary *binary = &g_array_index(binaries, struct held_binary, at);

		for_each_segment(segment, &binary->headers) {
			if (segment_is_text(segment) &&
			    segment->p_filesz <= MAX(SEARCH_RATIO * size, SEARCH_LEAST_BYTES))
				search_segment(&search, binary, segment);
		}
	}
	if (!is_convincing(&search))
		return -ENOENT;
	found->map.map.start = search.start;
	found->map.map.size = search.length;
	found->map.map.offset = search.offset;
	return take_file(found, search.binary->fd, NULL);
}

int original_find(struct originals *originals, struct inspection *process,
		  const struct zibs_sideband *map, struct original *found)
{
	const struct area *area = inspection_area(process, map->map.start);
	const Elf64_Phdr *text;
	struct loaded loaded;

	if (!area || area->path || !area->executable)
		return -ENOENT;
	found->map = *map;
	found->map.map.size = MIN(map->map.size, area->end - map->map.start);
	text = find_loaded(process, &found->map, &loaded);
	return text ? identify_loaded(originals, process, &loaded, text, found) :
		      identify_text(originals, process, found);
}
