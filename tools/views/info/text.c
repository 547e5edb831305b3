// SPDX-License-Identifier: GPL-2.0-or-later
/* `zibs info` for people. */
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/sums.h"
#include "output/terminal.h"
#include "views/info/print.h"

#define LABEL_WIDTH 11
#define BRIEF_ROWS 16

/* Prints nothing if the text is empty. */
static __printf(3, 4) void print_line(const char *label, enum style style, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = terminal_safe(text);
	if (!*safe)
		return;
	printf("%-*s", LABEL_WIDTH, label);
	print_wrapped(style, safe, LABEL_WIDTH);
}

static void print_file(const struct input *input)
{
	const struct zibs_summary *summary = input->summary;
	g_autofree char *size = g_format_size_full(summary->file_bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *lost = input_lost_sideband(input);

	print_line("File", STYLE_PLAIN, "%s: %s format %u, %s%s", input->name, summary->format,
		   summary->format_version, size, summary->complete ? ", complete" : "");
	if (!summary->complete) {
		print_line("", STYLE_HOT, "incomplete: %s", summary->damage.cause);
		print_line("", STYLE_PLAIN, "%s", summary->damage.remedy);
	}
	if (lost)
		print_line("", STYLE_WARM, "%s", lost);
}

static void print_machine(const struct input *input)
{
	const struct zibs_recording *recording = input->recording;
	const struct zibs_run_totals *run = &input->summary->run;
	const char *generation = zibs_cpu_generation(&recording->cpu);
	g_autofree char *duration = duration_words(run_length_ns(run));
	g_autofree char *started = info_start_date(input);
	g_autoptr(GString) cpu = g_string_new(zibs_cpu_brand(&recording->cpu));

	if (generation)
		g_string_append_printf(cpu, " (%s)", generation);
	if (recording->topology.count)
		g_string_append_printf(cpu, "%s%u CPU%s", cpu->len ? ", " : "",
				       recording->topology.count,
				       recording->topology.count == 1 ? "" : "s");
	print_line("Target", STYLE_PLAIN, "%s", recording->target);
	print_line("Host", STYLE_PLAIN, "%s", recording->hostname);
	print_line("Kernel", STYLE_PLAIN, "%s", recording->kernel_release);
	print_line("CPU", STYLE_PLAIN, "%s", cpu->str);
	print_line("Source", STYLE_PLAIN, "%s", source_name(recording->source));
	if (*recording->zibs_version)
		print_line("Recorder", STYLE_PLAIN, "%s %s", input->summary->format,
			   recording->zibs_version);
	print_line("Started", STYLE_PLAIN, "%s", started ?: "");
	print_line("Duration", STYLE_PLAIN, "%s", run->end_ns ? duration : "");
}

static void print_settings(const struct zibs_event *event)
{
	g_autoptr(GString) words = g_string_new(event->name);
	g_autofree char *filter = filter_words(event);

	if (event->rate_hz)
		g_string_append_printf(words, ", %u samples a second", event->rate_hz);
	else if (event->period)
		g_string_append_printf(words, ", every %" PRIu64 " %s", event->period,
				       period_unit(event));
	if (event->flags & ZIBS_EVENT_THROUGH_IBS)
		g_string_append(words, ", sampled by IBS without its registers");
	if (event->flags & ZIBS_EVENT_IMPRECISE)
		g_string_append(words, ", imprecise");
	if (event->flags & ZIBS_SAMPLER_USER_ONLY)
		g_string_append(words, ", user only");
	if (event->flags & ZIBS_SAMPLER_KERNEL_ONLY)
		g_string_append(words, ", kernel only");
	if (filter)
		g_string_append_printf(words, ", only %s", filter);
	putchar('\n');
	print_line("Event", STYLE_BOLD, "%s", words->str);
}

static bool some(uint64_t total)
{
	return total && total != ZIBS_UNKNOWN;
}

static void print_total(const char *label, uint64_t total, enum style style_if_some)
{
	if (total == ZIBS_UNKNOWN)
		print_line(label, STYLE_DIM, "not known");
	else
		print_line(label, total ? style_if_some : STYLE_PLAIN, "%" PRIu64, total);
}

static const char *cause_words(const struct zibs_cause *cause)
{
	return cause->words ?: "a cause that a newer zibs knows";
}

static void print_totals(uint64_t samples, const struct zibs_unit_totals *totals)
{
	print_total("  samples", samples, STYLE_PLAIN);
	print_total("  filtered", totals->filtered, STYLE_PLAIN);
	print_total("  lost", zibs_totals_all_causes(totals->lost), STYLE_WARM);
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++)
		if (some(totals->lost[i]))
			print_line("", STYLE_PLAIN, "%llu: %s", totals->lost[i],
				   cause_words(&zibs_loss_causes[i]));
	print_total("  gaps", zibs_totals_all_causes(totals->gaps), STYLE_WARM);
	for (size_t i = 0; i < ZIBS_CAUSE_SLOTS; i++) {
		g_autofree char *length = duration_words(totals->gap_ns[i]);

		if (some(totals->gaps[i]))
			print_line("", STYLE_PLAIN, "%llu: %s, for %s", totals->gaps[i],
				   cause_words(&zibs_gap_causes[i]),
				   some(totals->gap_ns[i]) ? length : "an unknown time");
	}
	if (some(totals->nmi_ns)) {
		g_autofree char *all = duration_words(totals->nmi_ns);
		g_autofree char *others = duration_words(totals->nmi_ns_others);

		print_line("  NMIs", STYLE_PLAIN, "%s in handlers", all);
		if (some(totals->nmi_ns_others))
			print_line("", STYLE_PLAIN, "%s of that outside the target", others);
	}
	if (some(totals->empty_nmis))
		print_line("", STYLE_PLAIN, "%llu came without a sample", totals->empty_nmis);
}

static struct table *table_with(const char *const *titles)
{
	struct table *table = table_new();

	for (; *titles; titles++)
		table_add_column(table, *titles, NULL, 0);
	return table;
}

static void print_table(const struct table *table, size_t all_rows, const char *what)
{
	size_t rows = table_rows(table);

	if (rows) {
		putchar('\n');
		table_print_text(table, 0);
	}
	if (rows && rows < all_rows)
		printf("and %zu more %s, which --verbose lists\n", all_rows - rows, what);
}

static void add_place(struct table *table, const struct input *input, uint32_t event, uint32_t cpu)
{
	table_add(table, cell_text(input->recording->events[event].name));
	table_add(table, cpu == ZIBS_ANY_CPU ? cell_null() : cell_number(cpu));
}

/* Of a large machine, the brief form has only the CPUs that missed something. */
static void print_cpus(const struct input *input, bool verbose)
{
	g_autoptr(Table) table = table_with((const char *[]){ "event", "cpu", "samples", "filtered",
							      "lost", "gaps", "NMI ms", NULL });
	size_t count = input->summary->cpu_totals_count;

	for (size_t i = 0; i < count; i++) {
		const struct zibs_cpu_totals *cpu = &input->summary->cpu_totals[i];
		uint64_t lost = zibs_totals_all_causes(cpu->totals.lost);
		uint64_t gaps = zibs_totals_all_causes(cpu->totals.gaps);

		if (!verbose && count > BRIEF_ROWS && !some(lost) && !some(gaps))
			continue;
		add_place(table, input, cpu->event, cpu->cpu);
		table_add(table, cell_total(cpu->totals.delivered));
		table_add(table, cell_total(cpu->totals.filtered));
		table_add(table, cell_total(lost));
		table_add(table, cell_total(gaps));
		table_add(table, cpu->totals.nmi_ns == ZIBS_UNKNOWN ?
					 cell_null() :
					 cell_real((double)cpu->totals.nmi_ns / 1e6));
	}
	print_table(table, count, "rows without a loss");
}

static void print_gaps(const struct input *input, bool verbose)
{
	g_autoptr(Table) table =
		table_with((const char *[]){ "event", "cpu", "gap", "from second", "for", NULL });
	const struct zibs_summary *summary = input->summary;

	for (size_t i = 0; i < summary->gap_count && (verbose || i < BRIEF_ROWS); i++) {
		const struct zibs_gap *gap = &summary->gaps[i];
		g_autofree char *length = duration_words(gap->end_ns - gap->start_ns);

		add_place(table, input, gap->event, gap->cpu);
		table_add(table, cell_text(cause_words(&zibs_gap_causes[gap->cause])));
		table_add(table,
			  cell_time(gap->start_ns - MIN(gap->start_ns, summary->run.start_ns)));
		table_add(table, cell_text(length));
	}
	print_table(table, summary->gap_count, "gaps");
}

static void print_binaries(const struct zibs_summary *summary)
{
	g_autoptr(Table) table = table_with((const char *[]){ "build id", "mapped", NULL });

	for (size_t i = 0; i < summary->binary_count; i++) {
		g_autofree char *build_id = info_build_id(&summary->binaries[i]);

		table_add(table, cell_text(build_id));
		table_add(table, cell_text(summary->binaries[i].name));
	}
	print_table(table, summary->binary_count, "binaries");
}

void info_print_text(const struct input *input, bool verbose)
{
	pager_start();
	print_file(input);
	print_machine(input);
	for (uint32_t i = 0; i < input->recording->event_count; i++) {
		print_settings(&input->recording->events[i]);
		print_totals(input->summary->samples[i], &input->summary->totals[i]);
	}
	if (input->summary->readings) {
		putchar('\n');
		print_line("Bandwidth", STYLE_PLAIN,
			   "%" PRIu64 " readings, which `zibs bandwidth -i` shows",
			   input->summary->readings);
	}
	print_cpus(input, verbose);
	print_gaps(input, verbose);
	if (verbose)
		print_binaries(input->summary);
}
