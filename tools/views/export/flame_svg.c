// SPDX-License-Identifier: GPL-2.0-or-later
/* A flame graph as a picture that needs nothing else and runs no script. Lengths are pixels. */
#include <inttypes.h>

#include "base/diag.h"
#include "output/name_cut.h"
#include "lib/util.h"
#include "views/export/export.h"
#include "views/export/flame.h"
#include "views/report/document.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define HEADING 34
#define LETTER 7.25 /* the width of one, in a monospaced font of 12 */
#define PADDING 3
#define NARROWEST 0.25
#define LEAST_LETTERS 4

struct box {
	const struct call_node *node;
	size_t depth;
	double left;
	double width;
};

struct picture {
	const struct export_job *job;
	FILE *to;
	GArray *boxes;
	size_t rows;
	bool pruned;
	GPtrArray *captions;
};

static void lay_out(struct picture *picture, const struct call_tree *tree)
{
	enum weight weight = picture->job->weighting.weight;
	double scale = (WIDTH - 2 * MARGIN) / weight_in(&tree->nodes->total, weight);
	g_autoptr(GArray) edges = g_array_new(FALSE, TRUE, sizeof(double)); /* by depth */
	bool shown;

	for (struct flame_walk walk = { .node = tree->nodes }; walk.node;
	     flame_step(&walk, shown)) {
		struct box box = { walk.node, walk.depth,
				   .width = scale * weight_in(&walk.node->total, weight) };
		double *edge =
			&g_array_index(g_array_set_size(edges, walk.depth + 2), double, walk.depth);

		box.left = edge[1] = edge[0];
		edge[0] += box.width;
		shown = box.width >= NARROWEST;
		picture->pruned |= !shown && box.width > 0;
		if (shown) {
			g_array_append_val(picture->boxes, box);
			picture->rows = MAX(picture->rows, walk.depth + 1);
		}
	}
}

/* At most @letters of it. */
static void put_text(FILE *to, const char *text, size_t letters)
{
	g_autofree char *cut = text_cut_safely(text, letters);
	g_autofree char *escaped = g_markup_escape_text(cut, -1);

	fputs(escaped, to);
}

/* A function keeps its shade from one picture to the next. */
static void put_colour(FILE *to, const struct call_node *node)
{
	unsigned int hash = g_str_hash(flame_name(node)) * 0x9e3779b1U;
	unsigned int major = hash >> 26, minor = hash >> 21 & 31;

	if (!node->routine)
		fputs("#d5d9de", to);
	else if (node->routine->kernel)
		fprintf(to, "#%02x%02xf0", 130 + minor, 175 + major / 2);
	else if (node->routine->inlined)
		fprintf(to, "#fa%02x%02x", 215 + major / 4, 150 + minor);
	else
		fprintf(to, "#f7%02x%02x", 140 + major, 85 + minor);
}

static void put_hover(const struct picture *picture, const struct box *box)
{
	const struct routine *routine = box->node->routine;
	FILE *to = picture->to;

	fputs("<title>", to);
	put_text(to, flame_name(box->node), SIZE_MAX);
	if (routine && routine->names.symbol && routine->names.dso) {
		fputs(routine->inlined ? ", inlined, in " : " in ", to);
		put_text(to, routine->names.dso, SIZE_MAX);
	}
	fprintf(to, " (%.2f%%, ", 100 * box->width / (WIDTH - 2 * MARGIN));
	if (picture->job->weighting.weight == WEIGHT_TIME)
		fprintf(to, "%.0f ms)</title>", box->node->total.time / NSEC_PER_MSEC);
	else
		fprintf(to, "%" PRIu64 " samples)</title>", box->node->total.samples);
}

static void put_box(const struct picture *picture, const struct box *box, size_t bottom)
{
	double letters = (box->width - 2 * PADDING) / LETTER;
	size_t top = bottom - (box->depth + 1) * ROW;
	FILE *to = picture->to;

	fputs("<g>", to);
	put_hover(picture, box);
	fprintf(to, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"",
		MARGIN + box->left, top, box->width, ROW - 1);
	put_colour(to, box->node);
	fputs("\"/>", to);
	if (letters >= LEAST_LETTERS) {
		g_autofree char *safe = terminal_safe(flame_name(box->node));
		g_autofree char *label = name_cut(safe, (size_t)letters);

		fprintf(to, "<text x=\"%.2f\" y=\"%zu\">", MARGIN + box->left + PADDING,
			top + ROW - 5);
		put_text(to, label, SIZE_MAX);
		fputs("</text>", to);
	}
	fputs("</g>\n", to);
}

static char *title_of(const struct export_job *job)
{
	const struct event_profile *event = job->profile->events;

	if (job->weighting.weight == WEIGHT_TIME)
		return g_strdup("Share of CPU time");
	if (job->weighting.weight == WEIGHT_PERIOD && !event_is_timed(event))
		return report_title(event);
	return g_strdup_printf("%s: share of %s", event->event->name, job->weighting.name);
}

static void put_heading(const struct picture *picture)
{
	g_autofree char *title = title_of(picture->job);
	FILE *to = picture->to;

	fprintf(to, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
	put_text(to, title, SIZE_MAX);
	fputs("</text>\n", to);
	for (size_t i = 0; i < picture->captions->len; i++) {
		fprintf(to, "<text x=\"%d\" y=\"%zu\" fill=\"#555\">", MARGIN,
			HEADING + (i + 1) * ROW - 5);
		put_text(to, picture->captions->pdata[i], (size_t)((WIDTH - 2 * MARGIN) / LETTER));
		fputs("</text>\n", to);
	}
}

static void put_picture(const struct picture *picture)
{
	size_t bottom = HEADING + (picture->captions->len + 1 + picture->rows) * ROW;

	fprintf(picture->to,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g rect { stroke: #fff; stroke-width: 0.2 } g:hover rect { stroke: #000; stroke-width: 1 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, bottom + MARGIN, WIDTH, bottom + MARGIN);
	put_heading(picture);
	for (size_t i = 0; i < picture->boxes->len; i++)
		put_box(picture, &g_array_index(picture->boxes, struct box, i), bottom);
	fputs("</svg>\n", picture->to);
}

static int write_flame_graph(const struct export_job *job, FILE *to,
			     struct zibs_error *err G_GNUC_UNUSED)
{
	g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
	g_autoptr(GPtrArray) captions = export_captions(job);
	struct picture picture = { job, to, boxes, .captions = captions };

	lay_out(&picture, job->tree);
	if (picture.pruned)
		g_ptr_array_add(captions, g_strdup_printf("Frames of under %.2f%% are not drawn.",
							  100 * NARROWEST / (WIDTH - 2 * MARGIN)));
	put_picture(&picture);
	return 0;
}

DEFINE_EXPORT_FORMAT(.name = "svg", .alias = "flamegraph", .default_output = "flamegraph.svg",
		     .help = "a flame graph",
		     .flags = EXPORT_ONE_EVENT | EXPORT_WEIGHED | EXPORT_FLAME,
		     .write = write_flame_graph);
