// SPDX-License-Identifier: GPL-2.0-or-later
/* A table as aligned text that fits a terminal. */
#include "output/name_cut.h"
#include "output/table.h"
#include "output/terminal.h"

#define GAP 2
#define LEAST_WIDTH 10	     /* of a column that shrinks */
#define COMFORTABLE_WIDTH 22 /* spare columns go before one shrinks below this */
#define HOT_PERCENT 20
#define WARM_PERCENT 5

struct slot {
	const struct column *column;
	char *title[2]; /* the upper line and the lower */
	size_t title_width;
	size_t whole_width;
	size_t width;
	char *(*cut)(const char *text, size_t width);
	bool left;
	bool hidden;
};

struct layout {
	struct slot *slots;
	size_t count;
	draw_fn draw;
};

static void choose_cut(struct slot *slot)
{
	const char *name = slot->column->name;

	if (!g_strcmp0(name, "symbol") || !g_strcmp0(name, "Function"))
		slot->cut = name_cut;
	else if (!g_strcmp0(name, "data") || !g_strcmp0(name, "Data"))
		slot->cut = data_cut;
	else
		slot->cut = text_cut;
}

static void measure(struct slot *slot, const struct table *table, size_t index)
{
	const char *title = table_column(table, index)->title;
	const char *split = strchr(title, '\n');

	slot->column = table_column(table, index);
	slot->title[0] = g_strndup(title, split ? (size_t)(split - title) : 0);
	slot->title[1] = g_strdup(split ? split + 1 : title);
	slot->title_width = MAX(text_width(slot->title[0]), text_width(slot->title[1]));
	slot->width = slot->title_width;
	slot->left = slot->column->flags & COLUMN_SHRINKS;
	for (size_t row = 0; row < table_rows(table); row++) {
		struct cell cell = table_cell(table, row, index);
		g_autofree char *text = cell_to_string(cell, FORMAT_TEXT);

		slot->width = MAX(slot->width, text_width(text));
		slot->left |= cell.kind == CELL_TEXT && *cell.text;
	}
	slot->left &= !(slot->column->flags & COLUMN_RIGHT);
	slot->whole_width = slot->width;
	choose_cut(slot);
}

/* The last column holds what the rows are about, and gets the most room. */
static size_t capped_width(const struct layout *layout, size_t index, size_t cap)
{
	const struct slot *slot = &layout->slots[index];

	if (!(slot->column->flags & COLUMN_SHRINKS))
		return slot->width;
	if (index + 1 < layout->count)
		cap = MAX(cap * 3 / 5, LEAST_WIDTH);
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

/* Return: whether there was a column to spare. */
static bool hide_one(struct layout *layout)
{
	unsigned int highest = COLUMN_SPARE(1U);
	struct slot *spare = NULL;

	for (struct slot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
		if (!slot->hidden && slot->column->flags >= highest) {
			highest = slot->column->flags;
			spare = slot;
		}
	}
	if (spare)
		spare->hidden = true;
	return spare;
}

static void fit(struct layout *layout, size_t width)
{
	size_t cap = width;

	while (line_width(layout, COMFORTABLE_WIDTH) > width)
		if (!hide_one(layout))
			break;
	while (cap > LEAST_WIDTH && line_width(layout, cap) > width)
		cap--;
	for (size_t i = 0; i < layout->count; i++)
		layout->slots[i].width = capped_width(layout, i, cap);
}

static size_t used_width(const struct slot *slot, const struct table *table, size_t index)
{
	size_t used = slot->title_width;

	for (size_t row = 0; row < table_rows(table); row++) {
		g_autofree char *text = cell_to_string(table_cell(table, row, index), FORMAT_TEXT);
		g_autofree char *cut = slot->cut(text, slot->width);

		used = MAX(used, text_width(cut));
	}
	return used;
}

/* Names shrink in leaps. What the last column then leaves over goes to the others that were cut. */
static void share_leftovers(struct layout *layout, const struct table *table)
{
	struct slot *last = &layout->slots[layout->count - 1];
	size_t spare = last->width - used_width(last, table, layout->count - 1);

	for (struct slot *slot = layout->slots; slot < last; slot++) {
		size_t gain = slot->hidden ? 0 : MIN(spare, slot->whole_width - slot->width);

		slot->width += gain;
		last->width -= gain;
		spare -= gain;
	}
}

static enum style cell_style(const struct column *column, struct cell cell)
{
	if (cell.kind == CELL_NULL || cell.rough || column->flags & COLUMN_DIM)
		return STYLE_DIM;
	if (cell.kind != CELL_PERCENT || !(column->flags & COLUMN_HEAT))
		return STYLE_PLAIN;
	if (cell.real >= HOT_PERCENT)
		return STYLE_HOT;
	return cell.real >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

/* Blanks are held back in @owed, so that no line ends in them. */
static void print_in_slot(draw_fn draw, const struct slot *slot, const char *text, enum style style,
			  size_t *owed)
{
	g_autofree char *cut = slot->cut(text, slot->width);
	size_t spare = slot->width - text_width(cut);

	if (slot->hidden)
		return;
	if (!slot->left)
		*owed += spare;
	if (*cut) {
		g_autofree char *blanks = g_strnfill(*owed, ' ');

		draw(STYLE_PLAIN, blanks);
		draw(style, cut);
		*owed = 0;
	}
	*owed += (slot->left ? spare : 0) + GAP;
}

static void print_titles(const struct layout *layout, int line)
{
	size_t owed = 0;
	bool any = false;

	for (size_t i = 0; i < layout->count; i++) {
		const struct slot *slot = &layout->slots[i];

		print_in_slot(layout->draw, slot, slot->title[line], STYLE_BOLD, &owed);
		any |= !slot->hidden && *slot->title[line];
	}
	if (any)
		layout->draw(STYLE_PLAIN, "\n");
}

static void print_row(const struct layout *layout, const struct table *table, size_t row)
{
	size_t owed = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct slot *slot = &layout->slots[i];
		struct cell cell = table_cell(table, row, i);
		g_autofree char *text = cell_to_string(cell, FORMAT_TEXT);

		print_in_slot(layout->draw, slot, text, cell_style(slot->column, cell), &owed);
	}
	layout->draw(STYLE_PLAIN, "\n");
}

uint64_t table_draw(const struct table *table, size_t width, draw_fn draw)
{
	g_autofree struct slot *slots = g_new0(struct slot, table->columns->len);
	struct layout layout = { slots, table->columns->len, draw };
	uint64_t hidden = 0;

	for (size_t i = 0; i < layout.count; i++)
		measure(&slots[i], table, i);
	if (width && layout.count) {
		fit(&layout, width);
		share_leftovers(&layout, table);
	}
	print_titles(&layout, 0);
	print_titles(&layout, 1);
	for (size_t row = 0; row < table_rows(table); row++)
		print_row(&layout, table, row);
	for (size_t i = 0; i < layout.count; i++) {
		g_free(slots[i].title[0]);
		g_free(slots[i].title[1]);
		if (slots[i].hidden && i < 64)
			hidden |= 1ULL << i;
	}
	return hidden;
}

uint64_t table_print_text(const struct table *table, size_t width)
{
	return table_draw(table, width, print_styled);
}
