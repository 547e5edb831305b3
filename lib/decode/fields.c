// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns the table of fields into one small getter for each, and into their descriptions. */
#include <string.h>

#include "lib/decode/decode.h"
#include "lib/decode/fetch.h"
#include "lib/decode/foreign.h"
#include "lib/decode/op.h"
#include "lib/util.h"

static const char *const level_names[] = {
	[ZIBS_LEVEL_L1] = "l1",
	[ZIBS_LEVEL_L2] = "l2",
	[ZIBS_LEVEL_L3] = "l3",
	[ZIBS_LEVEL_PEER_CACHE] = "peer-cache",
	[ZIBS_LEVEL_NODE_CACHE] = "node-cache",
	[ZIBS_LEVEL_REMOTE_CACHE] = "remote-cache",
	[ZIBS_LEVEL_DRAM] = "dram",
	[ZIBS_LEVEL_PMEM] = "pmem",
	[ZIBS_LEVEL_CXL] = "cxl",
	[ZIBS_LEVEL_IO] = "io",
	[ZIBS_LEVEL_PEER_AGENT] = "peer-agent",
	[ZIBS_LEVEL_UNCACHED] = "uncached",
	[ZIBS_LEVEL_MISS_BUFFER] = "miss-buffer",
	NULL,
};

static const char *const tlb_names[] = {
	[ZIBS_TLB_L1] = "l1",
	[ZIBS_TLB_L2] = "l2",
	[ZIBS_TLB_MISS] = "miss",
	NULL,
};

static inline const struct zibs_cpu_place *place(const struct zibs_sample *s)
{
	static const struct zibs_cpu_place nowhere = { -1, -1, -1, -1 };
	const struct zibs_topology *topology = &s->event->recording->topology;

	if ((s->flags & ZIBS_SAMPLE_NO_CPU) || s->cpu >= topology->count)
		return &nowhere;
	return &topology->places[s->cpu];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros' arguments are not expressions */
#define ANY(valid, result) RULE(~0U, valid, result)
#define OP(valid, result) RULE(1U << ZIBS_EVENT_OP, valid, result)
#define FETCH(valid, result) RULE(1U << ZIBS_EVENT_FETCH, valid, result)
#define FOREIGN(valid, result) RULE(1U << ZIBS_EVENT_OTHER, valid, result)
#define REGISTER(id, name, msr, unit, reg)                                   \
	FIELD(id, name, ADDRESS, NULL, "MSR " msr " as read, junk included", \
	      unit(has_reg(s, reg), s->regs[reg]))

static inline bool is_one_of(const struct zibs_sample *s, unsigned int kinds)
{
	return kinds == ~0U || s->event->kind == (unsigned int)__builtin_ctz(kinds);
}

#define RULE(kinds, valid, result)            \
	if (is_one_of(s, kinds) && (valid)) { \
		*value = (uint64_t)(result);  \
		return true;                  \
	}
#define FIELD(id, name, type, unit, help, rules)                                   \
	static __attribute__((flatten)) bool get_##id(const struct zibs_sample *s, \
						      uint64_t *value)             \
	{                                                                          \
		rules return false;                                                \
	}
#include "lib/decode/table.h"
#undef FIELD
#undef RULE

#define NUMBER .type = ZIBS_TYPE_NUMBER
#define FLAG .type = ZIBS_TYPE_FLAG
#define ADDRESS .type = ZIBS_TYPE_ADDRESS
#define CHOICE(names) .type = ZIBS_TYPE_CHOICE, .choices = names
#define RULE(kinds, valid, result) | (kinds)
#define FIELD(id, its_name, type, its_unit, its_help, rules) \
	[ZIBS_FIELD_##id] = { get_##id,                      \
			      0 rules,                       \
			      { .name = its_name, type, .unit = its_unit, .help = its_help } },
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct {
	bool (*get)(const struct zibs_sample *s, uint64_t *value);
	unsigned int kinds; /* bit n: events of enum zibs_event_kind n */
	struct zibs_field_info info;
} fields[] = {
#include "lib/decode/table.h"
};

#undef FIELD
#undef REGISTER
#define FIELD(...)
#define REGISTER(id, name, msr, unit, reg) [ZIBS_FIELD_##id] = { true, ZIBS_EVENT_##unit, reg },

static const struct zibs_register registers[ARRAY_SIZE(fields)] = {
#include "lib/decode/table.h"
};

static bool exists(enum zibs_field field)
{
	return (size_t)field < ARRAY_SIZE(fields);
}

bool zibs_sample_get(const struct zibs_sample *sample, enum zibs_field field, uint64_t *value)
{
	return exists(field) && fields[field].get(sample, value);
}

const struct zibs_field_info *zibs_field_info(enum zibs_field field)
{
	return exists(field) ? &fields[field].info : NULL;
}

bool zibs_field_applies(enum zibs_field field, enum zibs_event_kind kind)
{
	return exists(field) && (fields[field].kinds >> kind & 1);
}

struct zibs_register zibs_field_register(enum zibs_field field)
{
	return exists(field) ? registers[field] : (struct zibs_register){ 0 };
}

int zibs_field_from_name(const char *name)
{
	for (int field = 0; exists(field); field++)
		if (!strcmp(name, fields[field].info.name))
			return field;
	return -ENOENT;
}
