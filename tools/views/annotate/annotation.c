// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/util.h"
#include "query/scan.h"
#include "symbols/names/names_format.h"
#include "views/annotate/annotation.h"

#define STRAY_SAMPLES 2

enum {
	KEY_ROW,
	KEY_INPUT,
	KEY_BINARY,
	KEY_OFFSET,
	KEY_CLASS, /* the conditions that it meets; above them a load's level, plus 1 */
	KEY_WORDS
};

struct build {
	struct annotation_query query; /* with its own copy of the list of rows */
	const struct selection *selection;
	struct map rows; /* symbol, dso -> index */
	GPtrArray *annotations;
};

void figures_add(struct figures *into, const struct figures *from)
{
	if (!from)
		return;
	tally_merge(into->tallies, from->tallies, TALLY_MAX);
	for (size_t level = 0; level < KNOWN_LEVELS; level++) {
		into->levels[level].loads += from->levels[level].loads;
		into->levels[level].cycles += from->levels[level].cycles;
	}
}

int figures_main_level(const struct figures *figures)
{
	int best = 0;

	for (int level = 1; level < KNOWN_LEVELS; level++) {
		int order =
			ZIBS_COMPARE(figures->levels[level].cycles, figures->levels[best].cycles);

		if ((order ?:
			     ZIBS_COMPARE(figures->levels[level].loads,
					  figures->levels[best].loads)) > 0)
			best = level;
	}
	return figures->levels[best].loads > 0 ? best : -1;
}

static void add_to(struct figures **into, const struct figures *from)
{
	if (from && !*into)
		*into = g_new0(struct figures, 1);
	figures_add(*into, from);
}

static uint64_t classify(struct resolver *resolver, const void *plan)
{
	const struct zibs_sample *sample = resolver->sample;
	uint64_t level = sample_value_or(sample, ZIBS_FIELD_LEVEL, KNOWN_LEVELS);
	bool served = sample_value_or(sample, ZIBS_FIELD_LOAD, 0) &&
		      !sample_value_or(sample, ZIBS_FIELD_PREFETCH, 0) && level < KNOWN_LEVELS;

	return tally_plan_test(plan, resolver) | (served ? level + 1 : 0) << 32;
}

/* A bin's sums are those of weigh_sample(), and then those of the event's plan. */
static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct build *build = arg;
	const struct event_profile *event = build->query.event;
	struct resolver *resolver = tile->resolver;
	uint64_t classes[TILE_SAMPLES];

	class_cache_get(tile->classes, resolver, tile->selected, classify, &event->plan, classes);
	for_each_sample(resolver, tile->selected) {
		const struct place *place = resolver_place(resolver);
		uint64_t names[] = { (uintptr_t)place->names.symbol, (uintptr_t)place->names.dso };
		const uint64_t *row = map_find(&build->rows, names, ARRAY_SIZE(names));
		struct bin bin;

		if (!row || place->key[0] == NO_BINARY ||
		    selection_event_of(build->selection, resolver->sample) != event->event->index)
			continue;
		bin = histogram_add(histogram);
		bin.key[KEY_ROW] = *row;
		bin.key[KEY_INPUT] = tile->input;
		bin.key[KEY_BINARY] = place->key[0];
		bin.key[KEY_OFFSET] = place->key[1];
		bin.key[KEY_CLASS] = classes[resolver->sample - resolver->tile];
		weigh_sample(resolver->sample, bin.sums);
		tally_plan_weigh(&event->plan, resolver->sample, bin.key[KEY_CLASS],
				 bin.sums + WEIGHT_SUMS);
	}
}

static struct figures figures_of(const struct tally_plan *plan, const struct bin *bin)
{
	uint64_t level = bin->key[KEY_CLASS] >> 32;
	struct figures figures = { 0 };

	tally_plan_add(plan, bin->key[KEY_CLASS], bin->sums + WEIGHT_SUMS, figures.tallies);
	if (level) {
		figures.levels[level - 1].loads = bin->sums[SUM_PERIODS];
		figures.levels[level - 1].cycles = bin->sums[SUM_LATENCY];
	}
	return figures;
}

static int compare_bins(const void *first, const void *second)
{
	const struct bin *a = first, *b = second;
	int order = 0;

	for (size_t word = 0; word < KEY_WORDS && !order; word++)
		order = ZIBS_COMPARE(a->key[word], b->key[word]);
	return order;
}

static void free_annotation(void *data)
{
	struct annotation *annotation = data;

	for (size_t at = 0; at < annotation->instructions->len; at++)
		g_free(g_array_index(annotation->instructions, struct annotated_instruction, at)
			       .figures);
	for (size_t at = 0; at < annotation->lines->len; at++)
		g_free(g_array_index(annotation->lines, struct annotated_line, at).figures);
	g_array_unref(annotation->instructions);
	g_array_unref(annotation->lines);
	g_ptr_array_unref(annotation->files);
	g_string_chunk_free(annotation->texts);
	g_free(annotation);
}

static struct annotation *annotation_for(const struct build *build, GPtrArray *annotations,
					 const uint64_t *key)
{
	const struct selection *selection = build->selection;
	const struct zibs_binary *binary =
		&selection->inputs[key[KEY_INPUT]].summary->binaries[key[KEY_BINARY]];
	const uint64_t *names = build->query.rows[key[KEY_ROW]]->key;
	struct annotation *annotation;

	for (size_t at = annotations->len; at--;) {
		annotation = annotations->pdata[at];
		if (annotation->symbol != field_text(names[0]) ||
		    annotation->dso != field_text(names[1]))
			break;
		if (annotation->binary == binary || binary_same_build(annotation->binary, binary))
			return annotation;
	}
	annotation = g_new(struct annotation, 1);
	*annotation = (struct annotation){
		.event = build->query.event,
		.symbol = field_text(names[0]),
		.dso = field_text(names[1]),
		.binary = binary,
		.instructions = g_array_new(FALSE, FALSE, sizeof(struct annotated_instruction)),
		.lines = g_array_new(FALSE, FALSE, sizeof(struct annotated_line)),
		.files = g_ptr_array_new(),
		.texts = g_string_chunk_new(4096),
	};
	g_ptr_array_add(annotations, annotation);
	annotation_read_code(annotation, selection->symbolizers[key[KEY_INPUT]],
			     &(struct zibs_location){ key[KEY_BINARY], key[KEY_OFFSET] },
			     &build->query);
	return annotation;
}

static int compare_offsets(const void *first, const void *second)
{
	return ZIBS_COMPARE(((const struct annotated_instruction *)first)->offset,
			    ((const struct annotated_instruction *)second)->offset);
}

/* A fetch may start inside an instruction. */
static void charge_instruction(struct annotation *annotation, const struct bin *site)
{
	const struct figures figures = figures_of(&annotation->event->plan, site);
	struct annotated_instruction bare = { .offset = site->key[KEY_OFFSET],
					      .address = site->key[KEY_OFFSET] };
	GArray *all = annotation->instructions;
	size_t count = zibs_count_up_to(&bare, all->data, all->len, sizeof(bare), compare_offsets);

	if (!count || (*annotation->no_code.cause &&
		       g_array_index(all, typeof(bare), count - 1).offset != bare.offset))
		g_array_insert_val(all, count++, bare);
	add_to(&g_array_index(all, typeof(bare), count - 1).figures, &figures);
	figures_add(&annotation->total, &figures);
}

double figures_prominence(const struct annotation *annotation, const struct figures *figures)
{
	/* A metric, and the one that counts the samples behind it. */
	static const char *const costs[][2] = {
		{ "latency_share", "load_misses" },
		{ "latency_share", "fetches" },
		{ "mispredictions", "mispredictions" },
		{ "time_share", "time_share" },
	};
	const struct tally_plan *plan = &annotation->event->plan;
	const struct tally *all = annotation->total.tallies;
	double most = figures && all[0].plain ? figures->tallies[0].weighted / all[0].weighted : 0;

	for (size_t at = 0; figures && at < ARRAY_SIZE(costs); at++) {
		const struct planned_metric *part = tally_plan_find(plan, costs[at][0]);
		const struct planned_metric *count = tally_plan_find(plan, costs[at][1]);

		if (part && count && all[count->of].plain >= ROUGH_BELOW &&
		    figures->tallies[count->of].plain > STRAY_SAMPLES)
			most = fmax(most,
				    figures->tallies[part->of].weighted / all[part->of].weighted);
	}
	return most;
}

/* By line, and within one the most prominent first. */
static int compare_origins(const void *first, const void *second, void *arg)
{
	const struct annotated_instruction *a = first, *b = second;
	const struct source_line *x = &a->origin.line, *y = &b->origin.line;
	const char *own = ((const struct annotation *)arg)->start.path;
	int order = ZIBS_COMPARE(y->path == own, x->path == own) ?: g_strcmp0(x->path, y->path);

	if (order || x->number != y->number)
		return order ?: ZIBS_COMPARE(x->number, y->number);
	return ZIBS_COMPARE(figures_prominence(arg, b->figures),
			    figures_prominence(arg, a->figures));
}

static void charge_lines(struct annotation *annotation)
{
	g_autoptr(GArray) sorted = g_array_copy(annotation->instructions);
	struct annotated_line *line = NULL;

	g_array_sort_with_data(sorted, compare_origins, annotation);
	for (size_t at = 0; at < sorted->len; at++) {
		const struct annotated_instruction *next =
			&g_array_index(sorted, struct annotated_instruction, at);
		const struct origin *origin = &next->origin;

		if (!origin->line.path)
			continue;
		if (!line || line->origin.line.path != origin->line.path)
			g_ptr_array_add(annotation->files, (void *)origin->file);
		if (!line || !source_line_equal(&line->origin.line, &origin->line)) {
			g_array_append_vals(annotation->lines,
					    &(struct annotated_line){ .origin = *origin }, 1);
			line = &g_array_index(annotation->lines, struct annotated_line,
					      annotation->lines->len - 1);
		}
		add_to(&line->figures, next->figures);
		line->inlined_elsewhere |=
			next->figures && !source_line_equal(&origin->outer, &line->origin.outer);
	}
}

static void annotate_sites(const struct histogram *histogram, void *arg)
{
	g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct bin));
	g_autofree struct build *build = arg;
	GPtrArray *annotations = build->annotations;

	for_each_bin(bin, histogram)
		g_array_append_val(sites, bin);
	g_array_sort(sites, compare_bins);
	for (size_t at = 0; at < sites->len; at++) {
		const struct bin *site = &g_array_index(sites, struct bin, at);

		charge_instruction(annotation_for(build, annotations, site->key), site);
	}
	for (size_t at = 0; at < annotations->len; at++) {
		charge_lines(annotations->pdata[at]);
		annotation_name_data(annotations->pdata[at]);
	}
	map_release(&build->rows);
	g_free((void *)build->query.rows);
}

GPtrArray *annotations_collect(const struct annotation_query *query, struct scan *scan)
{
	struct build *build = g_new(struct build, 1);

	*build = (struct build){ *query, scan->selection,
				 .annotations = g_ptr_array_new_with_free_func(free_annotation) };
	build->query.rows = g_memdup2(query->rows, query->row_count * sizeof(void *));
	map_init(&build->rows, 2, sizeof(uint64_t));
	for (size_t at = 0; at < query->row_count; at++) {
		if (query->rows[at]->key[0])
			*(uint64_t *)map_get(&build->rows, query->rows[at]->key, 2) = at;
	}
	scan_add(scan, &(struct collector){
			       .shapes = { { KEY_WORDS,
					     WEIGHT_SUMS + tally_plan_sums(&query->event->plan) } },
			       .add = add_tile,
			       .finish = annotate_sites,
			       .arg = build,
			       .timed = query->event->timer,
		       });
	return build->annotations;
}

GPtrArray *annotations_build(const struct annotation_query *query, struct zibs_error *err)
{
	struct scan scan = { query->profile->selection,
			     .progress = query->profile->query->progress };
	g_autoptr(GPtrArray) annotations = annotations_collect(query, &scan);

	return scan_run(&scan, err) ? NULL : g_steal_pointer(&annotations);
}
