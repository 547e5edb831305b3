// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "lib/sampler/poller.h"
#include "lib/util.h"

#define VIEW_WAYS 8
#define PAUSE_FIRST_NS (2 * NSEC_PER_MSEC)
#define PAUSE_LAST_NS (NSEC_PER_SEC / 4)

struct area {
	uint64_t start, end;
	uint64_t identity;
	bool library;  /* code in a file */
	bool withheld; /* it lies where code has gone before */
	bool seen_again;
};

struct areas {
	struct area *items; /* by address */
	size_t count;
	size_t capacity;
};

/* What was last seen of a process. One that is pushed out is told again. */
struct view {
	uint32_t pid;
	uint64_t program; /* a digest of its first mapping */
	uint64_t digest;  /* of them all */
	uint64_t read_ns;
	uint64_t told_ns; /* the date of the latest record that was poured */
	uint64_t pause_ns;
	uint64_t unstable_start, unstable_end; /* around all code that has gone */
	struct areas areas;
};

struct zibs_poller {
	struct zibs_proc *proc;
	struct view views[16381];
};

/* While a reading is compared with the view. */
struct look {
	struct view *view;
	uint64_t since_ns; /* the look before */
	size_t next;	   /* among the view's areas: the first that a later mapping can overlap */
	struct areas areas;
	const struct zibs_sink *sink;
};

struct zibs_poller *zibs_poller_create(struct zibs_proc *proc)
{
	struct zibs_poller *poller = calloc(1, sizeof(*poller));

	if (poller)
		poller->proc = proc;
	return poller;
}

void zibs_poller_destroy(struct zibs_poller *poller)
{
	for (size_t i = 0; poller && i < ARRAY_SIZE(poller->views); i++)
		free(poller->views[i].areas.items);
	free(poller);
}

static struct area area_of(const struct zibs_sideband *map)
{
	const struct zibs_binary *binary = &map->map.binary;
	bool file = binary->name[0] == '/';
	uint64_t facts[] = { file ? map->map.start - map->map.offset : 0, binary->inode,
			     XXH3_64bits(binary->build_id, binary->build_id_size),
			     XXH3_64bits(binary->name, strlen(binary->name)) };

	return (struct area){ .start = map->map.start,
			      .end = map->map.start + map->map.size,
			      .identity = XXH3_64bits(facts, sizeof(facts)),
			      .library = file && map->map.executable };
}

/* Return: whether the look before saw @area too. */
static bool compare_area(struct look *look, struct area *area, bool executable)
{
	const struct view *view = look->view;
	struct area *old = view->areas.items;
	bool seen = false;

	while (look->next < view->areas.count && old[look->next].end <= area->start)
		look->next++;
	for (size_t i = look->next; i < view->areas.count && old[i].start < area->end; i++) {
		bool same = old[i].identity == area->identity;

		area->withheld |= executable && (same ? old[i].withheld : old[i].library);
		old[i].seen_again |= same;
		seen |= same;
	}
	area->withheld |= executable && !seen && area->start < view->unstable_end &&
			  area->end > view->unstable_start;
	return seen;
}

static int pass_record(const struct zibs_sideband *record, void *arg)
{
	struct zibs_sideband dated = *record;
	struct look *look = arg;
	struct areas *areas = &look->areas;
	struct area area;

	if (record->kind == ZIBS_SIDEBAND_MAP) {
		area = area_of(record);
		if (compare_area(look, &area, record->map.executable) || zibs_mapping_lasts(record))
			dated.time_ns = look->since_ns + 1;
		if (zibs_array_reserve(&areas->items, &areas->capacity, areas->count + 1,
				       sizeof(area)))
			return -ENOMEM;
		areas->items[areas->count++] = area;
		if (area.withheld)
			return 0;
	}
	return look->sink->sideband(&dated, look->sink->arg);
}

static void replace_areas(struct view *view, struct areas areas)
{
	for (size_t i = 0; i < view->areas.count; i++) {
		const struct area *old = &view->areas.items[i];

		if (!old->library || old->seen_again)
			continue;
		view->unstable_start =
			view->unstable_end ? MIN(view->unstable_start, old->start) : old->start;
		view->unstable_end = MAX(view->unstable_end, old->end);
	}
	free(view->areas.items);
	view->areas = areas;
}

/* Readers sort by time, so a record voids only those with an earlier date. */
static uint64_t unsure_from(const struct view *view)
{
	return MAX(view->read_ns, view->told_ns + 1);
}

/* Whatever has changed did so at some time after the last look. An exec's name is not known yet. */
static int void_view(const struct view *view, enum zibs_sideband_kind kind, uint64_t since_ns,
		     const struct zibs_sink *sink)
{
	struct zibs_sideband record = {
		.kind = kind, .time_ns = since_ns, .pid = view->pid, .tid = view->pid
	};

	if (kind == ZIBS_SIDEBAND_LOSS)
		record.loss.end_ns = since_ns;
	return sink->sideband(&record, sink->arg);
}

static int pour_news(struct zibs_poller *poller, struct look *look,
		     struct zibs_proc_reading *reading)
{
	const struct zibs_sink filter = { .sideband = pass_record, .arg = look };
	const char *maps = reading->maps;
	struct view *view = look->view;
	/* A new first mapping, or a new place for it, means an exec. */
	uint64_t program = maps ? XXH3_64bits(maps, strcspn(maps, "\n")) : view->program;
	uint64_t digest = maps ? XXH3_64bits(maps, strlen(maps)) : 1;
	bool exec = program != view->program;
	uint64_t told_ns = MAX(zibs_now_ns(), look->since_ns + 1);
	int ret = 0;

	if (digest == view->digest)
		return 0;
	if (exec) {
		free(view->areas.items);
		*view = (struct view){ .pid = view->pid,
				       .program = program,
				       .read_ns = view->read_ns,
				       .pause_ns = PAUSE_FIRST_NS };
	}
	if (exec || view->areas.count)
		ret = void_view(view, exec ? ZIBS_SIDEBAND_EXEC : ZIBS_SIDEBAND_LOSS,
				look->since_ns, look->sink);
	view->digest = digest;
	view->told_ns = told_ns;
	ret = ret ?: zibs_proc_pour_reading(poller->proc, reading, told_ns, &filter);
	replace_areas(view, look->areas);
	return ret;
}

static int look_at(struct zibs_poller *poller, struct view *view, uint64_t now_ns,
		   const struct zibs_sink *sink)
{
	struct look look = { .view = view, .since_ns = unsure_from(view), .sink = sink };
	struct zibs_proc_reading reading;
	int ret = zibs_proc_read(poller->proc, view->pid, &reading);

	view->read_ns = now_ns;
	view->pause_ns = MIN(PAUSE_FIRST_NS + view->pause_ns + view->pause_ns / 4, PAUSE_LAST_NS);
	ret = ret ?: pour_news(poller, &look, &reading);
	zibs_proc_reading_release(&reading);
	return ret;
}

/* The view of @pid or else, among a few, the one that was looked at longest ago. */
static struct view *place_for(struct zibs_poller *poller, uint32_t pid)
{
	struct view *oldest = NULL;

	for (uint32_t way = 0; way < VIEW_WAYS; way++) {
		struct view *view =
			&poller->views[(pid * VIEW_WAYS + way) % ARRAY_SIZE(poller->views)];

		if (view->pid == pid)
			return view;
		if (!oldest || view->read_ns < oldest->read_ns)
			oldest = view;
	}
	return oldest;
}

int zibs_poller_look(struct zibs_poller *poller, uint32_t pid, uint64_t now_ns,
		     const struct zibs_sink *sink)
{
	struct view *view = place_for(poller, pid);

	if (view->pid != pid) {
		int ret = view->pid ? void_view(view, ZIBS_SIDEBAND_LOSS, unsure_from(view), sink) :
				      0;

		if (ret)
			return ret;
		free(view->areas.items);
		*view = (struct view){ .pid = pid,
				       .read_ns = view->read_ns,
				       .told_ns = view->told_ns };
	}
	return now_ns < view->read_ns + view->pause_ns ? 0 : look_at(poller, view, now_ns, sink);
}

int zibs_poller_finish(struct zibs_poller *poller, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(poller->views); i++) {
		if (poller->views[i].areas.count)
			ret = look_at(poller, &poller->views[i], zibs_now_ns(), sink);
	}
	return ret;
}
