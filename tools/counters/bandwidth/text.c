// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs bandwidth` for people. Its columns have fixed widths, since intervals print as they end. */
#include <math.h>
#include <stdio.h>

#include "base/diag.h"
#include "counters/bandwidth/print.h"
#include "lib/count/uncore.h"
#include "output/notes.h"
#include "output/terminal.h"

#define TIME_WIDTH 9
#define PLACE_WIDTH 12
#define WIDTH 9
#define MEMORY_COLUMNS 4
#define L3_COLUMNS 2
#define FULL_COUNT 0.995

static bool has_l3(const struct bandwidth_view *view)
{
	return bandwidth_machine(view)->figures[BANDWIDTH_L3_MISS_RATE].status !=
	       ZIBS_FIGURE_ABSENT;
}

static enum bandwidth_metric latency_metric(const struct bandwidth_view *view)
{
	return bandwidth_machine(view)->figures[BANDWIDTH_L3_LATENCY_NS].status ==
			       ZIBS_FIGURE_ABSENT ?
		       BANDWIDTH_L3_LATENCY_CYCLES :
		       BANDWIDTH_L3_LATENCY_NS;
}

static void print_titles(const struct bandwidth_view *view)
{
	const char *unit = latency_metric(view) == BANDWIDTH_L3_LATENCY_NS ? "ns" : "cycles";
	const char *const titles[2][1 + MEMORY_COLUMNS + L3_COLUMNS] = {
		{ "", "Read", "Write", "Total", "Share", "L3 miss", "Latency" },
		{ "Seconds", "GB/s", "GB/s", "GB/s", "of peak", "rate", unit },
	};

	for (size_t line = 0; line < G_N_ELEMENTS(titles); line++) {
		fputs(terminal_style(STYLE_BOLD), stdout);
		if (!view->whole_run)
			printf("%*s  ", TIME_WIDTH, titles[line][0]);
		printf("%*s", PLACE_WIDTH, "");
		for (int i = 1; i <= MEMORY_COLUMNS + (has_l3(view) ? L3_COLUMNS : 0); i++)
			printf("%*s", WIDTH, titles[line][i]);
		printf("%s\n", terminal_style(STYLE_PLAIN));
	}
}

static void print_value(double value, int decimals, const char *unit)
{
	if (isfinite(value))
		printf(" %*.*f%s", WIDTH - 1 - (int)strlen(unit), decimals, value, unit);
	else
		printf("%*s", WIDTH, "-");
}

static void print_across(int columns, enum style style, const char *text)
{
	printf("%s%*s%s", terminal_style(style), columns * WIDTH, text,
	       terminal_style(STYLE_PLAIN));
}

static void print_memory(const struct bandwidth_row *row)
{
	enum zibs_figure_status status = row->figures[BANDWIDTH_TOTAL].status;

	if (status != ZIBS_FIGURE_MEASURED) {
		print_across(MEMORY_COLUMNS, STYLE_WARM,
			     status == ZIBS_FIGURE_SPOILED ? "not measured (spoiled)" :
							     "not measured (no counter)");
		return;
	}
	if (row->empty) {
		print_across(MEMORY_COLUMNS, STYLE_DIM, "no traffic");
		return;
	}
	for (int metric = BANDWIDTH_READ; metric <= BANDWIDTH_TOTAL; metric++)
		print_value(row->figures[metric].value, 3, "");
	fputs(terminal_style(row->verdict >= VERDICT_BOUND ? STYLE_HOT : STYLE_PLAIN), stdout);
	print_value(row->peak_percent, 1, "%");
	fputs(terminal_style(STYLE_PLAIN), stdout);
}

static void print_l3(const struct bandwidth_view *view, const struct bandwidth_row *row)
{
	const struct zibs_figure *rate = &row->figures[BANDWIDTH_L3_MISS_RATE];

	if (rate->status == ZIBS_FIGURE_MEASURED) {
		print_value(rate->value, 1, "%");
		print_value(row->figures[latency_metric(view)].value, 0, "");
	} else if (rate->status != ZIBS_FIGURE_ABSENT) {
		print_across(L3_COLUMNS, STYLE_WARM, "not measured");
	}
}

static char *place_of(const struct bandwidth_row *row)
{
	if (row->channel != ZIBS_ALL)
		return g_strdup_printf("  channel %d", row->channel);
	return row->socket == ZIBS_ALL ? g_strdup("machine") :
					 g_strdup_printf("socket %d", row->socket);
}

static void print_rows(const struct bandwidth_view *view, bool per_channel)
{
	for_each_row(row, view) {
		g_autofree char *place = place_of(row);

		if ((row->socket == ZIBS_ALL && view->socket_count == 1) ||
		    (row->channel != ZIBS_ALL && !per_channel))
			continue;
		if (!view->whole_run)
			printf("%*.3f  ", TIME_WIDTH, view->elapsed);
		printf("%-*s", PLACE_WIDTH, place);
		print_memory(row);
		print_l3(view, row);
		putchar('\n');
	}
}

static __printf(2, 3) void say(enum style style, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	print_wrapped(style, text, 0);
}

static void print_heading(const struct bandwidth_view *view)
{
	g_autofree char *bank = g_ascii_strup(zibs_bank_name(view->layout->memory_bank), -1);
	g_autofree char *length =
		view->whole_run ? g_strdup_printf(" over %.3f s", view->seconds) : g_strdup("");

	say(STYLE_BOLD, "Memory traffic of the whole machine%s (%s counters through %s%s)", length,
	    bank, view->layout->source == ZIBS_SOURCE_MODULE ? "the module" : "perf",
	    view->layout->doubt ? ", approximate" : "");
	putchar('\n');
	print_titles(view);
}

void bandwidth_print_interval(const struct bandwidth_view *view, bool per_channel, bool first)
{
	if (first)
		print_heading(view);
	print_rows(view, per_channel);
}

static char *latency_in_words(const struct bandwidth_view *view, const struct bandwidth_row *row)
{
	enum bandwidth_metric metric = latency_metric(view);

	if (isnan(row->figures[metric].value))
		return g_strdup("the L3 miss latency, which would tell, was not measured");
	return g_strdup_printf("an L3 miss waits %.0f %s", row->figures[metric].value,
			       metric == BANDWIDTH_L3_LATENCY_NS ? "ns" : "cycles");
}

static void print_verdict(const struct bandwidth_view *view, const struct bandwidth_row *row)
{
	static const char *const sources[] = {
		[PEAK_UNKNOWN] = "nothing",
		[PEAK_GIVEN] = "--peak",
		[PEAK_CLOCK] = "the memory clock",
		[PEAK_SMBIOS] = "SMBIOS",
	};
	g_autofree char *share =
		g_strdup_printf("%.1f%% of its peak of %.1f GB/s (from %s)", row->peak_percent,
				row->peak_gb_s, sources[view->peak_source]);
	g_autofree char *latency = latency_in_words(view, row);

	if (row->verdict == VERDICT_NOT_BOUND)
		say(STYLE_GOOD, "Socket %d is not bandwidth-bound: %s.", row->socket, share);
	else if (row->verdict == VERDICT_MAYBE_BOUND && row->peak_percent >= LOADED_PERCENT)
		say(STYLE_WARM,
		    "Socket %d may be bandwidth-bound: %s, where some parts level off, and %s.",
		    row->socket, share, latency);
	else if (row->verdict == VERDICT_MAYBE_BOUND)
		say(STYLE_WARM,
		    "Socket %d may be bandwidth-bound: only %s, but %s. One CPU die's link may be full, or the memory remote.",
		    row->socket, share, latency);
	else if (row->verdict == VERDICT_PHASES)
		say(STYLE_WARM, "Socket %d is bandwidth-bound %.0f%% of the time; its mean is %s.",
		    row->socket, row->bound_percent, share);
	else if (row->verdict == VERDICT_CHANNEL_BOUND)
		say(STYLE_HOT, "Socket %d is bandwidth-bound on channel %d, though only at %s.",
		    row->socket, row->busiest, share);
	else if (row->verdict == VERDICT_BOUND && row->peak_percent < BOUND_PERCENT)
		say(STYLE_HOT, "Socket %d is bandwidth-bound: %s, and %s.", row->socket, share,
		    latency);
	else if (row->verdict == VERDICT_BOUND)
		say(STYLE_HOT, "Socket %d is bandwidth-bound: %s.", row->socket, share);
	else if (row->verdict == VERDICT_ABOVE_PEAK)
		say(STYLE_HOT, "Socket %d has no verdict: %s.", row->socket, share);
	else
		say(STYLE_PLAIN, "Socket %d has no verdict: %s.", row->socket,
		    isnan(row->figures[BANDWIDTH_TOTAL].value) ?
			    "its traffic was not measured" :
			    "its peak is unknown; give it with --peak");
}

static void print_balance(const struct bandwidth_row *row)
{
	if (row->imbalance >= IMBALANCE_LIMIT)
		say(STYLE_WARM,
		    "Its channels are imbalanced: channel %d carries %.2f times the mean. Check NUMA placement, and that the DIMMs are alike.",
		    row->busiest, row->imbalance);
	else if (!isnan(row->imbalance))
		say(STYLE_PLAIN,
		    "Its channels are balanced: the busiest carries %.2f times the mean.",
		    row->imbalance);
}

static void add_gaps(GPtrArray *caveats, const struct zibs_figure *figure, const char *what)
{
	if (figure->status == ZIBS_FIGURE_SPOILED)
		notes_add(
			caveats,
			"%s was not measured for part or all of the run: another tool wrote to its counters, or one saturated",
			what);
	else if (figure->status == ZIBS_FIGURE_STARVED)
		notes_add(
			caveats,
			"%s was not measured for part or all of the run: another tool held its counters, their CPUs were offline, or the run was too short for every event to have its turn",
			what);
	else if (figure->patched)
		notes_add(
			caveats,
			"%s was not measured for a moment, and is scaled up from the rest of the run",
			what);
	else if (figure->status == ZIBS_FIGURE_MEASURED && figure->counted < FULL_COUNT)
		notes_add(
			caveats,
			"%s is an estimate: its events were multiplexed, each counting at least %.0f%% of the time",
			what, floor(100 * figure->counted));
}

char **bandwidth_caveats(const struct bandwidth_view *view)
{
	static const char *const doubts[] = {
		[ZIBS_DOUBT_EARLY_DF] =
			"the figures are approximate: Zen 1 to 3 count reads and writes together in the data fabric, by events that AMD defines for NPS1 alone",
		[ZIBS_DOUBT_UNEVEN_UMCS] =
			"the figures are approximate: this CPU's UMC counters do not divide among its channels, so their order is assumed",
		[ZIBS_DOUBT_NARROW_UMCS] =
			"the figures are approximate: with LPDDR, 64 bytes a command is assumed",
		[ZIBS_DOUBT_UNKNOWN] =
			"the figures are approximate, says the zibs that recorded them",
	};
	const struct bandwidth_row *machine = bandwidth_machine(view);
	GPtrArray *caveats = g_ptr_array_new();

	if (view->layout->doubt)
		notes_add(caveats, "%s", doubts[view->layout->doubt]);
	add_gaps(caveats, &machine->figures[BANDWIDTH_TOTAL], "memory traffic");
	add_gaps(caveats, &machine->figures[BANDWIDTH_L3_MISS_RATE], "L3 traffic");
	if (machine->verdict == VERDICT_ABOVE_PEAK)
		notes_add(
			caveats,
			"a socket or channel is above its peak, so the count or the peak is wrong; --peak is one socket's, in GB/s");
	if (machine->figures[BANDWIDTH_TOTAL_BYTES].value == 0)
		notes_add(
			caveats,
			"the counters ran and saw no traffic at all; a hypervisor or firmware may hold them at zero");
	return notes_end(caveats);
}

void bandwidth_print_run(const struct bandwidth_view *view)
{
	g_auto(GStrv) caveats = bandwidth_caveats(view);

	print_heading(view);
	print_rows(view, true);
	putchar('\n');
	for_each_row(row, view) {
		if (bandwidth_is_socket(row)) {
			print_verdict(view, row);
			print_balance(row);
		}
	}
	for (char **caveat = caveats; *caveat; caveat++)
		say(STYLE_WARM, "Note: %s.", *caveat);
}
