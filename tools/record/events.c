// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/nearest.h"
#include "base/quantity.h"
#include "lib/errors.h"
#include "lib/sampler/plan.h"
#include "lib/util.h"
#include "record/event_names.h"
#include "record/events.h"
#include "record/tracepoints.h"
#include "run/event_syntax.h"

#define TEXT_MAX 4096
#define UPROF_PREFIX "event="
#define CALL_GRAPH "call-graph"
#define EXAMPLES "write it like ibs_op/cnt_ctl=1/u, cycles:p, r0c0 or event=ibs-op,interval=250000"

/* The two core events that IBS Op can stand in for. */
#define RAW_CYCLES 0x76
#define RAW_RETIRED_OPS 0xc1

/* Which events take a term. */
#define OP (1U << ZIBS_EVENT_OP)
#define FETCH (1U << ZIBS_EVENT_FETCH)
#define RAW (1U << ZIBS_EVENT_OTHER)
#define ANY (~0U)

enum action {
	SET_PERIOD,
	SET_INTERVAL, /* a period, but in milliseconds for the timer */
	SET_RATE,
	SET_LATENCY,
	FLAG_IF_1,
	FLAG_IF_0,
	SET_SELECT,
	SET_CONFIG_BITS,
	NO_EFFECT,
};

static const struct term {
	const char *name;
	unsigned int events;
	enum action action;
	uint64_t max;
	uint32_t operand; /* a flag, or a shift */
} terms[] = {
	{ "period", ANY, SET_PERIOD, INT64_MAX, 0 },
	{ "interval", ANY, SET_INTERVAL, INT64_MAX / NSEC_PER_MSEC, 0 },
	{ "freq", ANY, SET_RATE, UINT32_MAX, 0 },
	{ "frequency", ANY, SET_RATE, UINT32_MAX, 0 },
	{ "user", ANY, FLAG_IF_0, 1, ZIBS_SAMPLER_KERNEL_ONLY },
	{ "os", ANY, FLAG_IF_0, 1, ZIBS_SAMPLER_USER_ONLY },
	{ "cnt_ctl", OP, FLAG_IF_0, 1, ZIBS_SAMPLER_COUNT_CYCLES },
	{ "ibsop-count-control", OP, FLAG_IF_0, 1, ZIBS_SAMPLER_COUNT_CYCLES },
	{ "l3missonly", OP | FETCH, FLAG_IF_1, 1, ZIBS_SAMPLER_L3_MISS },
	{ "ibsop-l3miss", OP, FLAG_IF_1, 1, ZIBS_SAMPLER_L3_MISS },
	{ "ibsfetch-l3miss", FETCH, FLAG_IF_1, 1, ZIBS_SAMPLER_L3_MISS },
	{ "ldlat", OP, SET_LATENCY, UINT32_MAX, 0 },
	{ "ibsop-ldlat", OP, SET_LATENCY, UINT32_MAX, 0 },
	{ "fetchlat", FETCH, SET_LATENCY, UINT32_MAX, 0 },
	{ "strmst", OP, FLAG_IF_1, 1, ZIBS_SAMPLER_STREAMING_STORES },
	{ "rand_en", FETCH, FLAG_IF_0, 1, ZIBS_SAMPLER_NO_RANDOM },
	{ "swfilt", OP | FETCH, NO_EFFECT, 1, 0 }, /* zibs filters in software wherever it must */
	{ "event", RAW, SET_SELECT, 0xfff, 0 },
	{ "umask", RAW, SET_CONFIG_BITS, 0xff, 8 },
	{ "edge", RAW, SET_CONFIG_BITS, 1, 18 },
	{ "inv", RAW, SET_CONFIG_BITS, 1, 23 },
	{ "cmask", RAW, SET_CONFIG_BITS, 0xff, 24 },
	{ "config", RAW, SET_CONFIG_BITS, INT64_MAX, 0 },
};

static bool takes(const struct zibs_event_request *request, const struct term *term)
{
	if (term->events == RAW && request->perf_type != PERF_TYPE_RAW)
		return false;
	return term->events >> request->event.kind & 1;
}

static void apply(struct zibs_event_request *request, const struct term *term, uint64_t value)
{
	struct zibs_event *event = &request->event;

	switch (term->action) {
	case SET_PERIOD:
		event->period = value;
		break;
	case SET_INTERVAL:
		event->period = value * (event->kind == ZIBS_EVENT_TIMER ? NSEC_PER_MSEC : 1);
		break;
	case SET_RATE:
		event->rate_hz = value;
		break;
	case SET_LATENCY:
		event->min_latency_cycles = value;
		break;
	case FLAG_IF_0:
	case FLAG_IF_1:
		event->flags &= ~term->operand;
		if (value == (term->action == FLAG_IF_1))
			event->flags |= term->operand;
		break;
	case SET_SELECT:
		request->perf_config |= event_select_config(value);
		break;
	case SET_CONFIG_BITS:
		request->perf_config |= value << term->operand;
		break;
	case NO_EFFECT:
		break;
	}
}

static int fail_term(const struct zibs_event_request *request, const char *name,
		     struct zibs_error *err)
{
	g_autoptr(GString) remedy = g_string_new("it takes");

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (takes(request, &terms[i]))
			g_string_append_printf(remedy, "%s %s", i ? "," : "", terms[i].name);
	}
	g_string_append(remedy, ", " CALL_GRAPH);
	return zibs_fail(err, -EINVAL, remedy->str, "'%s' is not a setting of this event", name);
}

int events_parse_call_graph(const char *mode, uint32_t *flags, struct zibs_error *err)
{
	if (!g_ascii_strcasecmp(mode, "fp"))
		*flags = ZIBS_SAMPLER_STACKS;
	else if (!g_ascii_strcasecmp(mode, "dwarf"))
		*flags = ZIBS_SAMPLER_STACKS | ZIBS_SAMPLER_STACK_COPY;
	else
		return zibs_fail(err, -EINVAL,
				 "use -g, which suits any code, or choose fp or dwarf",
				 "'%.100s' is not a way to take call stacks that zibs has", mode);
	return 0;
}

static int parse_call_graph_term(struct zibs_event *event, const char *mode, struct zibs_error *err)
{
	uint32_t flags = ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND;
	int ret = mode ? events_parse_call_graph(mode, &flags, err) : 0;

	event->flags |= flags;
	return ret;
}

/* NAME=VALUE, or a switch's NAME alone. */
static int parse_term(struct zibs_event_request *request, const char *name, const char *text,
		      struct zibs_error *err)
{
	const struct term *term = NULL;
	uint64_t value = 1;
	uint64_t min;

	if (!strcmp(name, CALL_GRAPH))
		return parse_call_graph_term(&request->event, text, err);
	for (size_t i = 0; !term && i < ARRAY_SIZE(terms); i++)
		term = !strcmp(name, terms[i].name) && takes(request, &terms[i]) ? &terms[i] : NULL;
	if (!term)
		return fail_term(request, name, err);
	min = term->action == SET_PERIOD || term->action == SET_INTERVAL ||
	      term->action == SET_RATE;
	if ((text ? !quantity_parse_count(text, &value) : term->max != 1) || value < min ||
	    value > term->max) {
		g_autofree char *remedy = g_strdup_printf(
			"give a whole number from %" PRIu64 " to %" PRIu64, min, term->max);

		return zibs_fail(err, -EINVAL, quantity_remedy(text ?: "", remedy),
				 "'%s' is not a value of %s", text ?: "", name);
	}
	apply(request, term, value);
	return 0;
}

static int parse_terms(struct zibs_event_request *request, char *list, struct zibs_error *err)
{
	struct event_term term;
	int ret = 0;

	while (!ret && event_term_next(&list, &term))
		ret = *term.name || term.value ? parse_term(request, term.name, term.value, err) :
						 0;
	return ret;
}

static int make_precise(struct zibs_event_request *request, struct zibs_error *err)
{
	bool other = request->event.kind == ZIBS_EVENT_OTHER;
	bool raw = other && request->perf_type == PERF_TYPE_RAW;
	bool cycles = raw ? request->perf_config == RAW_CYCLES :
			    other && request->perf_type == PERF_TYPE_HARDWARE &&
				      request->perf_config == PERF_COUNT_HW_CPU_CYCLES;

	if (zibs_event_is_ibs(&request->event))
		return 0;
	if (!cycles && !(raw && request->perf_config == RAW_RETIRED_OPS))
		return zibs_fail(err, -EINVAL, "leave the p out, or sample ops with --op",
				 "on AMD only cycles, r076 and r0c1 can be precise");
	request->event.kind = ZIBS_EVENT_OP;
	request->event.flags |= cycles ? ZIBS_SAMPLER_COUNT_CYCLES : 0;
	return 0;
}

static int parse_modifiers(struct zibs_event_request *request, const char *letters,
			   struct zibs_error *err)
{
	bool kernel = strchr(letters, 'k');
	bool user = strchr(letters, 'u');

	if (letters[strspn(letters, "ukp")])
		return zibs_fail(err, -EINVAL, "zibs knows u, k and p",
				 "'%s' is not a list of modifiers", letters);
	if (user != kernel)
		request->event.flags |= user ? ZIBS_SAMPLER_USER_ONLY : ZIBS_SAMPLER_KERNEL_ONLY;
	return strchr(letters, 'p') ? make_precise(request, err) : 0;
}

static int find(const char *name, struct zibs_event_request *request, struct zibs_error *err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *remedy = NULL;

	if (event_name_find(name, request))
		return 0;
	event_names_add_all(names);
	g_ptr_array_add(names, NULL);
	remedy = suggest_nearest(name, (const char *const *)names->pdata, EXAMPLES);
	return zibs_fail(err, -EINVAL, remedy, "'%s' is not an event that zibs knows", name);
}

/* event=NAME[,TERM...] */
static int parse_uprof(char *text, struct zibs_event_request *request, struct zibs_error *err)
{
	const char *name = strsep(&text, ",");

	return find(name, request, err) ?: parse_terms(request, text, err);
}

static int parse_perf(char *text, struct zibs_event_request *request, struct zibs_error *err)
{
	struct event_spec spec;
	bool closed = event_spec_split(text, &spec);
	int ret = find(spec.name, request, err);

	/* SYSTEM:TRACEPOINT, which may have terms and modifiers of its own. */
	if (ret && !spec.terms && spec.modifiers[strspn(spec.modifiers, "ukp")]) {
		const char *system = spec.name;

		closed = event_spec_split(spec.modifiers, &spec);
		ret = tracepoint_find(system, spec.name, request, err);
	}
	if (!ret && !closed)
		return zibs_fail(err, -EINVAL, EXAMPLES, "the settings of %s lack their closing /",
				 spec.name);
	ret = ret ?: parse_terms(request, spec.terms, err);
	if (!ret && !strcmp(spec.name, "cpu") && !request->perf_config)
		return zibs_fail(err, -EINVAL, "write it like cpu/event=0xc0,umask=0/",
				 "cpu needs an event's number");
	return ret ?: parse_modifiers(request, spec.modifiers, err);
}

static int add(struct events *events, char *text, struct zibs_error *err)
{
	bool uprof = g_str_has_prefix(text, UPROF_PREFIX);
	struct zibs_event_request request = { 0 };
	int ret;

	if (events->count == ARRAY_SIZE(events->requests))
		return zibs_fail(err, -EINVAL, "record them in several runs",
				 "-e takes at most %zu events", events->count);
	text += uprof ? strlen(UPROF_PREFIX) : 0;
	g_strlcpy(request.event.name, text, sizeof(request.event.name));
	ret = uprof ? parse_uprof(text, &request, err) : parse_perf(text, &request, err);
	if (!ret)
		events->requests[events->count++] = request;
	return ret;
}

/* Cuts after the first event; one of uProf's takes all the text. Return: the rest, or NULL. */
static char *cut_event(char *text)
{
	if (g_str_has_prefix(text, UPROF_PREFIX))
		return NULL;
	text += event_list_first_length(text);
	if (!*text)
		return NULL;
	*text = '\0';
	return text + 1;
}

/* In lower case, and without blanks beside its punctuation. */
static char *normalise(const char *text)
{
	GString *plain = g_string_new(NULL);

	for (; *text; text++) {
		if (!g_ascii_isspace(*text) ||
		    (plain->len && g_ascii_isalnum(plain->str[plain->len - 1]) &&
		     g_ascii_isalnum(text[1])))
			g_string_append_c(plain, g_ascii_tolower(*text));
	}
	return g_string_free(plain, FALSE);
}

int events_parse(struct events *events, const char *text, struct zibs_error *err)
{
	g_autofree char *plain = NULL;
	int ret = 0;

	if (strnlen(text, TEXT_MAX + 1) > TEXT_MAX)
		return zibs_fail(err, -EINVAL, EXAMPLES, "-e takes at most %d characters",
				 TEXT_MAX);
	if (strchr(text, '{'))
		return zibs_fail(err, -EINVAL, "list the events without the braces",
				 "zibs samples each event on its own, not in groups");
	plain = normalise(text);
	for (char *event = plain, *rest; !ret && event; event = rest) {
		rest = cut_event(event);
		ret = add(events, event, err);
	}
	return ret;
}
