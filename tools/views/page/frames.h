/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CallTree of the page's JSON, made frame by frame. */
#ifndef ZIBS_PAGE_FRAMES_H
#define ZIBS_PAGE_FRAMES_H

#include <json.h>

#include "base/map.h"
#include "query/stacks/frames.h"

struct page_frames {
	struct json_object *json;
	struct map routines; /* its keys are a routine or a group's name */
	GPtrArray *names;    /* of those */
	size_t count;
	size_t bytes; /* that the JSON will take, roughly */
};

/* @json is a Part. */
void page_frames_init(struct page_frames *frames, struct json_object *json);
/*
 * Adds a frame below the frame @caller. Without a @routine it is a group, such as a thread's name.
 * Return: its Routine, if that is new, and else NULL.
 */
struct json_object *page_frames_add(struct page_frames *frames, size_t caller,
				    const struct routine *routine, const char *name);
/* Shortens the names, and releases @frames. */
void page_frames_finish(struct page_frames *frames, bool pruned);

#endif
