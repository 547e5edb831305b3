// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>

#include "lib/errors.h"
#include "lib/sampler/sources.h"
#include "lib/util.h"

int zibs_sources_add(struct zibs_sources *sources, const struct zibs_source_ops *ops,
		     struct zibs_error *err)
{
	const struct zibs_plan before = *sources->context.plan;
	void *state = calloc(1, ops->state_size);
	int ret;

	if (!state)
		return zibs_fail_memory(err);
	ret = ops->open(state, &sources->context, err);
	if (!ret) {
		sources->all[sources->count++] = (struct zibs_source_instance){ ops, state };
		return 0;
	}
	ops->close(state);
	free(state);
	*sources->context.plan = before;
	return ret;
}

static bool unavailable(int code)
{
	return code == -ENOENT || code == -ENODEV || zibs_is_denial(code);
}

/* @err is perf's failure. A module that is there, but denied, has a remedy worth giving too. */
static int fail_both(const struct zibs_error *module, bool denied, int code, struct zibs_error *err)
{
	char both[sizeof(err->remedy)];

	snprintf(both, sizeof(both), "%.240s; through perf: %.240s", module->remedy, err->remedy);
	return zibs_fail(err, code, denied && zibs_is_denial(code) ? both : err->remedy,
			 "%s, and %s", module->cause, err->cause);
}

static int open_best_ibs(struct zibs_sources *sources, struct zibs_error *err)
{
	struct zibs_error *module = &sources->why_not_better;
	int ret = zibs_sources_add(sources, &zibs_module_source, err);
	bool denied;

	sources->kind = ZIBS_SOURCE_MODULE;
	if (!unavailable(ret))
		return ret;
	denied = zibs_is_denial(ret);
	*module = *err;
	sources->kind = ZIBS_SOURCE_PERF;
	ret = zibs_sources_add(sources, &zibs_perf_source, err);
	if (unavailable(ret))
		return fail_both(module, denied, ret, err);
	if (ret == -EOPNOTSUPP)
		return zibs_fail(err, ret, module->remedy, "%s, but %s", err->cause, module->cause);
	return ret;
}

static int open_ibs(struct zibs_sources *sources, enum zibs_source wanted, struct zibs_error *err)
{
	int ret = zibs_plan_fit_ibs(sources->context.plan, err);

	if (ret)
		return ret;
	if (wanted == ZIBS_SOURCE_AUTO)
		return open_best_ibs(sources, err);
	sources->kind = wanted;
	return zibs_sources_add(
		sources, wanted == ZIBS_SOURCE_MODULE ? &zibs_module_source : &zibs_perf_source,
		err);
}

/* @denied says that the timer stands in for IBS that a more privileged user would get. */
static int open_ibs_or_use_timer(struct zibs_sources *sources, enum zibs_source wanted,
				 bool *denied, struct zibs_error *err)
{
	const struct zibs_plan asked = *sources->context.plan;

	if (wanted != ZIBS_SOURCE_TIMER) {
		int ret;

		zibs_plan_add_timer(sources->context.plan);
		ret = open_ibs(sources, wanted, err);
		if (!unavailable(ret) || wanted != ZIBS_SOURCE_AUTO || !asked.timer_will_do)
			return ret;
		sources->why_not_better = *err;
		*denied = zibs_is_denial(ret);
	} else if (!asked.timer_will_do) {
		return zibs_fail(err, -EINVAL, "choose another source, or leave that setting out",
				 "the timer was chosen together with something that only IBS has");
	}
	*sources->context.plan = asked;
	sources->kind = ZIBS_SOURCE_TIMER;
	zibs_plan_use_timer(sources->context.plan);
	return zibs_plan_fit_counters(sources->context.plan, err);
}

/* Nobody asked for it, so IBS goes on alone where it cannot be had. */
static void open_timer_beside(struct zibs_sources *sources, struct zibs_event *timer)
{
	struct zibs_plan *plan = sources->context.plan;
	struct zibs_error why;

	/* Both must see the same code, and a source may have left the kernel out. */
	timer->flags |= plan->events[0].flags & ZIBS_PRIVILEGE_FLAGS;
	if (!zibs_sources_add(sources, &zibs_counter_source, &why))
		return;
	plan->default_pace &= ~(1U << timer->index);
	plan->event_count--;
	zibs_note(&plan->notes, "no timer, so the report ranks by ops: %s; %s", why.cause,
		  why.remedy);
}

int zibs_sources_open(struct zibs_sources *sources, enum zibs_source wanted, struct zibs_error *err)
{
	struct zibs_plan *plan = sources->context.plan;
	bool counters = zibs_plan_event(plan, ZIBS_EVENT_OTHER);
	struct zibs_event *timer;
	bool ibs_denied = false;
	/* First, since all events' rings are sized before any is mapped. */
	int ret = zibs_plan_fit_counters(plan, err);

	if (ret)
		return ret;
	sources->kind = counters ? ZIBS_SOURCE_PERF : ZIBS_SOURCE_TIMER;
	if (zibs_plan_event(plan, ZIBS_EVENT_OP) || zibs_plan_event(plan, ZIBS_EVENT_FETCH))
		ret = open_ibs_or_use_timer(sources, wanted, &ibs_denied, err);
	else if (wanted == ZIBS_SOURCE_MODULE || (wanted == ZIBS_SOURCE_TIMER && counters))
		ret = zibs_fail(err, -EINVAL, "leave the choice of source to zibs",
				"that source cannot sample these events");
	timer = zibs_plan_event(plan, ZIBS_EVENT_TIMER);
	if (ret || (!counters && !timer))
		return ret;
	if (timer && timer->flags & ZIBS_EVENT_BESIDE) {
		open_timer_beside(sources, timer);
		return 0;
	}
	ret = zibs_sources_add(sources, &zibs_counter_source, err);
	/* The timer's remedy would bring only the timer. */
	if (ibs_denied && zibs_is_denial(ret))
		*err = sources->why_not_better;
	return ret;
}

void zibs_sources_close(struct zibs_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		sources->all[i].ops->close(sources->all[i].state);
		free(sources->all[i].state);
	}
	sources->count = 0;
}

static int stop_first(struct zibs_sources *sources, size_t count, struct zibs_error *err)
{
	int first = 0;

	for (size_t i = 0; i < count; i++) {
		int ret = sources->all[i].ops->stop(sources->all[i].state, first ? NULL : err);

		first = first ?: ret;
	}
	return first;
}

int zibs_sources_start(struct zibs_sources *sources, struct zibs_error *err)
{
	for (size_t i = 0; i < sources->count; i++) {
		int ret = sources->all[i].ops->start(sources->all[i].state, err);

		if (ret) {
			stop_first(sources, i, NULL);
			return ret;
		}
	}
	return 0;
}

int zibs_sources_stop(struct zibs_sources *sources, struct zibs_error *err)
{
	return stop_first(sources, sources->count, err);
}

void zibs_sources_mark(struct zibs_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		sources->all[i].ops->mark(sources->all[i].state);
}

int zibs_sources_drain(struct zibs_sources *sources, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < sources->count; i++)
		ret = sources->all[i].ops->drain(sources->all[i].state, sink);
	return ret;
}

int zibs_sources_replug(struct zibs_sources *sources, const struct zibs_cpu_change *change,
			const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; i < sources->count && (!ret || ret == -EAGAIN); i++) {
		if (sources->all[i].ops->replug)
			ret = sources->all[i].ops->replug(sources->all[i].state, change, sink) ?:
												 ret;
	}
	return ret;
}

int zibs_sources_recapture(struct zibs_sources *sources, const struct zibs_target *tasks)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < sources->count; i++) {
		if (sources->all[i].ops->recapture)
			ret = sources->all[i].ops->recapture(sources->all[i].state, tasks);
	}
	return ret;
}
