// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "symbols/binary/dwp.h"
#include "symbols/binary/elf_maker.h"
#include "symbols/binary/sections.h"

#define COLUMNS_MAX 8
#define STRING_OFFSETS 6 /* the column's id */
#define OFFSETS_HEADER_BYTES 8

/* Where one unit's part of each section lies. */
struct row {
	bool standard; /* DWARF 5's index, and not GNU's earlier one */
	uint32_t count;
	uint32_t ids[COLUMNS_MAX], offsets[COLUMNS_MAX], sizes[COLUMNS_MAX];
};

static const char *section_name(const struct row *row, uint32_t id)
{
	static const char *const names[][2] = {
		[1] = { ".debug_info.dwo", ".debug_info.dwo" },
		[3] = { ".debug_abbrev.dwo", ".debug_abbrev.dwo" },
		[4] = { ".debug_line.dwo", ".debug_line.dwo" },
		[5] = { ".debug_loc.dwo", ".debug_loclists.dwo" },
		[STRING_OFFSETS] = { ".debug_str_offsets.dwo", ".debug_str_offsets.dwo" },
		[8] = { NULL, ".debug_rnglists.dwo" },
	};

	return id < ARRAY_SIZE(names) ? names[id][row->standard] : NULL;
}

static bool take_row(struct zibs_bytes table, uint64_t number, uint32_t count, uint32_t *cells)
{
	zibs_take(&table, number * count * sizeof(*cells));
	zibs_take_copy(&table, cells, count * sizeof(*cells));
	return !table.bad;
}

/* The index is a hash table of ids, then a table of offsets with a heading, then one of sizes. */
static bool find_row(struct zibs_bytes index, uint64_t id, struct row *row)
{
	uint64_t units, slots, number = 0;
	struct zibs_bytes ids, numbers;

	row->standard = zibs_take_le(&index, 4) == 5;
	row->count = zibs_take_le(&index, 4);
	units = zibs_take_le(&index, 4);
	slots = zibs_take_le(&index, 4);
	ids = zibs_take_slice(&index, 8 * slots);
	numbers = zibs_take_slice(&index, 4 * slots);
	while (ids.left && !number) {
		bool found = zibs_take_le(&ids, 8) == id;

		number = zibs_take_le(&numbers, 4) * found;
	}
	return number && number <= units && row->count <= COLUMNS_MAX &&
	       take_row(index, 0, row->count, row->ids) &&
	       take_row(index, number, row->count, row->offsets) &&
	       take_row(index, units + number, row->count, row->sizes);
}

/* Makes a section of what the file has from @start on. */
static void end_section(struct elf_maker *dwo, const char *name, size_t start)
{
	elf_maker_add(dwo, name,
		      (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
				    .sh_offset = start,
				    .sh_size = dwo->file.size - start });
}

static void add_section(struct elf_maker *dwo, const char *name, const void *bytes, size_t size)
{
	zibs_put(&dwo->file, bytes, size);
	end_section(dwo, name, dwo->file.size - size);
}

/* All units share the package's strings, which may be many; the unit takes only its own. */
static bool add_strings(struct elf_maker *dwo, struct image *package, struct zibs_bytes offsets,
			bool has_header)
{
	struct zibs_bytes header = zibs_take_slice(&offsets, has_header * OFFSETS_HEADER_BYTES);
	struct section *all = sections_find(package, "str.dwo");
	struct zibs_buffer own = {};
	size_t start = dwo->file.size;
	bool good = all;

	zibs_put(&dwo->file, header.at, header.left);
	while (good && offsets.left) {
		const char *text =
			section_load_string(all, zibs_take_le(&offsets, sizeof(uint32_t)));

		/* Strings may share their ends, but not so often. */
		good = text && own.size <= 4 * all->size;
		zibs_put_le(&dwo->file, own.size, sizeof(uint32_t));
		if (good)
			zibs_put(&own, text, strlen(text));
		zibs_put_le(&own, '\0', 1);
	}
	end_section(dwo, ".debug_str_offsets.dwo", start);
	add_section(dwo, ".debug_str.dwo", own.data, own.size);
	good &= !own.failed;
	zibs_buffer_release(&own);
	return good;
}

static bool add_parts(struct elf_maker *dwo, struct image *package, const struct row *row)
{
	for (size_t at = 0; at < row->count; at++) {
		const char *name = section_name(row, row->ids[at]);
		struct zibs_bytes part;

		if (!name || !row->sizes[at])
			continue;
		part = section_load(sections_find(package, name + strlen(".debug_")),
				    row->offsets[at], row->sizes[at]);
		if (part.left != row->sizes[at])
			return false;
		if (row->ids[at] != STRING_OFFSETS)
			add_section(dwo, name, part.at, part.left);
		else if (!add_strings(dwo, package, part, row->standard))
			return false;
	}
	return true;
}

int dwp_extract(struct image *package, uint64_t id)
{
	const Elf64_Ehdr *header = elf64_getehdr(package->elf);
	struct elf_maker dwo = {};
	struct row row = {};
	Elf64_Ehdr own;
	int fd;

	if (!header || !find_row(section_read_all(sections_find(package, "cu_index")), id, &row))
		return -ENOENT;
	own = *header;
	own.e_phoff = own.e_phnum = 0;
	zibs_put(&dwo.file, &own, sizeof(own));
	fd = add_parts(&dwo, package, &row) ? elf_maker_finish(&dwo, own) : -EBADMSG;
	elf_maker_release(&dwo);
	return fd;
}
