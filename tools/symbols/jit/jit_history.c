// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jit/jit_history.h"

#define NO_VERSION 0xffffULL /* of an address whose code is unknown at the time */
#define GENERATIONS_MAX 64
/* Of announcements that repeat a name within one window. Past it, the name counts as uncertain. */
#define REPEATS_MAX 64

/* A process from its fork or an exec, up to the next. */
struct life {
	uint32_t pid;
	uint32_t parent; /* 0 after an exec */
	struct zibs_range times;
};

struct answer {
	const struct jit_code *code;
	bool uncertain;
};

static void free_task(void *data)
{
	g_free(((struct jit_task *)data)->failure);
	g_free(data);
}

struct jit_history *jit_history_create(void)
{
	struct jit_history *history = g_new(struct jit_history, 1);

	*history = (struct jit_history){
		.codes = g_array_new(FALSE, FALSE, sizeof(struct jit_code)),
		.tasks = g_hash_table_new_full(NULL, NULL, NULL, free_task),
		.texts = g_string_chunk_new(4096),
		.kept = g_ptr_array_new_with_free_func(g_free),
		.lives = g_array_new(FALSE, FALSE, sizeof(struct life)),
		.by_start = g_ptr_array_new(),
	};
	return history;
}

void jit_history_destroy(struct jit_history *history)
{
	if (!history)
		return;
	g_array_unref(history->codes);
	g_hash_table_unref(history->tasks);
	g_string_chunk_free(history->texts);
	g_ptr_array_unref(history->kept);
	g_array_unref(history->lives);
	g_ptr_array_unref(history->by_start);
	zibs_maps_release(&history->maps);
	g_free(history);
}

struct jit_task *jit_history_task(struct jit_history *history, uint32_t pid)
{
	struct jit_task *task = g_hash_table_lookup(history->tasks, GUINT_TO_POINTER(pid));

	if (!task) {
		task = g_new0(struct jit_task, 1);
		g_hash_table_insert(history->tasks, GUINT_TO_POINTER(pid), task);
	}
	return task;
}

void jit_history_add(struct jit_history *history, const struct jit_code *code)
{
	uint64_t start = code->function.start, size = code->function.size;
	struct jit_code copy = *code;
	struct jit_task *task;

	if (!size || (start | size | (start + size)) >> JIT_ADDRESS_BITS ||
	    !*code->function.linkage_name)
		return;
	task = jit_history_task(history, code->pid);
	task->has_code = true;
	history->has_lines |= code->line_count;
	/* No two get the same time, so that going by time meets every one. */
	task->latest_ns = MAX(task->latest_ns + 1, MIN(code->announced.by_ns, JIT_NO_TIME));
	copy.announced.by_ns = task->latest_ns;
	copy.announced.after_ns = MIN(copy.announced.after_ns, task->latest_ns);
	g_array_append_val(history->codes, copy);
}

void jit_history_note(struct jit_history *history, const struct zibs_sideband *change)
{
	bool forks = change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->fork.parent_pid;
	struct life life = { change->pid,
			     forks ? change->fork.parent_pid : 0,
			     { change->time_ns, UINT64_MAX } };

	if (forks || change->kind == ZIBS_SIDEBAND_EXEC)
		g_array_append_val(history->lives, life);
}

static int compare_lives(const void *left, const void *right)
{
	const struct life *a = left, *b = right;

	return ZIBS_COMPARE(a->pid, b->pid) ?: ZIBS_COMPARE(a->times.first, b->times.first);
}

static int compare_starts(const void *left, const void *right)
{
	const struct jit_code *const *a = left, *const *b = right;

	return ZIBS_COMPARE((*a)->function.start, (*b)->function.start);
}

/* Equal ones are one function, as when a map is written twice or a child copies its parent's. */
static int compare_contents(const void *left, const void *right)
{
	const struct jit_code *a = *(struct jit_code *const *)left;
	const struct jit_code *b = *(struct jit_code *const *)right;
	int order = ZIBS_COMPARE(jit_address(a->function.start), jit_address(b->function.start));

	order = order ?: ZIBS_COMPARE(a->function.size, b->function.size);
	order = order ?: strcmp(a->function.linkage_name, b->function.linkage_name);
	order = order ?: ZIBS_COMPARE(!!a->bytes, !!b->bytes);
	return order || !a->bytes ? order : memcmp(a->bytes, b->bytes, a->function.size);
}

/*
 * Codes come by address. @ends has where the last one of each version ended. Version 0 is tried
 * first, and then just one other, in turn, which keeps this linear.
 */
static uint64_t choose_version(GArray *ends, size_t *turn, const struct function *function)
{
	size_t version = 0;

	if (g_array_index(ends, uint64_t, version) > function->start)
		version = ++*turn % ends->len;
	if (g_array_index(ends, uint64_t, version) > function->start) {
		version = ends->len;
		if (version == NO_VERSION)
			return NO_VERSION;
		g_array_set_size(ends, version + 1);
	}
	g_array_index(ends, uint64_t, version) = function->start + function->size;
	return version;
}

static void give_versions(struct jit_history *history)
{
	g_autoptr(GArray) ends = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint64_t)), 1);
	g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(history->codes->len);
	uint64_t version = 0;
	size_t turn = 0;

	for (size_t at = 0; at < history->codes->len; at++)
		g_ptr_array_add(sorted, &g_array_index(history->codes, struct jit_code, at));
	g_ptr_array_sort(sorted, compare_contents);
	for (size_t at = 0; at < sorted->len; at++) {
		struct jit_code *code = sorted->pdata[at];

		if (!at || compare_contents(&sorted->pdata[at - 1], &sorted->pdata[at])) {
			version = choose_version(ends, &turn, &code->function);
			if (version != NO_VERSION)
				g_ptr_array_add(history->by_start, code);
		}
		code->function.start |= version << JIT_ADDRESS_BITS;
	}
	g_ptr_array_sort(history->by_start, compare_starts);
}

void jit_history_index(struct jit_history *history)
{
	int ret = 0;

	for (size_t at = 0; at < history->codes->len && !ret; at++) {
		const struct jit_code *code = &g_array_index(history->codes, struct jit_code, at);

		ret = zibs_maps_add(&history->maps,
				    &(struct zibs_map){
					    .time_ns = code->announced.by_ns,
					    .start = code->function.start,
					    .end = code->function.start + code->function.size,
					    .space = code->pid,
				    });
	}
	if (ret || zibs_maps_index(&history->maps))
		g_error("out of memory");
	give_versions(history);
	g_array_sort(history->lives, compare_lives);
}

static struct life life_at(const struct jit_history *history, uint32_t pid, uint64_t time_ns)
{
	const struct life *lives = (const void *)history->lives->data;
	struct life life = { pid, 0, { time_ns, UINT64_MAX } };
	size_t next =
		zibs_count_up_to(&life, lives, history->lives->len, sizeof(life), compare_lives);

	life.times.first = 0;
	if (next && lives[next - 1].pid == pid)
		life = lives[next - 1];
	if (next < history->lives->len && lives[next].pid == pid)
		life.times.last = lives[next].times.first - 1;
	return life;
}

/* The last code that was surely announced by then. @times is set to how long that stays so. */
static struct jit_code *latest_at(const struct jit_history *history, uint32_t pid, uint64_t address,
				  uint64_t time_ns, struct zibs_range *times)
{
	const struct zibs_map *map;

	*times = (struct zibs_range){ 0, UINT64_MAX };
	map = zibs_maps_find(&history->maps, pid, address, time_ns, &(struct zibs_range){}, times);
	return map ? &g_array_index(history->codes, struct jit_code, map - history->maps.items) :
		     NULL;
}

static const struct jit_code *meet(struct jit_code *code)
{
	if (!g_atomic_int_get(&code->met))
		g_atomic_int_set(&code->met, 1);
	return code;
}

static void narrow(struct zibs_range *times, struct zibs_range to)
{
	times->first = MAX(times->first, to.first);
	times->last = MIN(times->last, to.last);
}

static bool is_vacant(const struct jit_code *code)
{
	return !code || !strcmp(code->function.linkage_name, JIT_VACANT);
}

/* A @generation above 0 asks what a child inherited, and gets nothing that was announced later. */
/* NOLINTNEXTLINE(misc-no-recursion): GENERATIONS_MAX bounds it */
static struct answer find(const struct jit_history *history, uint32_t pid, uint64_t address,
			  uint64_t time_ns, struct zibs_range *times, int generation)
{
	struct life life = life_at(history, pid, time_ns);
	struct answer answer = {};
	struct zibs_range stays;
	struct jit_code *code = latest_at(history, pid, address, time_ns, &stays);

	narrow(times, life.times);
	narrow(times, stays);
	if (code && code->announced.by_ns >= life.times.first)
		answer.code = meet(code);
	else if (life.parent && generation < GENERATIONS_MAX)
		answer = find(history, life.parent, address, life.times.first,
			      &(struct zibs_range){}, generation + 1);
	for (int repeats = 0; stays.last != UINT64_MAX && !answer.uncertain; repeats++) {
		code = latest_at(history, pid, address, stays.last + 1, &stays);
		if (!code || code->announced.after_ns > life.times.last)
			break;
		if ((answer.code || generation || code->was_absent) &&
		    code->announced.after_ns >= time_ns) {
			times->last = MIN(times->last, code->announced.after_ns);
			break;
		}
		meet(code);
		if (is_vacant(answer.code))
			answer.code = code;
		if (code->was_absent && code == answer.code)
			times->first = MAX(times->first, code->announced.after_ns + 1);
		answer.uncertain =
			repeats == REPEATS_MAX ||
			strcmp(code->function.linkage_name, answer.code->function.linkage_name);
		if (answer.uncertain)
			times->first = MAX(times->first, code->announced.after_ns + 1);
	}
	return answer;
}

uint64_t jit_history_locate(const struct jit_history *history, uint32_t pid, uint64_t address,
			    uint64_t time_ns, struct zibs_range *times)
{
	struct answer answer = find(history, pid, address, time_ns, times, 0);

	if (!is_vacant(answer.code) && !answer.uncertain)
		return answer.code->function.start +
		       (address - jit_address(answer.code->function.start));
	return jit_history_code(history, address) ? address | NO_VERSION << JIT_ADDRESS_BITS :
						    address;
}

const struct jit_code *jit_history_code(const struct jit_history *history, uint64_t offset)
{
	const struct jit_code *code = &(struct jit_code){ .function.start = offset };
	size_t count = zibs_count_up_to(&code, history->by_start->pdata, history->by_start->len,
					sizeof(void *), compare_starts);

	code = count ? history->by_start->pdata[count - 1] : NULL;
	return code && offset - code->function.start < code->function.size ? code : NULL;
}

const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t offset)
{
	size_t count = 0;

	while (count < code->line_count &&
	       code->lines[count].offset <= offset - code->function.start)
		count++;
	return count && code->lines[count - 1].number ? &code->lines[count - 1] : NULL;
}
