// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Version 2 of gcc's AutoFDO profile: a table of names, the functions, and no modules. Numbers are
 * 32 or 64 bits, in this machine's order. gcc skips the length of each section, so it is left 0.
 */
#include <math.h>

#include "base/diag.h"
#include "query/counts/line_counts.h"
#include "views/export/export.h"

#define MAGIC 0x67636461
#define FORMAT_VERSION 2
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define HISTOGRAM_INDIRECT_CALL 3
/* An older gcc drops a line's discriminator as it reads, and the line's last count wins. */
#define FIRST_GCC_WITH_DISCRIMINATORS 13

struct gcc_writer {
	GString *names;
	GString *functions;
	GHashTable *indexes; /* by name */
};

static void put_word(GString *to, uint32_t word)
{
	g_string_append_len(to, (const char *)&word, sizeof(word));
}

static void put_counter(GString *to, double count)
{
	int64_t counter = llround(count);

	g_string_append_len(to, (const char *)&counter, sizeof(counter));
}

static void put_section(GString *to, uint32_t tag, uint32_t item_count, const GString *items)
{
	put_word(to, tag);
	put_word(to, 0);
	put_word(to, item_count);
	if (items)
		g_string_append_len(to, items->str, (gssize)items->len);
}

static uint32_t name_index(struct gcc_writer *writer, const char *name)
{
	void *index;

	if (!g_hash_table_lookup_extended(writer->indexes, name, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(writer->indexes));
		g_hash_table_insert(writer->indexes, (void *)name, index);
		put_word(writer->names, strlen(name) + 1);
		g_string_append_len(writer->names, name, (gssize)strlen(name) + 1);
	}
	return GPOINTER_TO_UINT(index);
}

static void put_position(GString *to, const struct position *at)
{
	put_word(to, (uint32_t)at->line_offset << 16 | at->discriminator);
}

/* gcc takes any callee of a line for a target of that line's indirect call. */
static void put_line(struct gcc_writer *writer, const struct line_count *line)
{
	uint32_t targets = 0;

	for_each_counted(const struct callee_count, callee, line->callees)
		targets += callee->indirect;
	put_position(writer->functions, &line->at);
	put_word(writer->functions, targets);
	put_counter(writer->functions, line->count);
	for_each_counted(const struct callee_count, callee, line->callees) {
		if (!callee->indirect)
			continue;
		put_word(writer->functions, HISTOGRAM_INDIRECT_CALL);
		put_counter(writer->functions, name_index(writer, callee->at.name));
		put_counter(writer->functions, callee->count);
	}
}

static uint32_t item_count(GTree *tree)
{
	return tree ? g_tree_nnodes(tree) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SOURCE_FRAMES_MAX */
static void put_function(struct gcc_writer *writer, const struct function_count *function)
{
	put_word(writer->functions, name_index(writer, function->at.name));
	put_word(writer->functions, item_count(function->lines));
	put_word(writer->functions, item_count(function->inlined));
	for_each_counted(const struct line_count, line, function->lines)
		put_line(writer, line);
	for_each_counted(const struct function_count, inlined, function->inlined) {
		put_position(writer->functions, &inlined->at);
		put_function(writer, inlined);
	}
}

static void put_profile(FILE *to, const struct line_counts *lines)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new(NULL), functions = g_string_new(NULL);
	g_autoptr(GString) file = g_string_new(NULL);
	struct gcc_writer writer = { names, functions, indexes };

	name_index(&writer, ""); /* gcc asserts that no function has the index 0 */
	for_each_counted(const struct function_count, function, lines->functions) {
		put_counter(functions, function->entry_count);
		put_function(&writer, function);
	}
	put_word(file, MAGIC);
	put_word(file, FORMAT_VERSION);
	put_word(file, 0);
	put_section(file, TAG_NAMES, g_hash_table_size(indexes), names);
	put_section(file, TAG_FUNCTIONS, item_count(lines->functions), functions);
	put_section(file, TAG_MODULES, 0, NULL);
	fwrite(file->str, 1, file->len, to);
}

static struct discriminator keep_discriminator(uint32_t packed)
{
	return (struct discriminator){ packed, 1 };
}

static struct discriminator drop_discriminator(uint32_t packed G_GNUC_UNUSED)
{
	return (struct discriminator){ 0, 1 };
}

static int write_gcc(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	unsigned int version = line_counts_gcc_version(job->counts);
	struct line_counts lines;
	int status = line_counts_build(
		&lines, job->counts,
		version >= FIRST_GCC_WITH_DISCRIMINATORS ? keep_discriminator : drop_discriminator,
		"-g1", err);

	if (!status && !version)
		warning("gcc did not build %s, so it will match little of this; clang reads -f llvm",
			job->counts->build->binary->name);
	if (!status)
		put_profile(to, &lines);
	line_counts_release(&lines);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "gcc", .alias = "afdo", .default_output = "fbdata.afdo",
		     .help = "for gcc -fauto-profile", .flags = EXPORT_BINARY | EXPORT_COUNTS,
		     .write = write_gcc);
