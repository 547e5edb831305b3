// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/sums.h"
#include "record/summary.h"

void summary_print_source(const struct zibs_sampler *sampler)
{
	enum zibs_ibs_status status = zibs_sampler_recording(sampler)->cpu.ibs_status;
	bool curable = status == ZIBS_IBS_PRESENT || status == ZIBS_IBS_HIDDEN_BY_FIRMWARE;
	struct zibs_error why;
	bool timer = zibs_sampler_source(sampler, &why) == ZIBS_SOURCE_TIMER;

	if (*why.cause)
		note("%s: %s%s%s", timer ? "using the timer, not IBS" : "using perf's IBS driver",
		     why.cause, curable ? "; " : "", curable ? why.remedy : "");
}

size_t summary_print_notes(const struct zibs_sampler *sampler, size_t printed)
{
	for (; zibs_sampler_note(sampler, printed); printed++)
		note("%s", zibs_sampler_note(sampler, printed));
	return printed;
}

/* Only the module measures it, so other events beside its own are left out. */
static void print_cost(const struct zibs_sampler *sampler)
{
	const struct zibs_recording *recording = zibs_sampler_recording(sampler);
	struct zibs_unit_totals totals = { 0 };
	g_autofree char *others = NULL;
	g_autofree char *all = NULL;

	for (uint32_t event = 0; event < recording->event_count; event++) {
		if (zibs_event_is_ibs(&recording->events[event]))
			zibs_sampler_add_totals(sampler, event, &totals);
	}
	all = duration_words(totals.nmi_ns);
	others = duration_words(totals.nmi_ns_others);
	note("IBS NMIs took %s of CPU time, of which other tasks paid %s", all,
	     totals.nmi_ns_others ? others : "none");
}

static void print_timer(const struct zibs_sampler *sampler)
{
	const struct zibs_event *timer = zibs_recording_timer(zibs_sampler_recording(sampler));
	struct zibs_unit_totals totals = { 0 };
	uint64_t gaps;

	if (!timer)
		return;
	zibs_sampler_add_totals(sampler, timer->index, &totals);
	gaps = zibs_totals_all_causes(totals.gaps);
	note("the timer beside them took %llu, lost %" PRIu64 " and had %" PRIu64 " gap%s",
	     totals.delivered, zibs_totals_all_causes(totals.lost), gaps, gaps == 1 ? "" : "s");
}

void summary_print_result(const struct zibs_sampler *sampler, const char *file, uint64_t bytes)
{
	enum zibs_source source = zibs_sampler_source(sampler, NULL);
	const struct zibs_run_totals *run = zibs_sampler_run(sampler);
	g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *length = duration_words(run->end_ns - run->start_ns);
	struct zibs_unit_totals totals;
	uint64_t gaps;

	zibs_sampler_totals(sampler, &totals);
	gaps = zibs_totals_all_causes(totals.gaps);
	note("%llu sample%s from %s%s in %s, %" PRIu64 " lost, %" PRIu64 " gap%s; wrote %s (%s)",
	     totals.delivered, totals.delivered == 1 ? "" : "s",
	     source == ZIBS_SOURCE_PERF ? "" : "the ", source_name(source), length,
	     zibs_totals_all_causes(totals.lost), gaps, gaps == 1 ? "" : "s", file, size);
	print_timer(sampler);
	if (source == ZIBS_SOURCE_MODULE)
		print_cost(sampler);
}

static void warn_of_gaps(const struct zibs_unit_totals *totals, enum zibs_gap_cause cause,
			 const char *remedy)
{
	g_autofree char *length = duration_words(totals->gap_ns[cause]);

	if (totals->gaps[cause])
		warning("not sampling for %s of CPU time (%s); %s", length,
			zibs_gap_causes[cause].words, remedy);
}

void summary_print_warnings(const struct zibs_sampler *sampler)
{
	bool module = zibs_sampler_source(sampler, NULL) == ZIBS_SOURCE_MODULE;
	uint64_t sideband_lost = zibs_sampler_run(sampler)->sideband_lost;
	uint64_t elsewhere_ns = zibs_sampler_elsewhere_ns(sampler);
	g_autofree char *elsewhere = duration_words(elsewhere_ns);
	struct zibs_unit_totals totals;

	zibs_sampler_totals(sampler, &totals);
	if (totals.lost[ZIBS_LOSS_RING_FULL])
		warning("%llu samples found their ring full; sample less often or on fewer CPUs, or raise -m if the recorder was only held up (`zibs info` shows each CPU)",
			totals.lost[ZIBS_LOSS_RING_FULL]);
	warn_of_gaps(&totals, ZIBS_GAP_THROTTLE,
		     module ? "sample less often, or raise --max-overhead" :
			      "sample less often, or raise kernel.perf_event_max_sample_rate");
	warn_of_gaps(&totals, ZIBS_GAP_FOREIGN, "stop other profilers, or record fewer events");
	warn_of_gaps(&totals, ZIBS_GAP_LOCKDOWN, "record again, which will leave out the kernel");
	warn_of_gaps(
		&totals, ZIBS_GAP_PRIVILEGE,
		"the kernel then ends perf's sampling, which only root can resume, a moment later; if it left a daemon behind, that time is a lower bound");
	if (elsewhere_ns)
		warning("the rank left the CPUs that it was bound to, and is not sampled for %s of CPU time; bind it in the launcher alone, or not at all",
			elsewhere);
	else if (sideband_lost == ZIBS_UNKNOWN && zibs_sampler_escapes(sampler))
		warning("a set-uid program ran, which hides a process's mappings until root reads them anew, so some samples have no name");
	else if (sideband_lost == ZIBS_UNKNOWN && !zibs_sampler_polls(sampler))
		warning("records of mappings and tasks may be missing, so what they may have changed has no name");
	else if (sideband_lost && sideband_lost != ZIBS_UNKNOWN)
		warning("%" PRIu64
			" records of mappings and tasks were lost, so what they may have changed has no name",
			sideband_lost);
	if (!totals.delivered && !zibs_totals_all_causes(totals.lost))
		warning("no samples: the target hardly ran, or a filter rejected all; record for longer or sample more often");
}
