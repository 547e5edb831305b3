// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "base/words.h"
#include "lib/decode/event_kinds.h"
#include "lib/errors.h"
#include "query/coverage.h"
#include "query/selection.h"

#define TIMER_MOST_MISSING 0.1 /* of its samples, beyond the share that Op misses */
#define OFF_CPU_REMEDY "record with `zibs record --off-cpu`"

/* What decides which samples are taken. Periods may differ, as shares are weighted. */
static const char *choice_difference(const struct zibs_event *a, const struct zibs_event *b)
{
	uint64_t flags = a->flags ^ b->flags;

	if (flags & ZIBS_SAMPLER_COUNT_CYCLES)
		return "ways of counting (--count-by)";
	if (flags & ZIBS_SAMPLER_USER_ONLY)
		return "filters: one has user code only, by --all-user or for want of privilege";
	if (flags & ZIBS_SAMPLER_KERNEL_ONLY)
		return "filters: one has kernel code only";
	if (flags & (ZIBS_SAMPLER_L3_MISS | ZIBS_SAMPLER_STREAMING_STORES) ||
	    a->min_latency_cycles != b->min_latency_cycles)
		return "filters in hardware";
	return NULL;
}

const char *recordings_difference(const struct zibs_recording *a, const struct zibs_recording *b)
{
	const char *difference;

	if (zibs_recording_untimed_count(a) != zibs_recording_untimed_count(b))
		return "events";
	for (uint32_t i = 0; i < zibs_recording_untimed_count(a); i++) {
		const struct zibs_event *x = &a->events[i], *y = &b->events[i];

		if (x->kind != y->kind || strcmp(x->name, y->name) != 0 ||
		    zibs_event_is_beside(x) != zibs_event_is_beside(y))
			return "events";
		difference = choice_difference(x, y);
		if (difference)
			return difference;
	}
	if (a->source != b->source)
		return "sources";
	if (a->cpu.zen != b->cpu.zen || a->cpu.ibs_caps != b->cpu.ibs_caps ||
	    a->cpu.errata != b->cpu.errata)
		return "kinds of CPU";
	return NULL;
}

static int check_alike(const struct input *inputs, size_t count, struct zibs_error *err)
{
	for (size_t i = 1; i < count; i++) {
		const char *what = recordings_difference(inputs[0].recording, inputs[i].recording);

		if (what)
			return zibs_fail(err, -EINVAL, "report them one at a time",
					 "%s and %s cannot be added up: they have different %s",
					 inputs[0].name, inputs[i].name, what);
	}
	return 0;
}

static bool is_called(const struct zibs_event *event, const char *name)
{
	g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
	size_t stem = strcspn(event->name, ":/");

	return g_strv_contains(zibs_kind_of(event)->aliases, plain) ||
	       (strlen(name) == stem && !g_ascii_strncasecmp(event->name, name, stem));
}

/* perf adds an event that never fires, to carry the side-band. */
static bool is_dummy(const struct selection *selection, uint32_t event)
{
	return is_called(&selection->events[event], "dummy") &&
	       !selection->inputs[0].summary->samples[event] && selection->event_count > 1;
}

static bool is_wanted_unasked(const struct selection *selection, uint32_t event)
{
	return !zibs_event_is_beside(&selection->events[event]) && !is_dummy(selection, event);
}

static int pick_events(struct selection *selection, const char *name, struct zibs_error *err)
{
	g_autoptr(GString) remedy = g_string_new("it has");
	bool exact = false, any = false;

	for (uint32_t i = 0; i < selection->event_count; i++) {
		selection->wanted[i] = name ? !g_ascii_strcasecmp(selection->events[i].name, name) :
					      is_wanted_unasked(selection, i);
		exact |= selection->wanted[i];
	}
	for (uint32_t i = 0; i < selection->event_count && name && !exact; i++) {
		selection->wanted[i] = is_called(&selection->events[i], name);
		any |= selection->wanted[i];
		g_string_append_printf(remedy, "%s %s", i ? "," : "", selection->events[i].name);
	}
	if (!name || exact || any)
		return 0;
	if (!strcmp(name, WALL_EVENT))
		return zibs_fail(err, -ENOENT, OFF_CPU_REMEDY, "%s has no time off the CPU",
				 selection->inputs[0].name);
	return zibs_fail(err, -ENOENT, remedy->str, "%s has no event '%s'",
			 selection->inputs[0].name, name);
}

static size_t count_timers(const struct input *inputs, size_t count)
{
	size_t timers = 0;

	for (size_t i = 0; i < count; i++)
		timers += !!zibs_recording_timer(inputs[i].recording);
	return timers;
}

static double missing_share(const struct selection *selection, uint32_t event)
{
	struct coverage coverage;
	double missing;

	coverage_measure(&coverage, selection, event);
	missing = coverage_missing_samples(&coverage);
	return missing / MAX(missing + (double)coverage.samples, 1);
}

/* perf's timer can be blind where the module is not, as after a set-uid program has started. */
static void pick_timer(struct selection *selection, size_t timers)
{
	const struct zibs_event *timer = zibs_recording_timer(selection->inputs[0].recording);

	if (!timers || !selection->wanted[0])
		return;
	if (timers < selection->input_count)
		selection->why_no_timer = "not every recording has the timer";
	else if (missing_share(selection, timer->index) >
		 missing_share(selection, 0) + TIMER_MOST_MISSING)
		selection->why_no_timer = "the timer missed much of the run, as `zibs info` shows";
	else
		selection->timer = timer;
}

const char *event_needed_by(const struct field_list *fields)
{
	for (size_t i = 0; i < fields->count; i++)
		if (field_has_flag(fields->fields[i], ADDED_OF_WAITS))
			return WALL_EVENT;
	return NULL;
}

const struct zibs_event *selection_wall(const struct selection *selection)
{
	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i] && selection->events[i].kind == ZIBS_EVENT_WALL)
			return &selection->events[i];
	return NULL;
}

int selection_init(struct selection *selection, const struct input *inputs, size_t input_count,
		   const char *event, const struct where *where, const char *symfs,
		   struct zibs_error *err)
{
	const struct zibs_recording *first = inputs[0].recording;
	size_t timers = count_timers(inputs, input_count);
	struct field_list tested = { 0 };
	int status;

	*selection = (struct selection){
		.inputs = inputs,
		.input_count = input_count,
		.symbolizers = g_new0(struct symbolizer *, input_count),
		.events = first->events,
		.event_count = timers == input_count ? first->event_count :
						       zibs_recording_untimed_count(first),
		.wanted = g_new0(bool, first->event_count + 1), /* a later input may have a timer */
		.where = where,
	};
	where_list_fields(where, &tested);
	status = check_alike(inputs, input_count, err);
	if (!status)
		status = pick_events(selection, event ?: event_needed_by(&tested), err);
	if (!status)
		pick_timer(selection, timers);
	if (!status)
		status = selection_check_fields(selection, &tested, err);
	for (size_t i = 0; i < input_count && !status; i++) {
		status =
			symbolizer_create(inputs[i].reader, symfs, &selection->symbolizers[i], err);
		if (!status)
			symbolizer_look_in(selection->symbolizers[i], &inputs[i].lookup);
	}
	return status;
}

void selection_release(struct selection *selection)
{
	for (size_t i = 0; i < selection->input_count; i++)
		g_clear_pointer(&selection->symbolizers[i], symbolizer_destroy);
	g_free(selection->symbolizers);
	g_free(selection->wanted);
}

static int fail_for_lack(const struct zibs_event *event, int field, struct zibs_error *err)
{
	g_autofree char *remedy = NULL;

	if (field_has_flag(field, ADDED_OF_WAITS))
		remedy = g_strdup(OFF_CPU_REMEDY);
	for (size_t kind = 0; kind < G_N_ELEMENTS(zibs_kinds) && !remedy; kind++)
		if (zibs_kinds[kind].option && field_applies(field, kind))
			remedy = g_strdup_printf(
				"%s samples have it: %s", zibs_kinds[kind].title,
				ibs_remedy(event->recording, zibs_kinds[kind].option));
	return zibs_fail(err, -EINVAL, remedy ?: "only other tools' recordings have it",
			 "samples of %s have no field %s", event->name, field_info(field)->name);
}

/* Whether each recording has a selected event with that @flag. */
static int check_recorded(const struct selection *selection, uint32_t flag, const char *what,
			  const char *remedy, struct zibs_error *err)
{
	for (size_t i = 0; i < selection->input_count; i++) {
		const struct input *input = &selection->inputs[i];
		bool any = false;

		for (uint32_t event = 0; event < selection->event_count; event++)
			any |= selection->wanted[event] &&
			       input->recording->events[event].flags & flag;
		if (!any)
			return zibs_fail(err, -ENODATA, remedy, "%s has no %s", input->name, what);
	}
	return 0;
}

int selection_check_stacks(const struct selection *selection, struct zibs_error *err)
{
	return check_recorded(selection, ZIBS_SAMPLER_STACKS, "call stacks", RECORD_STACKS_REMEDY,
			      err);
}

int selection_check_fields(const struct selection *selection, const struct field_list *fields,
			   struct zibs_error *err)
{
	for (size_t i = 0; i < fields->count; i++) {
		const struct zibs_event *lacking = NULL;
		int field = fields->fields[i];
		bool found = false;

		for (uint32_t event = 0; event < selection->event_count && !found; event++) {
			if (!selection->wanted[event])
				continue;
			lacking = &selection->events[event];
			found = field_applies(field, lacking->kind);
		}
		if (!found && lacking)
			return fail_for_lack(lacking, field, err);
		if (field_has_flag(field, ADDED_OF_HEAP) &&
		    check_recorded(selection, ZIBS_EVENT_ALLOCATIONS, "heap blocks",
				   "record with `zibs record --heap -- COMMAND`", err))
			return -ENODATA;
	}
	return field_list_has(fields, FIELD_STACK) ? selection_check_stacks(selection, err) : 0;
}

uint32_t selection_regs(const struct selection *selection, const struct field_list *fields)
{
	struct field_list used = *fields;
	uint32_t regs = 0;

	where_list_fields(selection->where, &used);
	for (size_t i = 0; i < used.count; i++)
		if (field_has_flag(used.fields[i], ADDED_OF_DATA) ||
		    (field_info(used.fields[i])->type == ZIBS_TYPE_ADDRESS &&
		     used.fields[i] != ZIBS_FIELD_IP && used.fields[i] != FIELD_OFFSET))
			regs = ZIBS_WANT_ALL_REGS;
	for (size_t i = 0; i < used.count; i++)
		if (field_has_flag(used.fields[i], ADDED_OF_STACK))
			regs |= ZIBS_WANT_STACKS;
	for (size_t i = 0; i < used.count; i++)
		if (used.fields[i] >= FIELD_END)
			regs |= ZIBS_WANT_PAYLOADS;
	for (uint32_t i = 0; i < selection->event_count; i++)
		if (selection->wanted[i])
			regs |= zibs_kind_of(&selection->events[i])->status_regs;
	return regs;
}

/* The timer's own name and period say nothing about those of the event beside it. */
static bool timer_has(int field)
{
	return field_applies(field, ZIBS_EVENT_TIMER) && field != FIELD_EVENT &&
	       field != ZIBS_FIELD_PERIOD;
}

const struct zibs_event *selection_timer(const struct selection *selection,
					 const struct field_list *fields)
{
	struct field_list used = fields ? *fields : (struct field_list){ 0 };

	where_list_fields(selection->where, &used);
	for (size_t i = 0; i < used.count; i++)
		if (!timer_has(used.fields[i]))
			return NULL;
	return selection->timer;
}

uint64_t selection_filter_timer(const struct selection *selection, size_t input,
				struct resolver *resolver)
{
	uint64_t selected = 0;

	for (size_t i = 0; selection->timer && i < resolver->tile_count; i++)
		if (selection_is_timer(selection, &resolver->tile[i]) &&
		    selection_admits(selection, &selection->inputs[input], resolver,
				     &resolver->tile[i]))
			selected |= 1ULL << i;
	return selected;
}

uint64_t selection_filter(const struct selection *selection, size_t input,
			  struct resolver *resolver)
{
	uint64_t selected = 0;

	if (!selection->where && time_span_is_all(&selection->inputs[input].span) &&
	    !memchr(selection->wanted, false, selection->inputs[input].recording->event_count))
		return resolver_whole_tile(resolver);
	for (size_t i = 0; i < resolver->tile_count; i++)
		selected |= (uint64_t)selection_holds(selection, &selection->inputs[input],
						      resolver, &resolver->tile[i])
			    << i;
	return selected;
}
