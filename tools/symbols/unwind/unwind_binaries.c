// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/resource.h>

#include "symbols/binary/object_files.h"
#include "symbols/names/names_format.h"
#include "symbols/unwind/rules.h"
#include "symbols/unwind/unwind_binaries.h"

#define OPEN_MAX 256
/* Of the limit on open files, binaries take no more than this part. Each may need three. */
#define FILES_RATIO 16

/* How far it has been read. A file that is closed to make room is UNREAD again. */
enum stage {
	UNREAD,
	EH_FRAME_READ,
	DEBUG_FRAME_READ,
	UNREADABLE,
};

struct live_binary {
	struct zibs_binary binary; /* its name is interned */
	enum code_kind kind;
	pid_t pid;	    /* the last to map it */
	bool mapped_again;  /* since it was opened */
	uint64_t mapped_ns; /* the latest time at which some process was known to have it */
	int *news;
	struct rules rules;
	/* While there is a thread, it owns what follows it, and the rules' .eh_frame. */
	GThread *thread;
	int thread_done;
	enum stage stage;
	struct search search;
	struct object *object;
};

struct live_binaries {
	GHashTable *by_identity;
	struct live_binary generated; /* stands for that of every process */
	GQueue open;		      /* those that were opened or are being, oldest first */
	size_t open_limit;
	int news;
	const struct held_files *held;
};

static void join(struct live_binary *binary)
{
	if (binary->thread)
		g_thread_join(g_steal_pointer(&binary->thread));
}

static void close_binary(struct live_binary *binary)
{
	rules_forget_object(&binary->rules);
	g_clear_pointer(&binary->object, object_close);
	binary->stage = UNREAD;
}

static void free_binary(void *arg)
{
	struct live_binary *binary = arg;

	join(binary);
	close_binary(binary);
	rules_release(&binary->rules);
	g_free(binary);
}

struct live_binaries *live_binaries_create(const struct held_files *held)
{
	struct live_binaries *binaries = g_new(struct live_binaries, 1);
	struct rlimit files = {};

	elf_version(EV_CURRENT);
	getrlimit(RLIMIT_NOFILE, &files);
	*binaries = (struct live_binaries){
		.by_identity = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						     (GDestroyNotify)g_bytes_unref, free_binary),
		.generated.kind = CODE_GENERATED,
		.open_limit = CLAMP(files.rlim_cur / FILES_RATIO, 2, OPEN_MAX),
		.held = held,
	};
	return binaries;
}

void live_binaries_destroy(struct live_binaries *binaries)
{
	g_hash_table_unref(binaries->by_identity);
	g_queue_clear(&binaries->open);
	g_free(binaries);
}

static bool is_being_read(struct live_binary *binary)
{
	if (binary->thread && !g_atomic_int_get(&binary->thread_done))
		return true;
	join(binary);
	return false;
}

struct live_binary *live_binaries_add(struct live_binaries *binaries,
				      const struct zibs_sideband *map)
{
	enum code_kind kind = code_kind_of(&map->map.binary);
	g_autoptr(GBytes) identity = NULL;
	struct live_binary *binary;

	if (kind == CODE_GENERATED)
		return &binaries->generated;
	identity = binary_identity(&map->map.binary);
	binary = g_hash_table_lookup(binaries->by_identity, identity);
	if (!binary) {
		binary = g_new(struct live_binary, 1);
		*binary = (struct live_binary){ .binary = map->map.binary,
						.kind = kind,
						.news = &binaries->news };
		binary->binary.name = g_intern_string(map->map.binary.name);
		g_hash_table_insert(binaries->by_identity, g_steal_pointer(&identity), binary);
	}
	binary->pid = (pid_t)map->pid;
	binary->mapped_again = true;
	live_binary_renew(binary);
	return binary;
}

void live_binary_renew(struct live_binary *binary)
{
	binary->mapped_ns = zibs_now_ns();
}

void live_binaries_forget_before(struct live_binaries *binaries, uint64_t time_ns)
{
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, binaries->by_identity);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		struct live_binary *binary = value;

		if (binary->mapped_ns >= time_ns || is_being_read(binary))
			continue;
		g_queue_remove(&binaries->open, binary);
		g_hash_table_iter_remove(&iterator);
	}
}

static void *read_next_stage(void *arg)
{
	struct live_binary *binary = arg;

	if (binary->stage == EH_FRAME_READ) {
		rules_read_debug_frame(binary->object);
		binary->stage = DEBUG_FRAME_READ;
	} else {
		binary->object = object_open(&binary->search, &binary->binary, NULL);
		if (binary->object)
			rules_read_eh_frame(&binary->rules, binary->object);
		binary->stage = binary->object ? EH_FRAME_READ : UNREADABLE;
	}
	g_atomic_int_set(&binary->thread_done, true);
	g_atomic_int_set(binary->news, true);
	return NULL;
}

static void start_reading(struct live_binaries *binaries, struct live_binary *binary)
{
	if (binary->stage == UNREAD) {
		if (binaries->open.length == binaries->open_limit)
			return;
		g_queue_push_tail(&binaries->open, binary);
		binary->mapped_again = false;
		binary->search =
			(struct search){ .live = true, .pid = binary->pid, .held = binaries->held };
	}
	binary->thread_done = false;
	binary->thread = g_thread_try_new("zibs-rules", read_next_stage, binary, NULL);
	if (!binary->thread)
		read_next_stage(binary);
}

struct code live_binaries_find(struct live_binaries *binaries, struct live_binary *binary,
			       uint64_t offset, bool interrupted)
{
	struct code code = { rules_known(&binary->rules, offset), binary->kind };

	if (code.rule || code.kind == CODE_GENERATED || code.kind == CODE_NONE)
		return code;
	if (is_being_read(binary))
		return (struct code){ .kind = CODE_PENDING };
	if (binary->stage == UNREADABLE)
		return code;
	if (binary->stage != UNREAD)
		code.rule = rules_find(
			&binary->rules, binary->object, offset,
			(interrupted ? RULES_INTERRUPTED : 0) |
				(binary->stage == EH_FRAME_READ ? RULES_EH_FRAME_ONLY : 0));
	if (code.rule)
		return code;
	start_reading(binaries, binary);
	return (struct code){ .kind = CODE_PENDING };
}

int64_t live_binary_frame_bytes(struct live_binary *binary, uint64_t offset)
{
	if (is_being_read(binary) || !binary->object)
		return -1;
	return rules_frame_bytes(&binary->rules, binary->object, offset);
}

void live_binaries_wait(struct live_binaries *binaries)
{
	for (const GList *link = binaries->open.head; link; link = link->next)
		join(link->data);
}

bool live_binaries_have_news(struct live_binaries *binaries)
{
	return g_atomic_int_compare_and_exchange(&binaries->news, true, false);
}

void live_binaries_tidy(struct live_binaries *binaries)
{
	GQueue *open = &binaries->open;
	size_t most = open->length < binaries->open_limit ? open->length : open->length / 2;

	for (size_t left = open->length; left; left--) {
		struct live_binary *binary = g_queue_pop_head(open);
		/* One whose thread is not yet joined has answered no question so far. */
		bool unused = binary->thread;
		/* The process that has mapped it since may live long enough for it to be reached.
		 */
		bool again = !is_being_read(binary) && binary->stage == UNREADABLE &&
			     binary->mapped_again;

		if (unused || (!again && open->length < most)) {
			g_queue_push_tail(open, binary);
			continue;
		}
		close_binary(binary);
		g_atomic_int_set(&binaries->news, true);
	}
}
