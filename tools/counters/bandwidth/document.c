// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/words.h"
#include "counters/bandwidth/document.h"
#include "lib/count/uncore.h"

/* Intervals are printed as they end, so their columns cannot be fitted. */
#define TIME_WIDTH 9
#define PLACE_WIDTH 12
#define FIGURE_WIDTH 7
#define FULL_COUNT 0.995

static const char *const verdict_names[] = {
	[VERDICT_NOT_BOUND] = "not-bound",	   [VERDICT_PHASES] = "bound-in-phases",
	[VERDICT_CHANNEL_BOUND] = "channel-bound", [VERDICT_BOUND] = "bound",
	[VERDICT_ABOVE_PEAK] = "above-peak",	   [VERDICT_MAYBE_BOUND] = "maybe-bound",
};

static const char *const peak_source_names[] = {
	[PEAK_GIVEN] = "option",
	[PEAK_CLOCK] = "clock",
	[PEAK_SMBIOS] = "smbios",
};

static const char *const reason_names[] = {
	[ZIBS_FIGURE_STARVED] = "no-counter",
	[ZIBS_FIGURE_SPOILED] = "spoiled",
	[ZIBS_FIGURE_ABSENT] = "no-counter",
};

static struct cell place_cell(int place)
{
	return place == ZIBS_ALL ? cell_null() : cell_number(place);
}

static struct cell figure_cell(const struct bandwidth_row *row, enum bandwidth_metric metric)
{
	double value = row->figures[metric].value;
	bool bytes = metric >= BANDWIDTH_READ_BYTES && metric <= BANDWIDTH_TOTAL_BYTES;

	return bytes && value < 0x1p63 ? cell_number(llround(value)) : cell_real(value);
}

static enum bandwidth_metric latency_metric(const struct bandwidth_result *result)
{
	return bandwidth_total(result)->figures[BANDWIDTH_L3_LATENCY_NS].status ==
			       ZIBS_FIGURE_ABSENT ?
		       BANDWIDTH_L3_LATENCY_CYCLES :
		       BANDWIDTH_L3_LATENCY_NS;
}

/* What people read across the columns of the memory's figures, in place of them; or null. */
static struct cell memory_excuse(const struct bandwidth_row *row)
{
	enum zibs_figure_status status = row->figures[BANDWIDTH_TOTAL].status;

	if (status == ZIBS_FIGURE_SPOILED)
		return cell_spilling("not measured (spoiled)", STYLE_WARM);
	if (status != ZIBS_FIGURE_MEASURED)
		return cell_spilling("not measured (no counter)", STYLE_WARM);
	return row->empty ? cell_spilling("no traffic", STYLE_DIM) : cell_null();
}

/* A figure that people see too. The last of a set has the excuse for them all, if there is one. */
struct shown_figure {
	const char *title;
	const char *format;
	bool is_last;
};

static void put_figure(struct doc *parent, const char *name, unsigned int place,
		       const struct shown_figure *shown, struct cell cell, struct cell excuse)
{
	const struct column column = { name, shown->title, COLUMN_PLACE(place) | COLUMN_RIGHT,
				       .width = FIGURE_WIDTH };
	g_autofree char *words = NULL;

	if (doc_is_for_people(parent) && excuse.kind != CELL_NULL) {
		cell = shown->is_last ? excuse : cell_text("");
	} else if (doc_is_for_people(parent) && cell.kind != CELL_NULL) {
		words = g_strdup_printf(shown->format, cell.real);
		cell = cell_styled(cell_text(words), cell.style);
	}
	doc_put_column(parent, &column, cell);
}

static void put_metrics(struct doc *parent, const struct bandwidth_result *result,
			const struct bandwidth_row *row)
{
	static const struct shown_figure shown[BANDWIDTH_METRICS] = {
		[BANDWIDTH_READ] = { "Read\nGB/s", "%.3f" },
		[BANDWIDTH_WRITE] = { "Write\nGB/s", "%.3f" },
		[BANDWIDTH_TOTAL] = { "Total\nGB/s", "%.3f" },
		[BANDWIDTH_L3_MISS_RATE] = { "L3 miss\nrate", "%.1f%%" },
		[BANDWIDTH_L3_LATENCY_NS] = { "Latency\nns", "%.0f", true },
		[BANDWIDTH_L3_LATENCY_CYCLES] = { "Latency\ncycles", "%.0f", true },
	};
	enum zibs_figure_status l3 = row->figures[BANDWIDTH_L3_MISS_RATE].status;
	struct cell l3_excuse = l3 == ZIBS_FIGURE_MEASURED ?
					cell_null() :
					cell_spilling("not measured", STYLE_WARM);

	for (enum bandwidth_metric metric = 0; metric < BANDWIDTH_METRICS; metric++) {
		const char *name = bandwidth_metric_names[metric];
		struct cell cell = figure_cell(row, metric);

		if (metric <= BANDWIDTH_TOTAL)
			put_figure(parent, name, 0, &shown[metric], cell, memory_excuse(row));
		else if (l3 != ZIBS_FIGURE_ABSENT &&
			 (metric == BANDWIDTH_L3_MISS_RATE || metric == latency_metric(result)))
			put_figure(parent, name, 1, &shown[metric], cell, l3_excuse);
		else
			doc_value(parent, name, cell);
	}
}

static void put_row(struct doc *parent, const struct bandwidth_result *result,
		    const struct bandwidth_row *row)
{
	static const struct shown_figure share = { "Share\nof peak", "%.1f%%", true };
	const struct zibs_figure *total = &row->figures[BANDWIDTH_TOTAL];
	enum style heat = row->verdict >= VERDICT_BOUND ? STYLE_HOT : STYLE_PLAIN;

	doc_value(parent, "socket", place_cell(row->socket));
	doc_value(parent, "channel", place_cell(row->channel));
	put_metrics(parent, result, row);
	doc_value(parent, "peak_gb_s", cell_real(row->peak_gb_s));
	put_figure(parent, "peak_share", 0, &share,
		   cell_styled(cell_percent(row->peak_percent), heat), memory_excuse(row));
	doc_value(parent, "verdict", cell_text(verdict_names[row->verdict]));
	doc_value(parent, "bound_share", cell_percent(row->bound_percent));
	doc_value(parent, "imbalance", cell_real(row->imbalance));
	doc_value(parent, "imbalanced",
		  isnan(row->imbalance) ? cell_null() :
					  cell_flag(row->imbalance >= IMBALANCE_LIMIT));
	doc_value(parent, "counted", cell_percent(100 * total->counted));
	doc_value(parent, "status",
		  cell_text(total->status == ZIBS_FIGURE_MEASURED ? "measured" : "not measured"));
	doc_value(parent, "reason", cell_text(reason_names[total->status]));
}

static void put_time(struct doc *parent, const struct bandwidth_result *result)
{
	const struct column elapsed = { "elapsed", result->whole_run ? NULL : "Seconds",
					.width = TIME_WIDTH };

	doc_value(parent, "time", cell_time(result->end_ns));
	doc_put_column(parent, &elapsed,
		       cell_decimals(result->elapsed, doc_is_for_people(parent) ? 3 : 0));
	doc_value(parent, "seconds", cell_real(result->seconds));
}

static void put_method(struct doc *parent, const struct bandwidth_result *result)
{
	doc_value(parent, "approximate", cell_flag(result->layout->doubt));
	doc_value(parent, "source", cell_text(source_name(result->layout->source)));
	doc_value(parent, "counters", cell_text(zibs_bank_name(result->layout->memory_bank)));
	doc_value(parent, "peak_source", cell_text(peak_source_names[result->peak_source]));
}

static void put_scope(struct doc *parent, const struct bandwidth_row *row)
{
	static const struct column place = { "scope", "", COLUMN_FOR_PEOPLE, .width = PLACE_WIDTH };
	const char *scope = row->socket == ZIBS_ALL  ? "machine" :
			    bandwidth_is_socket(row) ? "socket" :
						       "channel";
	g_autofree char *words = row->channel != ZIBS_ALL ?
					 g_strdup_printf("  channel %d", row->channel) :
					 g_strdup_printf("socket %d", row->socket);

	doc_value(parent, "scope", cell_text(scope));
	doc_put_column(parent, &place, cell_text(row->socket == ZIBS_ALL ? scope : words));
}

/* The machine, and then each socket followed by its channels. */
static void add_table(struct doc *document, const struct bandwidth_result *result, bool per_channel)
{
	struct doc *table = doc_table(document, "rows");

	for_each_row(row, result) {
		bool adds_nothing = (row->socket == ZIBS_ALL && result->socket_count == 1) ||
				    (row->channel != ZIBS_ALL && !per_channel);
		struct doc *line;

		if (adds_nothing && doc_is_for_people(document))
			continue;
		line = doc_row(table, ROW_DATA);
		put_time(line, result);
		put_scope(line, row);
		put_row(line, result, row);
		put_method(line, result);
	}
}

/* The machine, which holds the sockets, which hold their channels. */
static void add_tree(struct doc *document, const struct bandwidth_result *result)
{
	struct doc *sockets, *channels = NULL;

	put_time(document, result);
	put_method(document, result);
	put_row(document, result, bandwidth_total(result));
	sockets = doc_list(document, "sockets");
	for_each_row(row, result) {
		if (bandwidth_is_socket(row)) {
			struct doc *socket = doc_section(sockets, NULL);

			put_row(socket, result, row);
			channels = doc_list(socket, "channels");
		} else if (row->channel != ZIBS_ALL) {
			put_row(doc_section(channels, NULL), result, row);
		}
	}
}

static void add_title(struct doc *document, const struct bandwidth_result *result)
{
	g_autofree char *bank = g_ascii_strup(zibs_bank_name(result->layout->memory_bank), -1);
	g_autofree char *length =
		result->whole_run ? g_strdup_printf(" over %.3f s", result->seconds) : g_strdup("");

	doc_title(document, "Memory traffic of the whole machine%s (%s counters through %s%s)",
		  length, bank,
		  result->layout->source == ZIBS_SOURCE_MODULE ? "the module" : "perf",
		  result->layout->doubt ? ", approximate" : "");
}

static char *latency_in_words(const struct bandwidth_result *result,
			      const struct bandwidth_row *row)
{
	enum bandwidth_metric metric = latency_metric(result);

	if (isnan(row->figures[metric].value))
		return g_strdup("the L3 miss latency, which would tell, was not measured");
	return g_strdup_printf("an L3 miss waits %.0f %s", row->figures[metric].value,
			       metric == BANDWIDTH_L3_LATENCY_NS ? "ns" : "cycles");
}

static void add_verdict(struct doc *document, const struct bandwidth_result *result,
			const struct bandwidth_row *row)
{
	static const char *const sources[] = {
		[PEAK_UNKNOWN] = "nothing",
		[PEAK_GIVEN] = "--peak",
		[PEAK_CLOCK] = "the memory clock",
		[PEAK_SMBIOS] = "SMBIOS",
	};
	g_autofree char *share =
		g_strdup_printf("%.1f%% of its peak of %.1f GB/s (from %s)", row->peak_percent,
				row->peak_gb_s, sources[result->peak_source]);
	g_autofree char *latency = latency_in_words(result, row);

	if (row->verdict == VERDICT_NOT_BOUND)
		doc_paragraph(document, STYLE_GOOD, "Socket %d is not bandwidth-bound: %s.",
			      row->socket, share);
	else if (row->verdict == VERDICT_MAYBE_BOUND && row->peak_percent >= LOADED_PERCENT)
		doc_paragraph(
			document, STYLE_WARM,
			"Socket %d may be bandwidth-bound: %s, where some parts level off, and %s.",
			row->socket, share, latency);
	else if (row->verdict == VERDICT_MAYBE_BOUND)
		doc_paragraph(
			document, STYLE_WARM,
			"Socket %d may be bandwidth-bound: only %s, but %s. One CPU die's link may be full, or the memory remote.",
			row->socket, share, latency);
	else if (row->verdict == VERDICT_PHASES)
		doc_paragraph(document, STYLE_WARM,
			      "Socket %d is bandwidth-bound %.0f%% of the time; its mean is %s.",
			      row->socket, row->bound_percent, share);
	else if (row->verdict == VERDICT_CHANNEL_BOUND)
		doc_paragraph(document, STYLE_HOT,
			      "Socket %d is bandwidth-bound on channel %d, though only at %s.",
			      row->socket, row->busiest, share);
	else if (row->verdict == VERDICT_BOUND && row->peak_percent < BOUND_PERCENT)
		doc_paragraph(document, STYLE_HOT, "Socket %d is bandwidth-bound: %s, and %s.",
			      row->socket, share, latency);
	else if (row->verdict == VERDICT_BOUND)
		doc_paragraph(document, STYLE_HOT, "Socket %d is bandwidth-bound: %s.", row->socket,
			      share);
	else if (row->verdict == VERDICT_ABOVE_PEAK)
		doc_paragraph(document, STYLE_HOT, "Socket %d has no verdict: %s.", row->socket,
			      share);
	else
		doc_paragraph(document, STYLE_PLAIN, "Socket %d has no verdict: %s.", row->socket,
			      isnan(row->figures[BANDWIDTH_TOTAL].value) ?
				      "its traffic was not measured" :
				      "its peak is unknown; give it with --peak");
}

static void add_balance(struct doc *document, const struct bandwidth_row *row)
{
	if (row->imbalance >= IMBALANCE_LIMIT)
		doc_paragraph(
			document, STYLE_WARM,
			"Its channels are imbalanced: channel %d carries %.2f times the mean. Check NUMA placement, and that the DIMMs are alike.",
			row->busiest, row->imbalance);
	else if (!isnan(row->imbalance))
		doc_paragraph(document, STYLE_PLAIN,
			      "Its channels are balanced: the busiest carries %.2f times the mean.",
			      row->imbalance);
}

static void add_gaps(GArray *notes, const struct zibs_figure *figure, const char *what)
{
	if (figure->status == ZIBS_FIGURE_SPOILED)
		note_list_add(
			notes, "spoiled",
			"%s was not measured for part or all of the run: another tool wrote to its counters, or one saturated.",
			what);
	else if (figure->status == ZIBS_FIGURE_STARVED)
		note_list_add(
			notes, "starved",
			"%s was not measured for part or all of the run: another tool held its counters, their CPUs were offline, or the run was too short for every event to have its turn.",
			what);
	else if (figure->patched)
		note_list_add(
			notes, "patched",
			"%s was not measured for a moment, and is scaled up from the rest of the run.",
			what);
	else if (figure->status == ZIBS_FIGURE_MEASURED && figure->counted < FULL_COUNT)
		note_list_add(
			notes, "multiplexed",
			"%s is an estimate: its events were multiplexed, each counting at least %.0f%% of the time.",
			what, floor(100 * figure->counted));
}

GArray *bandwidth_notes(const struct bandwidth_result *result)
{
	static const char *const doubts[] = {
		[ZIBS_DOUBT_EARLY_DF] =
			"The figures are approximate: Zen 1 to 3 count reads and writes together in the data fabric, by events that AMD defines for NPS1 alone",
		[ZIBS_DOUBT_UNEVEN_UMCS] =
			"The figures are approximate: this CPU's UMC counters do not divide among its channels, so their order is assumed",
		[ZIBS_DOUBT_NARROW_UMCS] =
			"The figures are approximate: with LPDDR, 64 bytes a command is assumed",
		[ZIBS_DOUBT_UNKNOWN] =
			"The figures are approximate, says the zibs that recorded them",
	};
	const struct bandwidth_row *whole = bandwidth_total(result);
	GArray *notes = note_list_new();

	if (result->layout->doubt)
		note_list_add(notes, "approximate", "%s.", doubts[result->layout->doubt]);
	add_gaps(notes, &whole->figures[BANDWIDTH_TOTAL], "Memory traffic");
	add_gaps(notes, &whole->figures[BANDWIDTH_L3_MISS_RATE], "L3 traffic");
	if (whole->verdict == VERDICT_ABOVE_PEAK)
		note_list_add(
			notes, "above_peak",
			"A socket or channel is above its peak, so the count or the peak is wrong; --peak is one socket's, in GB/s.");
	if (whole->figures[BANDWIDTH_TOTAL_BYTES].value == 0)
		note_list_add(
			notes, "no_traffic",
			"The counters ran and saw no traffic at all; a hypervisor or firmware may hold them at zero.");
	return notes;
}

void bandwidth_document(struct doc *document, const struct bandwidth_result *result,
			bool per_channel, size_t intervals)
{
	g_autoptr(GArray) notes = bandwidth_notes(result);

	if (!result->whole_run)
		doc_set_interval(document, intervals > 0);
	if (result->whole_run || !intervals)
		add_title(document, result);
	if (doc_is_for_people(document) || doc_is_flat(document))
		add_table(document, result, per_channel || result->whole_run);
	else
		add_tree(document, result);
	doc_break(document);
	for_each_row(row, result) {
		if (result->whole_run && bandwidth_is_socket(row)) {
			add_verdict(document, result, row);
			add_balance(document, row);
		}
	}
	doc_add_notes(document, notes);
}

void bandwidth_uprof_document(struct doc *document, const struct bandwidth_result *result,
			      size_t intervals)
{
	const struct bandwidth_row *whole = bandwidth_total(result);
	g_autoptr(GArray) notes = bandwidth_notes(result);

	if (!result->whole_run)
		doc_set_interval(document, intervals > 0);
	doc_value(document, "Total Mem Bw (GB/s)", figure_cell(whole, BANDWIDTH_TOTAL));
	doc_value(document, "Total Mem RdBw (GB/s)", figure_cell(whole, BANDWIDTH_READ));
	doc_value(document, "Total Mem WrBw (GB/s)", figure_cell(whole, BANDWIDTH_WRITE));
	doc_add_notes(document, notes);
}
