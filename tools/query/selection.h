/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples that a command looks at: of these recordings, this event and this condition. */
#ifndef ZIBS_SELECTION_H
#define ZIBS_SELECTION_H

#include "query/input.h"
#include "query/where.h"

struct selection {
	const struct input *inputs;
	size_t input_count;
	struct symbolizer **symbolizers; /* by input */
	const struct zibs_event *events; /* the first input's; the others have the like */
	uint32_t event_count;
	bool *wanted; /* by event */
	const struct where *where;
	/*
	 * The timer beside the first event, if that is wanted and every recording has a sound one.
	 * It is not among the wanted events. See selection_timer() and selection_filter_timer().
	 */
	const struct zibs_event *timer;
	const char *why_no_timer; /* if some recording has one all the same */
};

/* Return: what keeps their samples from being added up or compared, or NULL. */
const char *recordings_difference(const struct zibs_recording *a, const struct zibs_recording *b);

/*
 * Refuses recordings that are not alike. @inputs and @where must outlive the selection; @where,
 * @event and @symfs may be NULL. Release it after a failure too.
 */
int selection_init(struct selection *selection, const struct input *inputs, size_t input_count,
		   const char *event, const struct where *where, const char *symfs,
		   struct zibs_error *err);
void selection_release(struct selection *selection);
/* Refuses a field that no wanted event ever has. */
int selection_check_fields(const struct selection *selection, const struct field_list *fields,
			   struct zibs_error *err);
#define RECORD_STACKS_REMEDY "record with `zibs record -g`"
/* Refuses unless every recording has call stacks of some wanted event. @err may be NULL. */
int selection_check_stacks(const struct selection *selection, struct zibs_error *err);
/* The registers that the condition, @fields and the metrics need, for zibs_cursor_want_regs(). */
uint32_t selection_regs(const struct selection *selection, const struct field_list *fields);

/* Return: the timer, unless the condition or @fields, which may be NULL, name what it lacks. */
const struct zibs_event *selection_timer(const struct selection *selection,
					 const struct field_list *fields);

/* Whether it is a sample of that timer, and so gives time to the first event's rows. */
static inline bool selection_is_timer(const struct selection *selection,
				      const struct zibs_sample *sample)
{
	return selection->timer && sample->event->index == selection->timer->index;
}

/* The index of the event in whose rows a selected sample counts. */
static inline uint32_t selection_event_of(const struct selection *selection,
					  const struct zibs_sample *sample)
{
	return selection_is_timer(selection, sample) ? 0 : sample->event->index;
}

#define WALL_EVENT "wall" /* as --event takes it */
/* Return: WALL_EVENT if only that has some of @fields, or else NULL. */
const char *event_needed_by(const struct field_list *fields);
/* Return: the wall clock of `record --off-cpu`, if it is wanted; or NULL. */
const struct zibs_event *selection_wall(const struct selection *selection);

/* Whether --where or --time leaves any sample out. */
static inline bool selection_is_narrowed(const struct selection *selection)
{
	return selection->where || !time_span_is_all(&selection->inputs[0].span);
}

/* Return: a bit for each sample of the resolver's tile that is selected. @input is its recording.
 */
uint64_t selection_filter(const struct selection *selection, size_t input,
			  struct resolver *resolver);
/* The same for the timer's samples. */
uint64_t selection_filter_timer(const struct selection *selection, size_t input,
				struct resolver *resolver);

/* Whether it passes --where and --time. It must be of the resolver's tile, and becomes current. */
static inline bool selection_admits(const struct selection *selection, const struct input *input,
				    struct resolver *resolver, const struct zibs_sample *sample)
{
	resolver->sample = sample;
	return time_span_holds(&input->span, sample) &&
	       (!selection->where || where_holds(selection->where, resolver));
}

/* The same, if its event is wanted. */
static inline bool selection_holds(const struct selection *selection, const struct input *input,
				   struct resolver *resolver, const struct zibs_sample *sample)
{
	return selection->wanted[sample->event->index] &&
	       selection_admits(selection, input, resolver, sample);
}

#endif
