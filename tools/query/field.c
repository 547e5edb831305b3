// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "base/nearest.h"
#include "lib/decode/decode.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/payload_fields.h"

#define LIST_REMEDY "`zibs script --list-fields` lists the fields"

#define BUILT_IN(field_name, field_type, leader, field_flags, text)                       \
	&(const struct added_field)                                                       \
	{                                                                                 \
		{ .name = (field_name), .type = (field_type), .help = (text) }, (leader), \
			(field_flags), NULL                                               \
	}

#define DECLARE(number, definition) extern const struct added_field definition;
#define POINT_TO(number, definition) &(definition),

FOR_EACH_ADDED_FIELD(DECLARE)

/* In the order of their numbers. */
/* clang-format off */
const struct added_field *const added_fields[FIELD_END - FIELD_EVENT] = {
	BUILT_IN("event", 0, -1, ADDED_TEXT, "The name of the event that was sampled"),
	BUILT_IN("comm", 0, ZIBS_FIELD_TID, ADDED_TEXT, "The thread's name at that time"),
	BUILT_IN("symbol", 0, ZIBS_FIELD_IP, ADDED_TEXT,
		 "The function at ip; [unattributed] outside the task's mappings, [guest] while a KVM guest ran"),
	BUILT_IN("dso", 0, ZIBS_FIELD_IP, ADDED_TEXT,
		 "The binary at ip, without its directory; [unattributed] and [guest] as for symbol"),
	BUILT_IN("offset", ZIBS_TYPE_ADDRESS, ZIBS_FIELD_IP, 0,
		 "Where ip lies in the binary's file; in the kernel or a module, from its start"),
	FOR_EACH_ADDED_FIELD(POINT_TO)
};
/* clang-format on */

static const struct {
	const char *name;
	int field;
} aliases[] = {
	{ "sym", FIELD_SYMBOL },   { "function", FIELD_SYMBOL },     { "binary", FIELD_DSO },
	{ "command", FIELD_COMM }, { "addr", ZIBS_FIELD_DATA_ADDR }, { "srcline", FIELD_LINE },
};

const struct zibs_field_info *field_info(int field)
{
	return field >= FIELD_EVENT ? &added_field(field)->info : zibs_field_info(field);
}

bool field_applies(int field, enum zibs_event_kind kind)
{
	if (field_has_flag(field, ADDED_OF_WAITS))
		return kind == ZIBS_EVENT_WALL;
	if (field_has_flag(field, ADDED_OF_DATA))
		return zibs_field_applies(ZIBS_FIELD_DATA_ADDR, kind);
	return field >= FIELD_EVENT || zibs_field_applies(field, kind);
}

static void add_followers(struct field_list *list, int leader, bool everything)
{
	for (int field = FIELD_EVENT; field < FIELD_END; field++)
		if (added_fields[field - FIELD_EVENT]->follows == leader &&
		    (everything || !field_has_flag(field, ADDED_ON_REQUEST)))
			field_list_add(list, field);
}

void field_list_all(struct field_list *list, bool everything)
{
	list->count = 0;
	add_followers(list, -1, everything);
	for (int field = 0; zibs_field_info(field); field++) {
		if (everything || !zibs_field_is_register(field))
			field_list_add(list, field);
		add_followers(list, field, everything);
	}
	payload_fields_list(list);
}

static int find_alias(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i].name))
			return aliases[i].field;
	return -ENOENT;
}

bool field_name_is_reserved(const char *name)
{
	for (int field = FIELD_EVENT; field < FIELD_END; field++)
		if (!strcmp(name, field_info(field)->name))
			return true;
	return !strcmp(name, "all") || find_alias(name) >= 0 || zibs_field_from_name(name) >= 0;
}

int field_from_name(const char *name, struct zibs_error *err)
{
	g_autofree char *wanted = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
	const char *names[FIELD_LIST_MAX + 1] = { NULL };
	g_autofree char *remedy = NULL;
	struct field_list all;

	if (find_alias(wanted) >= 0)
		return find_alias(wanted);
	do {
		field_list_all(&all, true);
		for (size_t i = 0; i < all.count; i++) {
			names[i] = field_info(all.fields[i])->name;
			if (!strcmp(wanted, names[i]))
				return all.fields[i];
		}
	} while (payload_fields_look_ahead());
	remedy = suggest_nearest(wanted, names, LIST_REMEDY);
	return zibs_fail(err, -ENOENT, remedy, "there is no field '%.100s'", name);
}

bool field_list_has(const struct field_list *list, int field)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->fields[i] == field)
			return true;
	return false;
}

void field_list_add(struct field_list *list, int field)
{
	if (field_list_has(list, field))
		return;
	g_assert(list->count < FIELD_LIST_MAX);
	list->fields[list->count++] = field;
}

static void field_list_remove(struct field_list *list, int field)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->fields[i] != field)
			list->fields[kept++] = list->fields[i];
	list->count = kept;
}

int field_list_parse(struct field_list *list, const char *text, struct zibs_error *err)
{
	g_auto(GStrv) names = g_strsplit_set(text, ", \t\r\n", -1);
	char first = text[strspn(text, ", \t\r\n")];

	if (first != '+' && first != '-')
		list->count = 0;
	for (char **name = names; *name; name++) {
		bool has_sign = **name == '+' || **name == '-';
		int field;

		if (!**name)
			continue;
		if (!g_ascii_strcasecmp(*name, "all")) {
			field_list_all(list, true);
			continue;
		}
		field = field_from_name(*name + has_sign, err);
		if (field < 0)
			return field;
		if (**name == '-')
			field_list_remove(list, field);
		else
			field_list_add(list, field);
	}
	return list->count ? 0 : zibs_fail(err, -EINVAL, LIST_REMEDY, "the list names no field");
}
