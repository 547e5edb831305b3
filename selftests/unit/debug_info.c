// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug info is read only where it is needed, and once for all recordings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/sampler/build_id.h"
#include "support/recordings.h"
#include "symbols/binary/elf_maker.h"
#include "symbols/binary/inflater.h"
#include "symbols/binary/object.h"
#include "symbols/binary/sections.h"
#include "symbols/lines/lines.h"
#include "symbols/names/symbolizer.h"

#define SECTION_BYTES (5 * CHECKPOINT_BYTES + 123)
#define RANKS 40

/* Stretches that compress well, and others that zlib stores as they are. No byte is 0. */
static uint8_t *make_contents(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint8_t *bytes = g_malloc(SECTION_BYTES);

	for (size_t at = 0; at < SECTION_BYTES; at++)
		bytes[at] = g_rand_int_range(random, 1, at / 300000 % 3 ? 4 : 256);
	return bytes;
}

/* An ELF file whose .debug_info holds @contents, compressed, less the last @cut bytes of that. */
static void open_compressed(struct image *image, const uint8_t *contents, size_t cut)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_version = EV_CURRENT,
	};
	Elf64_Chdr compression = { .ch_type = ELFCOMPRESS_ZLIB, .ch_size = SECTION_BYTES };
	uLongf size = compressBound(SECTION_BYTES);
	g_autofree uint8_t *packed = g_malloc(size);
	struct elf_maker maker = {};

	assert_int_equal(compress2(packed, &size, contents, SECTION_BYTES, Z_BEST_SPEED), Z_OK);
	zibs_put(&maker.file, &header, sizeof(header));
	zibs_put(&maker.file, &compression, sizeof(compression));
	zibs_put(&maker.file, packed, size - cut);
	elf_maker_add(&maker, ".debug_info",
		      (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
				    .sh_flags = SHF_COMPRESSED,
				    .sh_offset = sizeof(header),
				    .sh_size = maker.file.size - sizeof(header) });
	*image = (struct image){ .fd = elf_maker_finish(&maker, header) };
	elf_maker_release(&maker);
	elf_version(EV_CURRENT);
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	assert_int_equal(fstat(image->fd, &image->status), 0);
}

static void a_compressed_section_is_read_in_any_order(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autofree uint8_t *contents = make_contents();
	struct section *section;
	struct image image;

	open_compressed(&image, contents, 0);
	section = sections_find(&image, "info");
	assert_int_equal(section_load(section, SECTION_BYTES - 10, 100).left, 10);
	assert_int_equal(section->bytes[SECTION_BYTES / 2], 0);
	for (int turn = 0; turn < 100; turn++) {
		uint32_t offset = g_rand_int_range(random, 0, SECTION_BYTES);
		struct zibs_bytes part = section_load(section, offset, 20000);

		assert_int_equal(part.left, MIN(20000, SECTION_BYTES - offset));
		assert_memory_equal(part.at, contents + offset, part.left);
	}
	assert_int_equal(section_read_all(section).left, SECTION_BYTES);
	assert_memory_equal(section->bytes, contents, SECTION_BYTES);
	image_close(&image);
}

static void a_cut_section_gives_nothing_once_that_shows(void **state)
{
	g_autofree uint8_t *contents = make_contents();
	struct section *section;
	struct image image;

	open_compressed(&image, contents, 1000);
	section = sections_find(&image, "info");
	assert_int_equal(section_load(section, 0, 100).left, 100);
	assert_false(sections_are_damaged(&image));
	assert_int_equal(section_read_all(section).left, 0);
	assert_true(sections_are_damaged(&image));
	assert_int_equal(section->bytes[SECTION_BYTES / 2], 0);
	image_close(&image);
}

struct rank {
	GBytes *recording;
	struct zibs_reader *reader;
	struct symbolizer *symbolizer;
	GThread *thread;
	struct object *object;
	const struct symtab *functions;
};

static void open_rank(struct rank *rank, const char *path, uint64_t inode)
{
	struct zibs_sideband map = {
		.kind = ZIBS_SIDEBAND_MAP,
		.pid = DRAFT_PID,
		.map = { DRAFT_TEXT, 0x10000, 0, true, { .name = path, .inode = inode } }
	};
	int fd = open(path, O_RDONLY);
	struct draft draft;

	zibs_build_id_from_file(&map.map.binary, fd);
	close(fd);
	draft_begin(&draft);
	draft_sideband(&draft, &map);
	rank->recording = draft_end(&draft);
	rank->reader = must_open(rank->recording);
	assert_int_equal(symbolizer_create(rank->reader, NULL, &rank->symbolizer, NULL), 0);
}

static void close_rank(struct rank *rank)
{
	symbolizer_destroy(rank->symbolizer);
	zibs_reader_close(rank->reader);
	g_bytes_unref(rank->recording);
}

static void *load_binary(void *arg)
{
	struct rank *rank = arg;

	rank->object = symbolizer_object(rank->symbolizer, 0, NULL);
	rank->functions = symbolizer_table(rank->symbolizer, 0);
	return NULL;
}

static uint64_t start_of(const struct symtab *table, const char *name)
{
	const struct function *function = symtab_at(table, 0);

	while (strcmp(function->linkage_name, name) != 0)
		function = symtab_next(table, function);
	return function->start;
}

/* Each has another inode, as on the machines of a cluster. The last finds it by another path. */
static void forty_recordings_share_one_load(void **state)
{
	g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
	struct rank ranks[RANKS], *last = &ranks[RANKS - 1];
	struct zibs_location location = {};
	struct source_line line;

	for (int at = 0; at < RANKS; at++) {
		open_rank(&ranks[at], &ranks[at] == last ? "/proc/self/exe" : path, 100 + at);
		ranks[at].thread = g_thread_new(NULL, load_binary, &ranks[at]);
	}
	for (int at = 0; at < RANKS; at++)
		g_thread_join(ranks[at].thread);
	assert_non_null(last->object);
	for (struct rank *rank = ranks; rank < last; rank++) {
		assert_ptr_equal(rank->object, last->object);
		assert_ptr_equal(rank->functions, ranks->functions);
		close_rank(rank);
	}
	/* It outlives the recording that opened it. */
	location.offset = start_of(last->functions, "main");
	assert_true(symbolizer_line(last->symbolizer, &location, &line));
	assert_true(g_str_has_suffix(line.path, __FILE__));
	close_rank(last);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_compressed_section_is_read_in_any_order),
		cmocka_unit_test(a_cut_section_gives_nothing_once_that_shows),
		cmocka_unit_test(forty_recordings_share_one_load),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
