// SPDX-License-Identifier: GPL-2.0-or-later
#include "views/page/frames.h"
#include "views/page/values.h"

#define FRAME_BYTES 11 /* of its two numbers */
#define LINKS_BYTES 24 /* that a routine may get later */
#define LABEL_BYTES 80 /* likewise, if its name is longer than this */

void page_frames_init(struct page_frames *frames, struct json_object *json)
{
	*frames = (struct page_frames){ json, .names = g_ptr_array_new() };
	map_init(&frames->routines, 1, 0);
	page_array(json, "routines");
	page_array(json, "callers");
	page_array(json, "frames");
}

static const char *kind_of(const struct routine *routine)
{
	if (!routine || routine == routine_unknown_caller())
		return "group";
	if (routine->kernel)
		return "kernel";
	return routine->inlined ? "inlined" : "user";
}

struct json_object *page_frames_add(struct page_frames *frames, size_t caller,
				    const struct routine *routine, const char *name)
{
	uint64_t key = routine ? (uintptr_t)routine : (uintptr_t)name;
	size_t index = map_get_index(&frames->routines, &key, 1);
	struct json_object *json;

	page_add(json_object_object_get(frames->json, "callers"), NULL, page_index(caller));
	page_add(json_object_object_get(frames->json, "frames"), NULL, page_index(index));
	frames->count++;
	frames->bytes += FRAME_BYTES;
	if (index < frames->names->len)
		return NULL;
	g_ptr_array_add(frames->names, (void *)name);
	json = page_object(json_object_object_get(frames->json, "routines"), NULL);
	page_add(json, "name", page_name(name));
	page_add(json, "kind", page_text(kind_of(routine)));
	if (routine && routine->names.symbol && routine->names.dso)
		page_add(json, "dso", page_name(routine->names.dso));
	frames->bytes +=
		page_bytes(json) + LINKS_BYTES + (strlen(name) > LABEL_BYTES) * LABEL_BYTES;
	return json;
}

void page_frames_finish(struct page_frames *frames, bool pruned)
{
	struct json_object *routines = json_object_object_get(frames->json, "routines");
	struct json_object *labels =
		page_labels((const char *const *)frames->names->pdata, frames->names->len);

	for (size_t i = 0; i < frames->names->len; i++)
		if (json_object_array_get_idx(labels, i))
			page_add(json_object_array_get_idx(routines, i), "label",
				 json_object_get(json_object_array_get_idx(labels, i)));
	page_add(frames->json, "pruned", json_object_new_boolean(pruned));
	json_object_put(labels);
	map_release(&frames->routines);
	g_ptr_array_unref(frames->names);
}
