// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "lib/util.h"
#include "output/writer.h"
#include "symbols/lines/lines.h"
#include "views/export/firefox_tables.h"
#include "views/info/document.h"

#define NS_DECIMALS 6 /* of a time in milliseconds */
#define RESOURCE_LIBRARY 1
#define NO_INDEX UINT32_MAX

static void put_number(GString *json, double value)
{
	if (value < 0 && value == trunc(value))
		g_string_append_c(json, '-');
	cell_append(json,
		    value == trunc(value) ? cell_number((uint64_t)fmin(fabs(value), 0x1p63)) :
					    cell_decimals(value, NS_DECIMALS),
		    SPELLING_JSON);
}

size_t firefox_add_row(struct firefox_table *table, const double *values)
{
	for (size_t i = 0; table->names[i]; i++) {
		if (table->length)
			g_string_append_c(table->columns[i], ',');
		else
			table->columns[i] = g_string_new(NULL);
		put_number(table->columns[i], values[i]);
	}
	return table->length++;
}

void firefox_put_table(GString *json, struct firefox_table *table)
{
	for (size_t i = 0; table->names[i]; i++) {
		g_autoptr(GString) column = g_steal_pointer(&table->columns[i]);

		g_string_append_printf(json, "\"%s\":[", table->names[i]);
		g_string_append(json, column ? column->str : "");
		g_string_append(json, "],");
	}
	g_string_append_printf(json, "\"length\":%zu", table->length);
}

void firefox_put_text(GString *json, const char *text)
{
	g_autofree char *safe = text ? terminal_safe(text) : NULL;

	json_writer.append(json, cell_text(safe));
}

void firefox_texts_init(struct firefox_texts *texts)
{
	texts->indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	texts->json = g_string_new(NULL);
}

void firefox_texts_release(struct firefox_texts *texts)
{
	g_hash_table_unref(texts->indexes);
	g_string_free(texts->json, TRUE);
}

size_t firefox_text_index(struct firefox_texts *texts, const char *text)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(texts->indexes, text));

	if (!number) {
		number = g_hash_table_size(texts->indexes) + 1;
		g_hash_table_insert(texts->indexes, g_strdup(text), GSIZE_TO_POINTER(number));
		firefox_put_text(g_string_append(texts->json, number > 1 ? "," : ""), text);
	}
	return number - 1;
}

/* A table in which equal rows are one. */
struct distinct {
	struct firefox_table table;
	struct map rows; /* its keys are their values */
};

struct shared {
	const struct selection *selection;
	struct firefox_texts *texts;
	struct map binaries; /* its keys are the summary's indexes; each is a lib and a resource */
	struct map files;    /* the names of a function -> the first of its lines that was met */
	struct distinct sources, symbols, functions, frames, stacks;
};

static double row_index(struct distinct *of, const double *values)
{
	size_t columns = g_strv_length((char **)of->table.names), index;
	uint64_t key[FIREFOX_COLUMNS_MAX];

	if (!of->rows.key_words)
		map_init(&of->rows, columns, 0);
	memcpy(key, values, columns * sizeof(*key));
	index = map_get_index(&of->rows, key, columns);
	if (index == of->table.length)
		firefox_add_row(&of->table, values);
	return (double)index;
}

#define ROW(table, ...) row_index(table, (double[FIREFOX_COLUMNS_MAX]){ __VA_ARGS__ })

static double text_index(struct shared *shared, const char *text)
{
	return (double)firefox_text_index(shared->texts, text);
}

static double function_index(struct shared *shared, const char *name, double lib, const char *path)
{
	double source = path ? ROW(&shared->sources, text_index(shared, path), FIREFOX_NULL, 1, 1,
				   FIREFOX_NULL) :
			       FIREFOX_NULL;

	return ROW(&shared->functions, text_index(shared, name), lib, source, FIREFOX_NULL,
		   FIREFOX_NULL);
}

/* The format gives a function one file. Its lines in any other are dropped, so that it stays one.
 */
static void keep_to_one_file(struct shared *shared, const struct code_names *names,
			     struct source_line *line)
{
	uint64_t key[] = { (uintptr_t)names->symbol, (uintptr_t)names->dso };
	struct source_line *first = map_find(&shared->files, key, ARRAY_SIZE(key));

	if (!first)
		*(first = map_insert(&shared->files, key)) = *line;
	if (first->path != line->path)
		*line = (struct source_line){ .path = first->path };
}

/* Appends to @indexes those of the place's frames: its function's, and the inlined ones'. */
static void add_frames(struct shared *shared, const struct trace_place *place, GArray *indexes)
{
	const struct zibs_binary *binaries = shared->selection->inputs->summary->binaries;
	const struct zibs_location location = { place->binary, place->offset };
	const char *name = routine_name(&(struct routine){ .names = place->names });
	struct symbolizer *symbolizer = shared->selection->symbolizers[0];
	struct source_frame frames[SOURCE_FRAMES_MAX] = { 0 };
	double lib = -1, symbol = FIREFOX_NULL, category = CATEGORY_OTHER;
	size_t count = 1;

	if (place->binary != NO_BINARY) {
		const struct function *function = symbolizer_function(symbolizer, &location);

		count = symbolizer_frames(symbolizer, &location, frames);
		keep_to_one_file(shared, &place->names, &frames[count - 1].line);
		lib = (double)map_get_index(&shared->binaries, &place->binary, 1);
		category = binaries[place->binary].kernel ? CATEGORY_KERNEL : CATEGORY_USER;
		if (function)
			symbol = ROW(&shared->symbols, lib, (double)function->start,
				     text_index(shared, name), (double)function->size);
	}
	for (size_t depth = 0; depth < count; depth++) {
		const struct source_frame *frame = &frames[count - 1 - depth];
		double function =
			function_index(shared, frame->inlined ?: name, lib, frame->line.path);
		double index = ROW(&shared->frames, function, (double)depth, symbol,
				   frame->line.number ? (double)frame->line.number : FIREFOX_NULL,
				   category, 0, -1, FIREFOX_NULL, FIREFOX_NULL);

		g_array_append_val(indexes, index);
	}
}

static uint32_t *add_stacks(struct shared *shared, const struct traces *traces)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(double));
	g_autofree size_t *ends = g_new0(size_t, traces->places.count + 1); /* in @frames, by id */
	uint32_t *stacks = g_new(uint32_t, traces->steps.count);

	for (size_t i = 0; i < traces->places.count; i++) {
		add_frames(shared, map_value(&traces->places, i), frames);
		ends[i + 1] = frames->len;
	}
	for (size_t step = 0; step < traces->steps.count; step++) {
		uint64_t caller = map_key(&traces->steps, step)[0];
		uint64_t id = map_key(&traces->steps, step)[1];

		/* The first step is the thread's name, which is no frame here. */
		stacks[step] = caller ? stacks[caller - 1] : NO_INDEX;
		for (size_t at = caller ? ends[id - 1] : 0; caller && at < ends[id]; at++)
			stacks[step] = (uint32_t)ROW(
				&shared->stacks, g_array_index(frames, double, at),
				stacks[step] == NO_INDEX ? FIREFOX_NULL : (double)stacks[step]);
	}
	return stacks;
}

static void put_libs(GString *json, struct shared *shared, struct firefox_table *resources)
{
	g_string_append(json, "\"libs\":[");
	for (size_t i = 0; i < shared->binaries.count; i++) {
		const struct zibs_binary *binary =
			&shared->selection->inputs->summary
				 ->binaries[*map_key(&shared->binaries, i)];
		g_autofree char *name = g_path_get_basename(binary->name);
		g_autofree char *build_id = info_build_id(binary);

		g_string_append_printf(json, "%s{\"arch\":\"\",\"breakpadId\":\"\"", i ? "," : "");
		firefox_put_text(g_string_append(json, ",\"name\":"), name);
		firefox_put_text(g_string_append(json, ",\"debugName\":"), name);
		firefox_put_text(g_string_append(json, ",\"path\":"), binary->name);
		firefox_put_text(g_string_append(json, ",\"debugPath\":"), binary->name);
		firefox_put_text(g_string_append(json, ",\"codeId\":"), build_id);
		g_string_append_c(json, '}');
		firefox_add_row(resources,
				(double[FIREFOX_COLUMNS_MAX]){ (double)i, text_index(shared, name),
							       FIREFOX_NULL, RESOURCE_LIBRARY });
	}
	g_string_append_c(json, ']');
}

static void put_distinct(GString *json, const char *name, struct distinct *of)
{
	g_string_append_printf(json, "\"%s\":{", name);
	firefox_put_table(json, &of->table);
	map_release(&of->rows);
}

static void put_falses(GString *json, const char *name, size_t count)
{
	g_string_append_printf(json, ",\"%s\":[", name);
	for (size_t i = 0; i < count; i++)
		g_string_append(json, i ? ",false" : "false");
	g_string_append_c(json, ']');
}

uint32_t *firefox_put_shared(GString *json, const struct traces *traces,
			     struct firefox_texts *texts)
{
	struct firefox_table resources = FIREFOX_TABLE("lib", "name", "host", "type");
	struct shared shared = {
		traces->selection,
		texts,
		.sources.table =
			FIREFOX_TABLE("filename", "id", "startLine", "startColumn", "sourceMapURL"),
		.symbols.table = FIREFOX_TABLE("libIndex", "address", "name", "functionSize"),
		.functions.table =
			FIREFOX_TABLE("name", "resource", "source", "lineNumber", "columnNumber"),
		.frames.table =
			FIREFOX_TABLE("func", "inlineDepth", "nativeSymbol", "line", "category",
				      "subcategory", "address", "column", "innerWindowID"),
		.stacks.table = FIREFOX_TABLE("frame", "prefix"),
	};
	uint32_t *stacks;

	map_init(&shared.binaries, 1, 0);
	map_init(&shared.files, 2, sizeof(struct source_line));
	stacks = add_stacks(&shared, traces);
	put_libs(json, &shared, &resources);
	map_release(&shared.binaries);
	map_release(&shared.files);
	firefox_put_table(g_string_append(json, ",\"shared\":{\"resourceTable\":{"), &resources);
	put_distinct(g_string_append(json, "},"), "sources", &shared.sources);
	put_distinct(g_string_append(json, "},"), "nativeSymbols", &shared.symbols);
	put_distinct(g_string_append(json, "},"), "frameTable", &shared.frames);
	put_distinct(g_string_append(json, "},"), "stackTable", &shared.stacks);
	put_distinct(g_string_append(json, "},"), "funcTable", &shared.functions);
	put_falses(json, "isJS", shared.functions.table.length);
	put_falses(json, "relevantForJS", shared.functions.table.length);
	g_string_append_printf(json, "},\"stringArray\":[%s]}", texts->json->str);
	return stacks;
}
