// SPDX-License-Identifier: GPL-2.0-or-later
#include <event-parse.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "lib/errors.h"
#include "record/tracepoints.h"

#define EVENTS "/sys/kernel/tracing/events"
#define ELEMENTS_MAX 8 /* of an array of numbers, each of which becomes a field */

static enum zibs_payload_type type_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return g_str_has_prefix(field->type, "__rel_loc") ? ZIBS_PAYLOAD_TEXT_AFTER :
								    ZIBS_PAYLOAD_TEXT_AT;
	if (field->flags & TEP_FIELD_IS_ARRAY && g_str_has_prefix(field->type, "char["))
		return ZIBS_PAYLOAD_TEXT;
	if (field->flags & TEP_FIELD_IS_POINTER)
		return ZIBS_PAYLOAD_ADDRESS;
	return field->flags & TEP_FIELD_IS_SIGNED ? ZIBS_PAYLOAD_SIGNED : ZIBS_PAYLOAD_UNSIGNED;
}

/* Of the arrays whose length varies, only strings become fields. */
static void add_field(struct zibs_event *event, const struct tep_format_field *field)
{
	enum zibs_payload_type type = type_of(field);
	bool has_elements = field->flags & TEP_FIELD_IS_ARRAY && type < ZIBS_PAYLOAD_TEXT;
	unsigned int count = has_elements ? MIN(field->arraylen, ELEMENTS_MAX) : 1;

	if (field->flags & TEP_FIELD_IS_DYNAMIC && !strstr(field->type, " char[]"))
		return;
	for (unsigned int i = 0; i < count && event->payload_field_count < ZIBS_PAYLOAD_FIELDS_MAX;
	     i++) {
		struct zibs_payload_field *added =
			&event->payload_fields[event->payload_field_count++];

		added->type = type;
		added->size =
			has_elements ? field->size / field->arraylen : (unsigned int)field->size;
		added->offset = field->offset + i * added->size;
		g_snprintf(added->name, sizeof(added->name), has_elements ? "%s_%u" : "%s",
			   field->name, i);
	}
}

static int parse_format(const char *system, const char *format, struct zibs_event_request *request)
{
	struct tep_handle *parser = tep_alloc();
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_parse_format(parser, &event, format, strlen(format), system);
	if (event) {
		request->perf_type = PERF_TYPE_TRACEPOINT;
		request->perf_config = event->id;
		request->event.flags |= ZIBS_EVENT_PAYLOADS;
		for (const struct tep_format_field *field = event->format.fields; field;
		     field = field->next)
			add_field(&request->event, field);
	}
	tep_free(parser);
	return event ? 0 : -EINVAL;
}

int tracepoint_find(const char *system, const char *name, struct zibs_event_request *request,
		    struct zibs_error *err)
{
	g_autofree char *path = g_strdup_printf(EVENTS "/%s/%s/format", system, name);
	g_autofree char *format = NULL;
	char *printing;

	if (access(EVENTS, R_OK))
		return zibs_fail(
			err, -EINVAL,
			"run as root, after `mount -t tracefs tracefs /sys/kernel/tracing`",
			"%s:%s can only be a tracepoint, but " EVENTS " cannot be read: %m", system,
			name);
	if (!g_file_get_contents(path, &format, NULL, NULL))
		return zibs_fail(err, -EINVAL,
				 "/sys/kernel/tracing/available_events lists the tracepoints",
				 "no event or tracepoint is called '%s:%s'", system, name);
	/* Only the fields are needed, and the library fails on many ways to print them. */
	printing = strstr(format, "\nprint fmt: ");
	if (printing)
		g_strlcpy(printing, "\nprint fmt: \"\"\n", strlen(printing) + 1);
	if (parse_format(system, format, request))
		return zibs_fail(err, -EINVAL, "update libtraceevent", "%s makes no sense", path);
	return 0;
}
