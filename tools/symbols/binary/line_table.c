// SPDX-License-Identifier: GPL-2.0-or-later
/* See section 6.2 of DWARF 5. */
#include <dwarf.h>

#include "symbols/binary/line_table.h"

#define LENGTH_BYTES_MAX 12

struct line_table {
	struct dwarf_file *file;
	uint64_t offset;
	uint8_t offset_size;
	uint16_t version;
	uint8_t instruction_bytes;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 on */
	struct zibs_bytes names;       /* the header's lists of directories and files */
	GArray *files;		       /* of struct line_file; NULL until one is asked for */
};

/* A run of code without gaps, which is the unit in which a table can be decoded. */
struct sequence {
	uint64_t start, end;
	struct line_table *table;
	struct zibs_bytes program;
	GArray *rows; /* NULL until it is asked about */
};

struct line_index {
	struct dwarf_file *file;
	struct section *section;
	uint64_t read_bytes;
	GPtrArray *tables;
	GTree *sequences; /* by start */
};

static void free_table(void *table)
{
	g_clear_pointer(&((struct line_table *)table)->files, g_array_unref);
	g_free(table);
}

static void free_sequence(void *sequence)
{
	g_clear_pointer(&((struct sequence *)sequence)->rows, g_array_unref);
	g_free(sequence);
}

/* Sequences and rows both begin with an address. */
static int compare_addresses(const void *left, const void *right)
{
	return ZIBS_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_sequences(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	return compare_addresses(left, right);
}

struct line_index *line_index_create(struct dwarf_file *file)
{
	struct line_index *index = g_new(struct line_index, 1);

	*index = (struct line_index){
		.file = file,
		.section = sections_find(file->image, "line"),
		.tables = g_ptr_array_new_with_free_func(free_table),
		.sequences = g_tree_new_full(compare_sequences, NULL, free_sequence, NULL),
	};
	return index;
}

void line_index_destroy(struct line_index *index)
{
	if (!index)
		return;
	g_tree_unref(index->sequences);
	g_ptr_array_unref(index->tables);
	g_free(index);
}

static inline uint8_t take_byte(struct zibs_bytes *bytes)
{
	const uint8_t *byte = zibs_take(bytes, 1);

	return byte ? *byte : 0;
}

static inline uint64_t take_leb128(struct zibs_bytes *bytes, bool is_signed)
{
	unsigned int shift = 0;
	uint64_t value = 0;
	uint8_t byte;

	do {
		byte = take_byte(bytes);
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* Return: whether it ends the sequence. */
static bool run_extended_opcode(struct zibs_bytes operation, struct line_row *row)
{
	uint8_t opcode = take_byte(&operation);

	if (opcode == DW_LNE_set_address)
		row->address = zibs_take_le(&operation, MIN(operation.left, sizeof(row->address)));
	else if (opcode == DW_LNE_set_discriminator)
		row->discriminator = take_leb128(&operation, false);
	return opcode == DW_LNE_end_sequence;
}

/* Return: whether it makes a row. */
static inline bool run_opcode(const struct line_table *table, uint8_t opcode,
			      struct zibs_bytes *program, struct line_row *row)
{
	if (opcode >= table->opcode_base) {
		uint8_t step = opcode - table->opcode_base;

		row->address += (uint64_t)table->instruction_bytes * (step / table->line_range);
		row->number += table->line_base + step % table->line_range;
		return true;
	}
	switch (opcode) {
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		row->address += table->instruction_bytes * take_leb128(program, false);
		break;
	case DW_LNS_advance_line:
		row->number += take_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = take_leb128(program, false);
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)table->instruction_bytes *
				((UINT8_MAX - table->opcode_base) / table->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += zibs_take_le(program, 2);
		break;
	default:
		for (int left = table->operand_counts[opcode - 1]; left; left--)
			take_leb128(program, false);
	}
	return false;
}

/* Of several rows for one address, the last holds. */
static void add_row(GArray *rows, struct line_row row)
{
	if (rows->len && g_array_index(rows, struct line_row, rows->len - 1).address == row.address)
		g_array_index(rows, struct line_row, rows->len - 1) = row;
	else
		g_array_append_val(rows, row);
}

/* Finds where @sequence starts and ends, and fills its rows if it has any. Return: what follows. */
static struct zibs_bytes run_sequence(struct sequence *sequence)
{
	const struct line_table table = *sequence->table;
	struct zibs_bytes program = sequence->program;
	struct line_row row = { .file = 1, .number = 1 };
	uint64_t start = UINT64_MAX;

	while (program.left) {
		uint8_t opcode = take_byte(&program);

		if (!opcode) {
			uint64_t size = take_leb128(&program, false);

			if (!run_extended_opcode(zibs_take_slice(&program, size), &row))
				continue;
			sequence->start = start;
			sequence->end = row.address;
			break;
		}
		if (!run_opcode(&table, opcode, &program, &row))
			continue;
		start = MIN(start, row.address);
		if (sequence->rows)
			add_row(sequence->rows, row);
		row.discriminator = 0;
	}
	return program;
}

/* Takes the header off @bytes, which leaves the program. Return: whether it makes sense. */
static bool read_header(struct line_table *table, struct zibs_bytes *bytes)
{
	struct zibs_bytes header;

	table->version = zibs_take_le(bytes, 2);
	if (table->version >= 5)
		zibs_take(bytes, 2); /* the sizes of addresses and segments */
	header = zibs_take_slice(bytes, zibs_take_le(bytes, table->offset_size));
	table->instruction_bytes = take_byte(&header);
	zibs_take(&header, table->version >= 4 ? 2 : 1); /* about VLIW, and statements */
	table->line_base = (int8_t)take_byte(&header);
	table->line_range = take_byte(&header);
	table->opcode_base = take_byte(&header);
	table->operand_counts = zibs_take(&header, table->opcode_base - 1ULL);
	table->names = header;
	return !header.bad && table->version >= 2 && table->version <= 5 && table->line_range;
}

/* The linker keeps the first copy of an inline function, and may point the others' lines at it. */
static void add_sequence(struct line_index *index, const struct sequence *sequence)
{
	if (sequence->start >= index->file->first_code_address && sequence->start < sequence->end &&
	    !g_tree_lookup_node(index->sequences, sequence))
		g_tree_insert(index->sequences, g_memdup2(sequence, sizeof(*sequence)), NULL);
}

/* Return: false at the section's end. */
static bool read_next_table(struct line_index *index)
{
	struct zibs_bytes bytes = section_load(index->section, index->read_bytes, LENGTH_BYTES_MAX);
	struct line_table header = { index->file, index->read_bytes, .offset_size = 4 };
	uint64_t size = zibs_take_le(&bytes, 4), start = index->read_bytes + 4;
	struct line_table *table;

	if (size == DWARF64_MARK) {
		header.offset_size = 8;
		size = zibs_take_le(&bytes, 8);
		start += 8;
	}
	if (bytes.bad || size > index->section->size - start)
		return false;
	index->read_bytes = start + size;
	bytes = section_load(index->section, start, size);
	if (!read_header(&header, &bytes))
		return true;
	table = g_memdup2(&header, sizeof(header));
	g_ptr_array_add(index->tables, table);
	while (bytes.left) {
		struct sequence sequence = { .table = table, .program = bytes };

		bytes = run_sequence(&sequence);
		add_sequence(index, &sequence);
	}
	return true;
}

static struct sequence *sequence_at(const struct line_index *index, uint64_t address)
{
	GTreeNode *after = g_tree_upper_bound(index->sequences, &address);
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(index->sequences);
	struct sequence *sequence = node ? g_tree_node_key(node) : NULL;

	return sequence && address < sequence->end ? sequence : NULL;
}

struct line_table *line_index_find(struct line_index *index, uint64_t address, struct line_row *row)
{
	struct sequence *sequence;
	size_t count;

	while (!(sequence = sequence_at(index, address))) {
		if (!read_next_table(index))
			return NULL;
	}
	if (!sequence->rows) {
		sequence->rows = g_array_new(FALSE, FALSE, sizeof(*row));
		run_sequence(sequence);
	}
	count = zibs_count_up_to(&address, sequence->rows->data, sequence->rows->len, sizeof(*row),
				 compare_addresses);
	*row = count ? g_array_index(sequence->rows, struct line_row, count - 1) :
		       (struct line_row){};
	return sequence->table;
}

uint64_t line_table_offset(const struct line_table *table)
{
	return table->offset;
}

/* A directory or a file, as the header lists it. */
struct name {
	const char *text;
	uint64_t directory;
};

static const char *take_string(struct zibs_bytes *bytes)
{
	return bytes->left ? zibs_take(bytes, strnlen((const char *)bytes->at, bytes->left) + 1) :
			     zibs_take(bytes, 1);
}

/* Return: a number, or else 0. */
static uint64_t take_value(const struct line_table *table, struct zibs_bytes *bytes, uint64_t form,
			   const char **text)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8
	};

	switch (form) {
	case DW_FORM_string:
		*text = take_string(bytes);
		return 0;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		*text = section_load_string(form == DW_FORM_strp ? table->file->strings :
								   table->file->line_strings,
					    zibs_take_le(bytes, table->offset_size));
		return 0;
	case DW_FORM_udata:
		return take_leb128(bytes, false);
	case DW_FORM_data16:
	case DW_FORM_block:
		zibs_take(bytes, form == DW_FORM_data16 ? 16 : take_leb128(bytes, false));
		return 0;
	}
	if (form < ARRAY_SIZE(sizes) && sizes[form])
		return zibs_take_le(bytes, sizes[form]);
	zibs_take(bytes, UINT64_MAX);
	return 0;
}

/* From DWARF 5 on, a list starts with the kind and form of each of an entry's fields. */
static GArray *take_described_list(const struct line_table *table, struct zibs_bytes *bytes)
{
	GArray *names = g_array_new(FALSE, FALSE, sizeof(struct name));
	uint64_t kinds[UINT8_MAX], forms[UINT8_MAX];
	size_t fields = take_byte(bytes);

	for (size_t at = 0; at < fields; at++) {
		kinds[at] = take_leb128(bytes, false);
		forms[at] = take_leb128(bytes, false);
	}
	for (uint64_t left = take_leb128(bytes, false); left && fields && !bytes->bad; left--) {
		struct name name = {};

		for (size_t at = 0; at < fields; at++) {
			const char *text = NULL;
			uint64_t number = take_value(table, bytes, forms[at], &text);

			if (kinds[at] == DW_LNCT_path)
				name.text = text;
			else if (kinds[at] == DW_LNCT_directory_index)
				name.directory = number;
		}
		if (!bytes->bad)
			g_array_append_val(names, name);
	}
	return names;
}

/* Before that, a list counts from 1 and ends with an empty name. */
static GArray *take_plain_list(struct zibs_bytes *bytes, bool of_files)
{
	GArray *names = g_array_new(FALSE, FALSE, sizeof(struct name));
	struct name name = {};

	do {
		g_array_append_val(names, name);
		name.text = take_string(bytes) ?: "";
		if (of_files && *name.text) {
			name.directory = take_leb128(bytes, false);
			take_leb128(bytes, false); /* its time */
			take_leb128(bytes, false); /* its size */
		}
	} while (!bytes->bad && *name.text);
	return names;
}

static GArray *take_list(const struct line_table *table, struct zibs_bytes *bytes, bool of_files)
{
	return table->version >= 5 ? take_described_list(table, bytes) :
				     take_plain_list(bytes, of_files);
}

static GArray *read_files(const struct line_table *table)
{
	struct zibs_bytes bytes = table->names;
	g_autoptr(GArray) directories = take_list(table, &bytes, false);
	g_autoptr(GArray) names = take_list(table, &bytes, true);
	GArray *files = g_array_new(FALSE, FALSE, sizeof(struct line_file));

	for (size_t at = 0; at < names->len; at++) {
		const struct name *name = &g_array_index(names, struct name, at);
		struct line_file file = {};

		if (name->directory < directories->len)
			file = (struct line_file){
				g_array_index(directories, struct name, 0).text,
				g_array_index(directories, struct name, name->directory).text,
				name->text,
			};
		g_array_append_val(files, file);
	}
	return files;
}

struct line_file *line_table_file(struct line_table *table, uint64_t number)
{
	struct line_file *file;

	if (!table->files)
		table->files = read_files(table);
	if (number >= table->files->len)
		return NULL;
	file = &g_array_index(table->files, struct line_file, number);
	return file->name ? file : NULL;
}
