// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "output/name_cut.h"
#include "output/text_table.h"
#include "output/writer.h"

#define GAP 2
#define LEAST_WIDTH 10	     /* of a column that shrinks */
#define COMFORTABLE_WIDTH 22 /* spare columns go before one shrinks below this */
#define NAME_PERCENT \
	40 /* of the line; ranks above 1 go before a last column of functions has less */
#define WIDTH_IN_A_FILE 120 /* of a table that can go on below */
#define HOT_PERCENT 20
#define WARM_PERCENT 5

/* A column, as it is shown. */
struct slot {
	const struct column *column;
	size_t index;	      /* of the column */
	const char *title[2]; /* the upper line and the lower */
	const char **texts;   /* by row */
	size_t title_width;
	size_t whole_width;
	size_t width;
	cut_fn cut;
	bool has_names; /* which must still differ when they are cut */
	bool left;
	bool hidden;
};

struct layout {
	const struct doc *table;
	const struct doc *const *rows;
	size_t row_count;
	struct slot *slots;
	size_t count;
	bool is_tree;
	GStringChunk *texts;
	const struct canvas *canvas;
	GString *plain; /* of the current line, and not yet drawn */
	size_t owed;	/* blanks, which are held back so that no line ends in them */
};

static void choose_cut(struct slot *slot)
{
	const char *name = slot->column->name ?: slot->column->title;

	if (g_str_has_suffix(name, "symbol") || !strcmp(name, "Function"))
		slot->cut = name_cut;
	else if (!strcmp(name, "data") || !strcmp(name, "Data"))
		slot->cut = data_cut;
	else if (g_str_has_suffix(name, "line") || g_str_has_suffix(name, "_site"))
		slot->cut = line_cut;
	else
		slot->cut = text_cut;
	slot->has_names = slot->cut != text_cut;
}

/* The result may be the text of @cell itself. */
static const char *spell(const struct layout *layout, struct cell cell)
{
	text_writer.append(g_string_truncate(layout->plain, 0), cell);
	if (cell.kind == CELL_TEXT && !strcmp(cell.text, layout->plain->str))
		return cell.text;
	return g_string_chunk_insert_len(layout->texts, layout->plain->str,
					 (gssize)layout->plain->len);
}

struct siblings {
	bool has_elder;
	bool has_younger;
};

/* Return: by row, for g_free(). */
static struct siblings *find_siblings(const struct layout *layout)
{
	struct siblings *siblings = g_new0(struct siblings, layout->row_count);
	g_autofree size_t *last_at = g_new0(size_t, layout->row_count); /* by depth */

	for (size_t i = 0; i < layout->row_count; i++) {
		size_t depth = layout->rows[i]->row.depth;

		if (depth && depth <= layout->rows[i - 1]->row.depth)
			siblings[i].has_elder = siblings[last_at[depth]].has_younger = true;
		last_at[depth] = i;
	}
	return siblings;
}

/* Only a fork indents, or deep trees would run off the screen. */
static void add_branches(const struct layout *layout, const char **texts)
{
	g_autofree struct siblings *siblings = find_siblings(layout);
	g_autofree size_t *margins = g_new0(size_t, layout->row_count + 1); /* by depth */
	g_autoptr(GString) line = g_string_new(NULL);

	for (size_t i = 0; i < layout->row_count; i++) {
		size_t depth = layout->rows[i]->row.depth;
		bool forks = siblings[i].has_younger || siblings[i].has_elder;

		g_string_truncate(line, margins[depth]);
		if (forks)
			g_string_append(line, siblings[i].has_younger ? "|- " : "`- ");
		texts[i] =
			g_string_chunk_insert(layout->texts, g_string_append(line, texts[i])->str);
		g_string_truncate(line, margins[depth]);
		if (forks)
			g_string_append(line, siblings[i].has_younger ? "|  " : "   ");
		margins[depth + 1] = g_string_append(line, depth ? "" : "  ")->len;
	}
}

static void measure(struct layout *layout, struct slot *slot)
{
	const struct column *column = slot->column;
	const char *split = strchr(column->title, '\n');
	const char *upper = g_string_chunk_insert_len(layout->texts, column->title,
						      split ? split - column->title : 0);

	slot->title[0] = spell(layout, cell_text(upper));
	slot->title[1] = spell(layout, cell_text(split ? split + 1 : column->title));
	slot->title_width = MAX(text_width(slot->title[0]), text_width(slot->title[1]));
	slot->left = column->flags & COLUMN_SHRINKS;
	slot->texts = g_new(const char *, layout->row_count);
	for (size_t row = 0; row < layout->row_count; row++) {
		struct cell cell = doc_cell(layout->rows[row], slot->index);

		slot->texts[row] = spell(layout, cell);
		slot->left |= cell.kind == CELL_TEXT && *cell.text;
	}
	slot->left &= !(column->flags & COLUMN_RIGHT);
	if (column->flags & COLUMN_TREE) {
		layout->is_tree = true;
		add_branches(layout, slot->texts);
	}
	slot->width = MAX(slot->title_width, column->width);
	for (size_t row = 0; row < layout->row_count; row++) {
		size_t width = text_width(slot->texts[row]);

		if (!doc_cell(layout->rows[row], slot->index).spills)
			slot->width = MAX(slot->width, width);
	}
	slot->whole_width = slot->width;
	choose_cut(slot);
}

static bool ends_in_function(const struct layout *layout)
{
	return layout->slots[layout->count - 1].cut == name_cut;
}

/* The last column holds what the rows are about, and gets the most room. */
static size_t capped_width(const struct layout *layout, size_t index, size_t cap)
{
	const struct slot *slot = &layout->slots[index];

	if (!(slot->column->flags & COLUMN_SHRINKS))
		return slot->width;
	if (index + 1 < layout->count)
		cap = MAX(cap * (ends_in_function(layout) && !slot->has_names ? 2 : 3) / 5,
			  LEAST_WIDTH);
	return MIN(slot->width, MAX(cap, slot->title_width));
}

static size_t line_width(const struct layout *layout, size_t cap)
{
	size_t width = 0;

	for (size_t i = 0; i < layout->count; i++)
		if (!layout->slots[i].hidden)
			width += (width ? GAP : 0) + capped_width(layout, i, cap);
	return width;
}

/* Return: whether there was a column to spare, of at least this rank. */
static bool hide_one(struct layout *layout, unsigned int least_rank)
{
	unsigned int highest = least_rank;
	struct slot *spare = NULL;

	for (struct slot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
		unsigned int rank = slot->column->flags / COLUMN_SPARE(1);

		if (!slot->hidden && rank >= highest) {
			highest = rank;
			spare = slot;
		}
	}
	if (spare)
		spare->hidden = true;
	return spare;
}

static void fit(struct layout *layout, size_t width)
{
	size_t for_name = ends_in_function(layout) ? width * NAME_PERCENT / 100 : 0;
	size_t cap = width;

	while (line_width(layout, for_name) > width)
		if (!hide_one(layout, 2))
			break;
	while (line_width(layout, COMFORTABLE_WIDTH) > width)
		if (!hide_one(layout, 1))
			break;
	while (cap > LEAST_WIDTH && line_width(layout, cap) > width)
		cap--;
	for (size_t i = 0; i < layout->count; i++)
		layout->slots[i].width = capped_width(layout, i, cap);
}

static size_t used_width(const struct layout *layout, const struct slot *slot)
{
	size_t used = slot->title_width;

	for (size_t row = 0; row < layout->row_count && used < slot->width; row++) {
		g_autofree char *cut = slot->cut(slot->texts[row], slot->width);

		used = MAX(used, text_width(cut));
	}
	return used;
}

/* Names shrink in leaps. What the last column then leaves over goes to the others that were cut. */
static void share_leftovers(struct layout *layout)
{
	struct slot *last = &layout->slots[layout->count - 1];
	size_t spare = last->width - used_width(layout, last);

	for (struct slot *slot = layout->slots; slot < last; slot++) {
		size_t gain = slot->hidden ? 0 : MIN(spare, slot->whole_width - slot->width);

		slot->width += gain;
		last->width -= gain;
		spare -= gain;
	}
}

static void cut_names(struct layout *layout, struct slot *slot)
{
	g_auto(GStrv) cuts =
		names_cut_apart(slot->texts, layout->row_count, slot->width, slot->cut);

	for (size_t row = 0; row < layout->row_count; row++)
		slot->texts[row] = g_string_chunk_insert(layout->texts, cuts[row]);
}

static enum style cell_style(const struct column *column, struct cell cell)
{
	if (cell.style)
		return cell.style;
	if (cell.kind == CELL_NULL || cell.rough || column->flags & COLUMN_DIM)
		return STYLE_DIM;
	if (cell.kind != CELL_PERCENT || !(column->flags & COLUMN_HEAT))
		return STYLE_PLAIN;
	if (cell.real >= HOT_PERCENT)
		return STYLE_HOT;
	return cell.real >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

static void draw_plain(struct layout *layout)
{
	layout->canvas->draw(STYLE_PLAIN, layout->plain->str);
	g_string_truncate(layout->plain, 0);
}

static void end_line(struct layout *layout)
{
	draw_plain(layout);
	layout->canvas->draw(STYLE_PLAIN, "\n");
	layout->owed = 0;
}

static size_t gap_before(const struct slot *slot)
{
	return slot->column->flags & COLUMN_JOINED ? 1 : GAP;
}

static size_t start_of(const struct layout *layout, const struct slot *slot)
{
	size_t start = 0;

	for (const struct slot *before = layout->slots; before < slot; before++)
		start += before->hidden ? 0 : before->width + gap_before(before + 1);
	return start;
}

static void draw_in_slot(struct layout *layout, const struct slot *slot, const char *text,
			 enum style style)
{
	size_t width = text_width(text), used = layout->plain->len;
	g_autofree char *cut = NULL;

	if (slot->hidden)
		return;
	layout->owed -= MIN(layout->owed, GAP - gap_before(slot));
	if (width > slot->width && width - slot->width + GAP <= layout->owed &&
	    !(slot->column->flags & COLUMN_SHRINKS)) {
		layout->owed -= width - slot->width; /* it spills */
		width = slot->width;
	} else if (width > slot->width) {
		text = cut = slot->cut(text, slot->width);
		width = text_width(cut);
	}
	if (!slot->left)
		layout->owed += slot->width - width;
	if (*text) {
		memset(g_string_set_size(layout->plain, used + layout->owed)->str + used, ' ',
		       layout->owed);
		layout->owed = 0;
		if (slot->column->flags & COLUMN_WRAPS) {
			draw_plain(layout);
			draw_wrapped(layout->canvas->draw, layout->canvas->width, style, text,
				     start_of(layout, slot));
		} else if (style == STYLE_PLAIN) {
			g_string_append(layout->plain, text);
		} else {
			draw_plain(layout);
			layout->canvas->draw(style, text);
		}
	}
	layout->owed += (slot->left ? slot->width - width : 0) + GAP;
}

static void draw_titles(struct layout *layout, int line)
{
	const struct slot *end = layout->slots + layout->count;
	bool any = false;

	for (const struct slot *slot = layout->slots; slot < end; slot++)
		any |= !slot->hidden && *slot->title[line];
	if (!any)
		return;
	canvas_begin(layout->canvas, layout->table);
	for (const struct slot *slot = layout->slots; slot < end; slot++)
		draw_in_slot(layout, slot, slot->title[line], STYLE_BOLD);
	end_line(layout);
}

static void draw_row(struct layout *layout, size_t index)
{
	const struct doc *row = layout->rows[index];

	if (index && (row->label.title || (layout->is_tree && !row->row.depth)))
		end_line(layout);
	if (row->label.title && *row->label.title) {
		g_autofree char *caption = terminal_safe(row->label.title);

		draw_wrapped(layout->canvas->draw, layout->canvas->width, STYLE_BOLD, caption, 0);
		end_line(layout);
	}
	canvas_begin(layout->canvas, row);
	for (const struct slot *slot = layout->slots; slot < layout->slots + layout->count; slot++)
		draw_in_slot(layout, slot, slot->texts[index],
			     cell_style(slot->column, doc_cell(row, slot->index)));
	end_line(layout);
}

static void draw_lines(struct layout *layout, bool no_titles)
{
	for (int line = 0; line < 2 && !no_titles; line++)
		draw_titles(layout, line);
	for (size_t row = 0; row < layout->row_count; row++)
		draw_row(layout, row);
}

/* The first column is the key. Each block has it, and as many of the others as fit. */
static void draw_in_blocks(struct layout *layout, bool no_titles)
{
	struct slot *slots = layout->slots;
	size_t room = layout->canvas->width ?: WIDTH_IN_A_FILE;

	for (size_t first = 1, end = 1; first < layout->count; first = end) {
		size_t used = slots[0].width + GAP + slots[end++].width;

		while (end < layout->count && used + GAP + slots[end].width <= room)
			used += GAP + slots[end++].width;
		for (size_t i = 1; i < layout->count; i++)
			slots[i].hidden = i < first || i >= end;
		if (first > 1)
			end_line(layout);
		draw_lines(layout, no_titles);
	}
	for (size_t i = 1; i < layout->count; i++)
		slots[i].hidden = false;
}

/* A column without a title is for programs. */
static void add_slots(struct layout *layout)
{
	g_autofree size_t *order = doc_columns_by_place(layout->table);

	for (size_t i = 0; i < doc_column_count(layout->table); i++) {
		struct slot *slot = &layout->slots[layout->count];

		*slot = (struct slot){ doc_column(layout->table, order[i]), .index = order[i] };
		if (!slot->column->title)
			continue;
		measure(layout, slot);
		layout->count++;
	}
}

void text_table_draw(const struct doc *table, const struct canvas *canvas, bool no_titles,
		     GPtrArray *shown, GPtrArray *hidden)
{
	g_autofree struct slot *slots = g_new0(struct slot, doc_column_count(table));
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	g_autoptr(GString) plain = g_string_new(NULL);
	struct layout layout = { table,		 doc_children(table), doc_child_count(table), slots,
				 .texts = texts, .canvas = canvas,    .plain = plain };

	add_slots(&layout);
	if (canvas->width && layout.count) {
		fit(&layout, canvas->width);
		share_leftovers(&layout);
	}
	for (struct slot *slot = slots; slot < slots + layout.count; slot++)
		if (slot->has_names && slot->width < slot->whole_width)
			cut_names(&layout, slot);
	g_string_truncate(plain, 0);
	if (layout.count > 1 && slots[0].column->flags & COLUMN_KEY)
		draw_in_blocks(&layout, no_titles);
	else
		draw_lines(&layout, no_titles);
	for (size_t i = 0; i < layout.count; i++) {
		g_ptr_array_add(slots[i].hidden ? hidden : shown, (void *)slots[i].column);
		g_free(slots[i].texts);
	}
}
