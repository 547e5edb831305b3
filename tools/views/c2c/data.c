// SPDX-License-Identifier: GPL-2.0-or-later
/* Contended lines for programs: CSV and JSON, with the same names. */
#include "base/diag.h"
#include "lib/util.h"
#include "output/named_row.h"
#include "output/notes.h"
#include "output/stream.h"
#include "views/c2c/print.h"

struct cell c2c_sharing_cell(enum sharing sharing)
{
	static const char *const names[] = {
		[SHARING_UNCLEAR] = "unclear", [SHARING_FALSE] = "false", [SHARING_TRUE] = "true",
		[SHARING_BOTH] = "both",       [SHARING_NONE] = NULL,
	};

	return cell_text(names[sharing]);
}

static bool is_inferred(const struct c2c_profile *c2c)
{
	return c2c->selection->inputs[0].recording->cpu.errata & ZIBS_QUIRK_NO_HITM;
}

struct cell c2c_hitm_cell(const struct c2c_profile *c2c, const struct touch_counts *counts)
{
	return is_inferred(c2c) ? cell_null() : cell_number(counts->hitm);
}

struct cell c2c_share_cell(const struct c2c_profile *c2c, const struct touch_counts *counts)
{
	return cell_percent(100 * counts->weighted.transfers / c2c->total.weighted.transfers);
}

struct cell c2c_latency_cell(const struct touch_counts *counts)
{
	return cell_real(counts->weighted.latency / counts->weighted.timed);
}

struct cell c2c_address_cell(const struct line_use *use)
{
	return use->first.data_addr ? cell_address(use->first.data_addr - use->first.offset) :
				      cell_null();
}

static void put_counts(struct named_row *record, const struct c2c_profile *c2c,
		       const struct touch_counts *counts)
{
	named_row_put(record, "samples", cell_number(counts->samples));
	named_row_put(record, "loads", cell_number(counts->loads));
	named_row_put(record, "stores", cell_number(counts->stores));
	named_row_put(record, "transfers", cell_number(counts->transfers));
	named_row_put(record, "share", c2c_share_cell(c2c, counts));
	named_row_put(record, "hitm", c2c_hitm_cell(c2c, counts));
	named_row_put(record, "mean_miss_latency", c2c_latency_cell(counts));
}

static void put_line(struct named_row *record, const struct c2c_profile *c2c, size_t rank,
		     const struct contended_line *line)
{
	named_row_put(record, "rank", cell_number(rank));
	named_row_put(record, "sharing", c2c_sharing_cell(line->sharing));
	named_row_put(record, "phys_addr",
		      c2c->physical ? cell_address(line->busiest->first.line) : cell_null());
	named_row_put(record, "threads", cell_number(line->threads));
	named_row_put(record, "processes", cell_number(line->processes));
}

static void put_use(struct named_row *record, const struct c2c_profile *c2c,
		    const struct line_use *use)
{
	const struct touch *touch = &use->first;

	named_row_put(record, "line_offset", cell_number(touch->offset));
	named_row_put(record, "width", touch->width ? cell_number(touch->width) : cell_null());
	named_row_put(record, "offset_sharing", c2c_sharing_cell(use->sharing));
	put_counts(record, c2c, &use->counts);
	named_row_put(record, "pid", cell_number(touch->pid));
	named_row_put(record, "tid", cell_number(touch->tid));
	named_row_put(record, "comm", cell_text(use->comm));
	named_row_put(record, "data_addr",
		      touch->data_addr ? cell_address(touch->data_addr) : cell_null());
	named_row_put(record, "data", cell_text(use->data->data));
	named_row_put(record, "variable", cell_text(use->data->variable));
	named_row_put(record, "ip",
		      touch->sample_flags & ZIBS_SAMPLE_NO_IP ? cell_null() :
								cell_address(touch->ip));
	named_row_put(record, "symbol", cell_text(use->symbol));
	named_row_put(record, "dso", cell_text(use->dso));
	named_row_put(record, "line", cell_text(use->line));
}

static struct named_row csv_row(const struct c2c_profile *c2c, size_t rank,
				const struct contended_line *line, const struct line_use *use)
{
	struct named_row record = { 0 };

	put_line(&record, c2c, rank, line);
	put_use(&record, c2c, use);
	return record;
}

void c2c_print_csv(const struct c2c_profile *c2c)
{
	static const struct data_names no_data;
	static const struct line_use no_use = { .data = &no_data };
	static const struct contended_line no_line = { .busiest = &no_use };
	struct named_row header = csv_row(c2c, 0, &no_line, &no_use);
	g_auto(GStrv) notes = c2c_notes(c2c);
	struct stream *stream;

	notes_to_stderr(notes);
	stream = stream_new(FORMAT_CSV, header.names, header.count);
	for (size_t i = 0; i < c2c->lines->len; i++) {
		const struct contended_line *line = c2c_line(c2c, i);

		for (size_t use = 0; use < line->use_count; use++) {
			struct named_row row = csv_row(c2c, i + 1, line, &line->uses[use]);

			stream_row(stream, row.cells);
		}
	}
	stream_end(stream);
}

struct line_walk {
	const struct c2c_profile *c2c;
	size_t done;
};

static struct json_object *next_line(void *arg)
{
	struct line_walk *walk = arg;
	const struct c2c_profile *c2c = walk->c2c;
	const struct contended_line *line;
	struct json_object *object, *uses;
	struct named_row record = { 0 };

	if (walk->done == c2c->lines->len)
		return NULL;
	line = c2c_line(c2c, walk->done++);
	put_line(&record, c2c, walk->done, line);
	named_row_put(&record, "data_addr", c2c_address_cell(line->busiest));
	put_counts(&record, c2c, &line->counts);
	object = named_row_to_json(&record);
	uses = json_object_new_array();
	for (size_t i = 0; i < line->use_count; i++) {
		record.count = 0;
		put_use(&record, c2c, &line->uses[i]);
		json_object_array_add(uses, named_row_to_json(&record));
	}
	json_object_object_add(object, "accesses", uses);
	return object;
}

void c2c_print_json(const struct c2c_profile *c2c)
{
	const struct zibs_cpu *cpu = &c2c->selection->inputs[0].recording->cpu;
	struct json_object *document = json_object_new_object();
	g_auto(GStrv) notes = c2c_notes(c2c);
	struct line_walk walk = { .c2c = c2c };

	json_put(document, "generation", cell_text(zibs_cpu_generation(cpu)));
	json_put(document, "inferred", cell_flag(is_inferred(c2c)));
	json_put(document, "physical", cell_flag(c2c->physical));
	json_put(document, "samples", cell_number(c2c->addressed));
	json_put(document, "contended_lines", cell_number(c2c->line_count));
	json_put(document, "transfers", cell_number(c2c->total.transfers));
	json_object_object_add(document, "notes", notes_to_json(notes));
	json_print_with_array(document, "cache_lines", next_line, &walk);
}
