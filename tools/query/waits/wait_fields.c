// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of `record --off-cpu`: a thread's state, what it waited for, and who woke it. */
#include <inttypes.h>

#include "base/intern.h"
#include "query/data/areas.h"
#include "query/waits/wait_kind.h"

#define WAIT_FIELD (ADDED_OF_WAITS | ADDED_ON_REQUEST)
#define STACK_FIELD (WAIT_FIELD | ADDED_OF_STACK)

static bool get_state(struct resolver *resolver, uint64_t *value)
{
	*value = zibs_sample_state(resolver->sample);
	return *value != ZIBS_STATE_UNKNOWN;
}

const struct added_field state_field = {
	.info = { .name = "state",
		  .type = ZIBS_TYPE_CHOICE,
		  .choices = (const char *const[]){ "running", "runnable", "blocked", NULL },
		  .help = "Whether the thread was on a CPU, waited for one, or waited for something else. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = WAIT_FIELD,
	.get = get_state,
};

static bool get_wait(struct resolver *resolver, uint64_t *value)
{
	enum zibs_wait_kind kind = ZIBS_WAIT_OTHER;
	bool known = resolver_wait_kind(resolver, &kind);

	*value = kind;
	return known;
}

const struct added_field wait_field = {
	.info = { .name = "wait",
		  .type = ZIBS_TYPE_CHOICE,
		  .choices = wait_kind_names,
		  .help = "What a blocked thread waited for. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = STACK_FIELD,
	.get = get_wait,
};

static bool get_duration(struct resolver *resolver, uint64_t *value)
{
	return zibs_wall_get(resolver->sample, ZIBS_WALL_DURATION, value);
}

const struct added_field duration_field = {
	.info = { .name = "duration",
		  .type = ZIBS_TYPE_NUMBER,
		  .unit = "ns",
		  .help = "How long the thread stayed in its state, from the sample's time on. Only when named" },
	.follows = ZIBS_FIELD_PERIOD,
	.flags = WAIT_FIELD,
	.get = get_duration,
};

static void init_areas(void *areas, struct resolver *resolver)
{
	areas_init(areas, resolver->reader, resolver->symbolizer);
}

static void release_areas(void *areas)
{
	areas_release(areas);
}

static const char *name_address(struct resolver *resolver, uint64_t address)
{
	static const struct state_kind areas = { sizeof(struct areas), init_areas, release_areas };
	const struct area *area =
		areas_find(resolver_state(resolver, &areas), resolver->sample, address);
	uint64_t linked = address - area->bias;
	const struct function *symbol =
		area->variables ? symtab_find(area->variables->symbols, linked) : NULL;
	const char *name = symbol ? variables_describe(area->variables, symbol).name : NULL;

	if (!name)
		return intern_printf("%#" PRIx64, address);
	if (linked == symbol->start)
		return g_intern_string(name);
	return intern_printf("%s+%" PRIu64, name, linked - symbol->start);
}

static bool get_lock(struct resolver *resolver, uint64_t *value)
{
	enum zibs_wait_kind kind;
	uint64_t address;

	if (!zibs_wall_get(resolver->sample, ZIBS_WALL_FUTEX, &address) ||
	    !resolver_wait_kind(resolver, &kind) ||
	    (kind != ZIBS_WAIT_LOCK && kind != ZIBS_WAIT_FUTEX))
		return false;
	*value = (uintptr_t)name_address(resolver, address);
	return true;
}

const struct added_field lock_field = {
	.info = { .name = "lock",
		  .help = "The futex that a blocked thread waited on: its variable, or else its address. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = STACK_FIELD | ADDED_TEXT,
	.get = get_lock,
};

/* A timer or a device ends these waits, whichever thread happened to run just then. */
static bool needs_no_thread(struct resolver *resolver)
{
	enum zibs_wait_kind kind;

	return resolver_wait_kind(resolver, &kind) &&
	       (kind == ZIBS_WAIT_SLEEP || kind == ZIBS_WAIT_DISK || kind == ZIBS_WAIT_PAGE_FAULT);
}

static bool get_waker_tid(struct resolver *resolver, uint64_t *value)
{
	uint64_t source;

	if (!zibs_wall_get(resolver->sample, ZIBS_WALL_WAKER_SOURCE, &source) ||
	    (source == ZIBS_WAKER_INFERRED && needs_no_thread(resolver)))
		return false;
	return zibs_wall_get(resolver->sample, ZIBS_WALL_WAKER_TID, value);
}

const struct added_field waker_tid_field = {
	.info = { .name = "waker_tid",
		  .type = ZIBS_TYPE_NUMBER,
		  .help = "The thread that ended the wait. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = STACK_FIELD,
	.get = get_waker_tid,
};

static bool get_waker(struct resolver *resolver, uint64_t *value)
{
	struct zibs_sample waker = *resolver->sample;
	uint64_t source, tid;
	const char *name;

	if (zibs_wall_get(&waker, ZIBS_WALL_WAKER_SOURCE, &source) &&
	    source == ZIBS_WAKER_INTERRUPT) {
		name = "[interrupt]";
	} else if (get_waker_tid(resolver, &tid)) {
		waker.pid = waker.regs[ZIBS_WALL_WAKER_PID];
		waker.tid = tid;
		waker.time_ns += waker.regs[ZIBS_WALL_DURATION];
		name = zibs_cursor_comm(resolver->cursor, &waker) ?: "[other task]";
	} else {
		return false;
	}
	*value = (uintptr_t)g_intern_string(name);
	return true;
}

const struct added_field waker_field = {
	.info = { .name = "waker",
		  .help = "The name of the thread that ended the wait; or [interrupt], or [other task] for one outside the target. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = STACK_FIELD | ADDED_TEXT,
	.get = get_waker,
};
