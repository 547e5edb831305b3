/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The library's table of fields, extended by those that need the side-band or symbols. */
#ifndef ZIBS_FIELD_H
#define ZIBS_FIELD_H

#include <glib.h>

#include "lib/recording.h"

/* A new field is a struct added_field in a file of its own, and a line here. */
#define FOR_EACH_ADDED_FIELD(DO)                   \
	DO(FIELD_LINE, line_field)                 \
	DO(FIELD_OWN_SYMBOL, own_symbol_field)     \
	DO(FIELD_OWN_LINE, own_line_field)         \
	DO(FIELD_RANK, rank_field)                 \
	DO(FIELD_DATA, data_field)                 \
	DO(FIELD_DATA_TYPE, data_type_field)       \
	DO(FIELD_MEMBER, member_field)             \
	DO(FIELD_VARIABLE, variable_field)         \
	DO(FIELD_MAPPING, mapping_field)           \
	DO(FIELD_ALLOC_SITE, alloc_site_field)     \
	DO(FIELD_ALLOC_STACK, alloc_stack_field)   \
	DO(FIELD_ALLOC_SIZE, alloc_size_field)     \
	DO(FIELD_ALLOC_OFFSET, alloc_offset_field) \
	DO(FIELD_STATE, state_field)               \
	DO(FIELD_WAIT, wait_field)                 \
	DO(FIELD_LOCK, lock_field)                 \
	DO(FIELD_WAKER, waker_field)               \
	DO(FIELD_WAKER_TID, waker_tid_field)       \
	DO(FIELD_DURATION, duration_field)         \
	DO(FIELD_STACK, stack_field)               \
	DO(FIELD_REGION, region_field)

#define ADDED_FIELD_NUMBER(number, definition) number,

/* A field is an enum zibs_field or one of these. The first five are built into the resolver. */
enum {
	FIELD_EVENT = 0x1000,
	FIELD_COMM,
	FIELD_SYMBOL,
	FIELD_DSO,
	FIELD_OFFSET,
	FOR_EACH_ADDED_FIELD(ADDED_FIELD_NUMBER) FIELD_END,
};

#define ADDED_TEXT (1U << 0)
#define ADDED_ON_REQUEST (1U << 1) /* costly; its help ends in "Only when named" */
#define ADDED_OF_DATA (1U << 2)	   /* only events with a data address have it; it needs that */
#define ADDED_OF_STACK (1U << 3)   /* it reads the sample's stack, if there is one */
#define ADDED_OF_HEAP (1U << 5)	   /* only a recording of `record --heap` has it */
#define ADDED_OF_WAITS (1U << 7)   /* only the wall clock of `record --off-cpu` has it */
#define ADDED_SIGNED (1U << 4)	   /* its values are stored plus FIELD_SIGN_BIAS, and so in order */

#define FIELD_SIGN_BIAS (1ULL << 63)

struct resolver;

struct added_field {
	struct zibs_field_info info;
	int follows; /* the library's field after which it is printed, or -1 for first */
	unsigned int flags;
	/* Of the resolver's sample. Return: whether it has a value. NULL if built into the
	 * resolver. */
	bool (*get)(struct resolver *resolver, uint64_t *value);
};

extern const struct added_field *const added_fields[FIELD_END - FIELD_EVENT];

/* The fields from FIELD_END on are those that recordings describe; see payload_fields.h. */
const struct added_field *payload_field(int field);
bool payload_field_get(struct resolver *resolver, int field, uint64_t *value);

static inline const struct added_field *added_field(int field)
{
	return field < FIELD_END ? added_fields[field - FIELD_EVENT] : payload_field(field);
}

static inline bool field_has_flag(int field, unsigned int flag)
{
	return field >= FIELD_EVENT && added_field(field)->flags & flag;
}

#define FIELD_NO_TEXT "[unknown]" /* how a report shows a text that has no value */
#define FIELD_LIST_MAX 192

struct field_list {
	int fields[FIELD_LIST_MAX];
	size_t count;
};

const struct zibs_field_info *field_info(int field);
bool field_applies(int field, enum zibs_event_kind kind);

/* The value of such a field is the address of a string that lasts as long as the program. */
static inline bool field_is_text(int field)
{
	return field_has_flag(field, ADDED_TEXT);
}

static inline const char *field_text(uint64_t value)
{
	return (const char *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

static inline uint64_t sample_value_or(const struct zibs_sample *sample, enum zibs_field field,
				       uint64_t fallback)
{
	zibs_sample_get(sample, field, &fallback);
	return fallback;
}

/* What a sample stands for; without a period, only itself. */
static inline double sample_weight(const struct zibs_sample *sample)
{
	return sample->period ? (double)sample->period : 1;
}

/* In any letter case, and under perf's names too. Return: the field, or -ENOENT. */
int field_from_name(const char *name, struct zibs_error *err);
/* Whether it means something without any recording. */
bool field_name_is_reserved(const char *name);

/* In the order in which they are printed. Only @everything has registers and costly fields. */
void field_list_all(struct field_list *list, bool everything);
bool field_list_has(const struct field_list *list, int field);
/* Does nothing if @field is there. */
void field_list_add(struct field_list *list, int field);
/* Replaces @list by the names in @text; or changes it, where they start with + or -. */
int field_list_parse(struct field_list *list, const char *text, struct zibs_error *err);

#endif
