// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "lib/bytes.h"
#include "symbols/binary/go.h"
#include "symbols/binary/image.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MODULE_TEXT_WORD 22
#define TEXT_BYTES_MAX 65536
#define FLAG_OUTERMOST 1
#define FLAG_SWITCHES_STACKS 2

/* The functions' part starts with these, sorted. One more says where the last function ends. */
struct index_entry {
	uint32_t start;
	uint32_t description;
};

struct description {
	uint32_t start, name, unused[2];
	uint32_t frame_program, file_program, line_program;
	uint32_t extra_count, unit;
	uint8_t tail[8]; /* the first line (from 1.20 on), a kind, then the flags */
};

static struct zibs_bytes bytes_from(const struct go_table *table, uint64_t at)
{
	struct zibs_bytes bytes = zibs_bytes_of(table->bytes, table->size);

	zibs_take(&bytes, at);
	return bytes;
}

static bool copy_out(const struct go_table *table, uint64_t at, void *to, size_t size)
{
	struct zibs_bytes bytes = bytes_from(table, at);

	zibs_take_copy(&bytes, to, size);
	return !bytes.bad;
}

static const char *text_at(const struct go_table *table, uint64_t at)
{
	struct zibs_bytes rest = bytes_from(table, at);
	const uint8_t *end = rest.at ? memchr(rest.at, 0, MIN(rest.left, TEXT_BYTES_MAX)) : NULL;

	return end && end != rest.at ? (const char *)rest.at : NULL;
}

/* From 1.26 on only the runtime's module has it. With cgo it is not where .text starts. */
static uint64_t text_of_module(Elf *elf, uint64_t table_address)
{
	GElf_Shdr section;
	const Elf_Data *data = section_bytes(section_named(elf, ".go.module", &section));
	uint64_t words[MODULE_TEXT_WORD + 1];

	if (!data || data->d_size < sizeof(words))
		return 0;
	memcpy(words, data->d_buf, sizeof(words));
	return words[0] == table_address ? words[MODULE_TEXT_WORD] : 0;
}

static bool is_sound(const struct go_header *header, size_t size)
{
	return (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
	       header->pointer_bytes == sizeof(uint64_t) && header->instruction_bytes &&
	       header->functions < size &&
	       header->function_count < (size - header->functions) / sizeof(struct index_entry);
}

const void *go_table_find(const void *bytes, size_t size)
{
	/* Both magic numbers end so. Then come the padding and x86-64's two sizes. */
	static const uint8_t tail[] = { 0xff, 0xff, 0xff, 0, 0, 1, sizeof(uint64_t) };
	const uint8_t *at = bytes, *end = at + size;
	struct go_header header;

	for (; end - at > (ptrdiff_t)sizeof(header); at++) {
		const uint8_t *found = memmem(at + 1, end - at - 1, tail, sizeof(tail));

		if (!found || end - found < (ptrdiff_t)sizeof(header))
			return NULL;
		at = found - 1;
		memcpy(&header, at, sizeof(header));
		if (is_sound(&header, end - at))
			return at;
	}
	return NULL;
}

struct go_table go_table_read(Elf *elf)
{
	GElf_Shdr section;
	const Elf_Data *data =
		section_bytes(section_named(elf, ".gopclntab", &section) ?:
				      section_named(elf, ".data.rel.ro.gopclntab", &section));
	struct go_table table;

	if (!data)
		return (struct go_table){};
	table = (struct go_table){ .bytes = data->d_buf, .size = data->d_size };
	if (!copy_out(&table, 0, &table.header, sizeof(table.header)) ||
	    !is_sound(&table.header, table.size))
		return (struct go_table){};
	if (!table.header.text)
		table.header.text = text_of_module(elf, section.sh_addr);
	return table.header.text ? table : (struct go_table){};
}

static struct index_entry entry_at(const struct go_table *table, size_t index)
{
	struct index_entry entry;

	copy_out(table, table->header.functions + index * sizeof(entry), &entry, sizeof(entry));
	return entry;
}

static bool describe(const struct go_table *table, size_t index, struct description *description)
{
	struct index_entry entry = entry_at(table, index);

	return copy_out(table, table->header.functions + entry.description, description,
			sizeof(*description)) &&
	       description->start == entry.start && entry.start < entry_at(table, index + 1).start;
}

struct go_function go_function_at(const struct go_table *table, size_t index)
{
	struct description description;

	if (!describe(table, index, &description))
		return (struct go_function){};
	return (struct go_function){ text_at(table, table->header.names + description.name),
				     table->header.text + description.start,
				     entry_at(table, index + 1).start - description.start };
}

static bool describe_address(const struct go_table *table, uint64_t address,
			     struct description *description)
{
	uint64_t offset = address - table->header.text;
	size_t low = 0, high = table->header.function_count;

	if (offset >= entry_at(table, high).start)
		return false;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entry_at(table, middle).start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && describe(table, low - 1, description);
}

/*
 * A program is pairs of a change to the value, with its sign in the lowest bit, and the number of
 * instruction units for which the value then holds. Return: the value at @address; negative if
 * none.
 */
static int32_t run_program(const struct go_table *table, const struct description *description,
			   uint32_t program, uint64_t address)
{
	uint64_t start = table->header.text + description->start, end = start;
	struct zibs_bytes bytes = bytes_from(table, table->header.programs + program);
	uint32_t value = UINT32_MAX;

	while (program) {
		uint32_t change = zibs_take_varint(&bytes);
		uint64_t length = zibs_take_varint(&bytes);

		if (bytes.bad || (!change && end != start))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += length * table->header.instruction_bytes;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

const char *go_line_at(const struct go_table *table, uint64_t address, uint32_t *number)
{
	struct description description;
	int32_t file, line;
	uint32_t name;

	if (!describe_address(table, address, &description))
		return NULL;
	file = run_program(table, &description, description.file_program, address);
	line = run_program(table, &description, description.line_program, address);
	if (file < 0 || line < 0 ||
	    !copy_out(table,
		      table->header.units + ((uint64_t)description.unit + file) * sizeof(name),
		      &name, sizeof(name)))
		return NULL;
	*number = line;
	return text_at(table, table->header.files + name);
}

bool go_frame_at(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	struct description description;
	int32_t bytes;
	uint8_t flags;

	if (!describe_address(table, address, &description))
		return false;
	bytes = run_program(table, &description, description.frame_program, address);
	flags = description.tail[table->header.magic == MAGIC_1_18 ? 1 : 5];
	*frame = (struct go_frame){ bytes, flags & FLAG_OUTERMOST, flags & FLAG_SWITCHES_STACKS };
	return bytes >= 0;
}
