// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "lib/sampler/mapping.h"
#include "lib/util.h"
#include "symbols/unwind/unwind_spaces.h"

#define SWEEP_INTERVAL_NS NSEC_PER_SEC

struct change {
	enum zibs_sideband_kind kind;
	uint32_t pid;
	uint32_t parent_pid;
	uint64_t loss_end_ns;
	struct code_mapping mapping; /* its since_ns is the time of any kind of change */
};

struct address_spaces {
	GHashTable *by_pid;
	GArray *pending; /* of struct change */
	size_t applied;	 /* so many at its start are done */
	bool sorted;
	uint64_t versions;
	uint64_t forgotten_ns;
	uint64_t swept_ns;
	uint64_t loss_end_ns; /* of the latest loss of every process that was applied */
};

/* Mappings in one tree never overlap, so one that overlaps the key is a match. */
static int compare_ranges(const void *left, const void *right, void *arg G_GNUC_UNUSED)
{
	const struct code_mapping *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void free_space(void *arg)
{
	struct address_space *space = arg;

	g_tree_unref(space->current);
	g_queue_clear_full(&space->replaced, g_free);
	g_free(space);
}

struct address_spaces *address_spaces_create(void)
{
	struct address_spaces *spaces = g_new0(struct address_spaces, 1);

	spaces->by_pid = g_hash_table_new_full(NULL, NULL, NULL, free_space);
	spaces->pending = g_array_new(FALSE, FALSE, sizeof(struct change));
	return spaces;
}

void address_spaces_destroy(struct address_spaces *spaces)
{
	g_hash_table_unref(spaces->by_pid);
	g_array_unref(spaces->pending);
	g_free(spaces);
}

void address_spaces_note(struct address_spaces *spaces, const struct zibs_sideband *sideband,
			 struct live_binary *binary)
{
	struct change change = { sideband->kind, sideband->pid,
				 .mapping = { .since_ns = sideband->time_ns } };

	if (binary && sideband->map.start + sideband->map.size > sideband->map.start)
		change.mapping = (struct code_mapping){ sideband->map.start,
							sideband->map.start + sideband->map.size,
							sideband->map.offset,
							sideband->time_ns,
							UINT64_MAX,
							binary,
							zibs_mapping_lasts(sideband) };
	else if (sideband->kind == ZIBS_SIDEBAND_FORK && sideband->fork.parent_pid != sideband->pid)
		change.parent_pid = sideband->fork.parent_pid;
	else if (sideband->kind == ZIBS_SIDEBAND_LOSS)
		change.loss_end_ns = sideband->loss.end_ns;
	else if (sideband->kind != ZIBS_SIDEBAND_EXEC)
		return;
	g_array_append_val(spaces->pending, change);
	spaces->sorted = false;
}

static struct address_space *space_of(const struct address_spaces *spaces, uint32_t pid)
{
	return g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(pid));
}

static struct address_space *create_space(struct address_spaces *spaces, uint32_t pid)
{
	struct address_space *space = g_new0(struct address_space, 1);

	space->version = ++spaces->versions;
	space->current = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
	g_hash_table_insert(spaces->by_pid, GUINT_TO_POINTER(pid), space);
	return space;
}

static void add_part(struct address_space *space, struct code_mapping part, uint64_t start,
		     uint64_t end)
{
	struct code_mapping *copy;

	if (start >= end)
		return;
	part.offset += start - part.start;
	part.start = start;
	part.end = end;
	copy = g_memdup2(&part, sizeof(part));
	g_tree_insert(space->current, copy, copy);
}

static void unmap(struct address_spaces *spaces, struct address_space *space,
		  const struct code_mapping *range)
{
	struct code_mapping *old;

	while ((old = g_tree_lookup(space->current, range))) {
		g_tree_steal(space->current, old);
		add_part(space, *old, old->start, range->start);
		add_part(space, *old, range->end, old->end);
		old->until_ns = range->since_ns;
		g_queue_push_tail(&space->replaced, old);
		space->version = ++spaces->versions;
	}
}

static void inherit(struct address_space *child, const struct address_space *parent,
		    uint64_t time_ns)
{
	for (GTreeNode *node = g_tree_node_first(parent->current); node;
	     node = g_tree_node_next(node)) {
		struct code_mapping mapping = *(struct code_mapping *)g_tree_node_key(node);

		mapping.since_ns = time_ns;
		add_part(child, mapping, mapping.start, mapping.end);
	}
}

/* The rules of a library that may have been replaced would give wrong callers. */
static void keep_only_lasting(struct address_spaces *spaces, struct address_space *space,
			      uint64_t time_ns)
{
	g_autoptr(GArray) doubtful = g_array_new(FALSE, FALSE, sizeof(struct code_mapping));

	for (GTreeNode *node = g_tree_node_first(space->current); node;
	     node = g_tree_node_next(node)) {
		struct code_mapping range = *(struct code_mapping *)g_tree_node_key(node);

		range.since_ns = time_ns;
		if (!range.lasts)
			g_array_append_val(doubtful, range);
	}
	for (guint i = 0; i < doubtful->len; i++)
		unmap(spaces, space, &g_array_index(doubtful, struct code_mapping, i));
}

static void apply_loss(struct address_spaces *spaces, const struct change *loss)
{
	struct address_space *one = space_of(spaces, loss->pid);
	GHashTableIter iterator;
	void *space;

	if (loss->pid != ZIBS_EVERY_PID) {
		if (one)
			keep_only_lasting(spaces, one, loss->mapping.since_ns);
		return;
	}
	spaces->loss_end_ns = MAX(spaces->loss_end_ns, loss->loss_end_ns);
	g_hash_table_iter_init(&iterator, spaces->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, &space))
		keep_only_lasting(spaces, space, loss->mapping.since_ns);
}

static void apply(struct address_spaces *spaces, const struct change *change)
{
	struct address_space *space =
		space_of(spaces, change->pid) ?: create_space(spaces, change->pid);
	const struct code_mapping *mapping = &change->mapping;
	const struct address_space *parent = space_of(spaces, change->parent_pid);

	space->ended_ns = 0;
	if (mapping->binary) {
		unmap(spaces, space, mapping);
		if (mapping->lasts || !spaces->loss_end_ns ||
		    mapping->since_ns > spaces->loss_end_ns)
			add_part(space, *mapping, mapping->start, mapping->end);
		return;
	}
	unmap(spaces, space,
	      &(struct code_mapping){ .end = UINT64_MAX, .since_ns = mapping->since_ns });
	if (change->kind == ZIBS_SIDEBAND_FORK && parent)
		inherit(space, parent, mapping->since_ns);
}

static int compare_times(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct change *)left)->mapping.since_ns,
			    ((const struct change *)right)->mapping.since_ns);
}

static void drop_applied(struct address_spaces *spaces)
{
	g_array_remove_range(spaces->pending, 0, spaces->applied);
	spaces->applied = 0;
}

static void apply_until(struct address_spaces *spaces, uint64_t time_ns)
{
	if (!spaces->sorted) {
		drop_applied(spaces);
		g_array_sort(spaces->pending, compare_times);
		spaces->sorted = true;
	}
	for (; spaces->applied < spaces->pending->len; spaces->applied++) {
		const struct change *change =
			&g_array_index(spaces->pending, struct change, spaces->applied);

		if (change->mapping.since_ns > time_ns)
			break;
		if (change->kind == ZIBS_SIDEBAND_LOSS)
			apply_loss(spaces, change);
		else
			apply(spaces, change);
	}
}

/* Return: whether the process ended so long ago that it can be forgotten. */
static gboolean sweep(void *pid, void *value, void *arg)
{
	const struct address_spaces *spaces = arg;
	struct address_space *space = value;
	const struct code_mapping *oldest;

	while ((oldest = g_queue_peek_head(&space->replaced)) &&
	       oldest->until_ns < spaces->forgotten_ns)
		g_free(g_queue_pop_head(&space->replaced));
	if (!space->ended_ns && kill(GPOINTER_TO_INT(pid), 0) && errno == ESRCH)
		space->ended_ns = zibs_now_ns();
	return space->ended_ns && space->ended_ns < spaces->forgotten_ns;
}

void address_spaces_forget_before(struct address_spaces *spaces, uint64_t time_ns)
{
	spaces->forgotten_ns = time_ns;
	apply_until(spaces, time_ns);
	drop_applied(spaces);
	if (time_ns < spaces->swept_ns + SWEEP_INTERVAL_NS)
		return;
	spaces->swept_ns = time_ns;
	g_hash_table_foreach_remove(spaces->by_pid, sweep, spaces);
}

void address_spaces_for_each_binary(const struct address_spaces *spaces,
				    void (*fn)(struct live_binary *binary))
{
	GHashTableIter iterator;
	void *value;

	for (size_t at = spaces->applied; at < spaces->pending->len; at++) {
		const struct change *change = &g_array_index(spaces->pending, struct change, at);

		if (change->mapping.binary)
			fn(change->mapping.binary);
	}
	g_hash_table_iter_init(&iterator, spaces->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct address_space *space = value;

		for (GTreeNode *node = g_tree_node_first(space->current); node;
		     node = g_tree_node_next(node))
			fn(((struct code_mapping *)g_tree_node_key(node))->binary);
		for (const GList *link = space->replaced.head; link; link = link->next)
			fn(((struct code_mapping *)link->data)->binary);
	}
}

const struct address_space *address_spaces_find(struct address_spaces *spaces,
						const struct zibs_sample *sample)
{
	apply_until(spaces, sample->time_ns);
	return space_of(spaces, sample->pid);
}

const struct code_mapping *address_space_find(const struct address_space *space, uint64_t address,
					      uint64_t time_ns)
{
	const struct code_mapping key = { .start = address, .end = address + 1 };
	const struct code_mapping *mapping = key.end ? g_tree_lookup(space->current, &key) : NULL;

	if (mapping && mapping->since_ns <= time_ns)
		return mapping;
	for (const GList *link = space->replaced.tail; link; link = link->prev) {
		mapping = link->data;
		if (mapping->until_ns <= time_ns)
			break;
		if (mapping->since_ns <= time_ns && !compare_ranges(mapping, &key, NULL))
			return mapping;
	}
	return NULL;
}
