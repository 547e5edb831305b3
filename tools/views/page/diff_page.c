// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/outfile.h"
#include "views/diff/document.h"
#include "views/page/diff_flame.h"
#include "views/page/diff_page.h"
#include "views/page/document.h"
#include "views/page/values.h"

#define DEFAULT_ROWS 300

struct diff_page {
	const struct diff *diff;
	size_t limit;
};

/* Return: the table of the totals, and then one for each figure that has rows. */
static GPtrArray *find_tables(const struct doc *doc)
{
	GPtrArray *tables = g_ptr_array_new();

	doc_for_each(part, doc)
		if (part->kind == DOC_TABLE && doc_child_count(part))
			g_ptr_array_add(tables, (void *)part);
	return tables;
}

/* The page tells figures apart by their names, and two events may both sample time. */
static char *figure_name(const struct diff *diff, const struct figure *figure)
{
	const char *title = diff_figure_words(figure).title;

	for (size_t i = 0; i < diff->figures->len; i++)
		if (diff_figure(diff, i) != figure &&
		    !strcmp(diff_figure_words(diff_figure(diff, i)).title, title))
			return g_strdup_printf("%s of %s", title, figure->event->name);
	return g_strdup(title);
}

static int add_figure(struct json_object *json, const struct diff *diff,
		      const struct figure *figure, const struct doc *table, struct zibs_error *err)
{
	const struct field_list *keys = &diff->query->keys;
	struct json_object *rows = page_add(json, "table", page_table("Changes", table));
	g_autofree char *name = figure_name(diff, figure);

	for (size_t i = 0; i < keys->count; i++)
		page_mark_key(rows, field_info(keys->fields[i])->name);
	if (doc_child_count(table) < figure->row_count)
		page_note(rows,
			  "The sure changes come first, then the largest; --limit sets how many.");
	page_add(json, "name", page_name(name));
	page_add(json, "unit", page_text(diff_figure_words(figure).unit));
	return diff_flame_add(page_part(json, "flame"), diff, figure, err);
}

static struct json_object *new_page(const struct diff_query *query, const struct doc *doc)
{
	g_autofree char *before = g_path_get_basename(query->inputs[BEFORE]->name);
	g_autofree char *after = g_path_get_basename(query->inputs[AFTER]->name);
	const char *others = diff_run_count(query) > SIDES ? " and others" : "";
	g_autofree char *title = g_strdup_printf("From %s to %s", before, after);
	g_autofree char *sources = g_strdup_printf("%s, %s%s", before, after, others);
	struct json_object *json = page_new("diff", title, sources);

	doc_for_each(fact, doc)
		if (fact->kind == DOC_VALUE)
			page_fact(json_object_object_get(json, "facts"), fact->label.title,
				  STYLE_PLAIN, fact->cell.text);
	page_array(json, "notes");
	page_notes(json, doc);
	return json;
}

static int write_page(FILE *to, const void *arg, struct zibs_error *err)
{
	const struct diff_page *page = arg;
	const struct diff *diff = page->diff;
	g_autoptr(Doc) doc = doc_new(&text_writer);
	g_autoptr(GPtrArray) tables = NULL;
	struct json_object *json, *figures;
	int status = 0;

	diff_document(doc, diff, page->limit ?: DEFAULT_ROWS);
	tables = find_tables(doc);
	json = new_page(diff->query, doc);
	page_add(json, "totals", page_table("Totals", tables->pdata[0]));
	figures = page_array(json, "figures");
	for (size_t i = 0, next = 1; i < diff->figures->len && !status; i++)
		if (diff_figure(diff, i)->row_count)
			status = add_figure(page_object(figures, NULL), diff, diff_figure(diff, i),
					    tables->pdata[next++], err);
	if (!status)
		page_put_document(json, to);
	json_object_put(json);
	return status;
}

int diff_page_write(const struct diff *diff, size_t limit, const char *path)
{
	size_t count = diff_run_count(diff->query);
	g_autofree struct input *inputs = g_new(struct input, count);

	if (!diff->figures->len)
		return fail("`zibs info` says what they hold", "the recordings sample no event");
	for (size_t run = 0; run < count; run++)
		inputs[run] = *diff_run(diff->query, run);
	return outfile_write(
		&(struct outfile){ .path = path,
				   .option = "--html",
				   .binary = true,
				   .from = &(struct selection){ inputs, .input_count = count },
				   .write = write_page,
				   .arg = &(struct diff_page){ diff, limit } });
}
