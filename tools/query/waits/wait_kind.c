// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "lib/util.h"
#include "query/stacks/frames.h"
#include "query/waits/wait_kind.h"

const char *const wait_kind_names[ZIBS_WAIT_KINDS + 1] = {
	[ZIBS_WAIT_OTHER] = "other",	 [ZIBS_WAIT_FUTEX] = "futex",
	[ZIBS_WAIT_LOCK] = "lock",	 [ZIBS_WAIT_CONDITION] = "condition",
	[ZIBS_WAIT_JOIN] = "join",	 [ZIBS_WAIT_DISK] = "disk",
	[ZIBS_WAIT_NETWORK] = "network", [ZIBS_WAIT_PIPE] = "pipe",
	[ZIBS_WAIT_SLEEP] = "sleep",	 [ZIBS_WAIT_PAGE_FAULT] = "page-fault",
	[ZIBS_WAIT_POLL] = "poll",
};

struct kind_rule {
	enum zibs_wait_kind kind;
	const char *patterns[12];
};

/* The first rule that any of the kernel's frames matches wins, so a fault that reads is a fault. */
/* clang-format off */
static const struct kind_rule kernel_rules[] = {
	{ ZIBS_WAIT_PAGE_FAULT, { "*page_fault", "handle_mm_fault" } },
	{ ZIBS_WAIT_FUTEX, { "*futex*", "*semtimedop*" } },
	{ ZIBS_WAIT_SLEEP, { "*nanosleep*", "*sys_pause", "*sigsuspend", "*sigtimedwait" } },
	{ ZIBS_WAIT_POLL, { "ep_poll", "*epoll_*wait*", "do_select", "do_sys_poll", "*_accept",
			    "*_accept4", "io_cqring_wait*" } },
	{ ZIBS_WAIT_JOIN, { "do_wait", "kernel_wait*", "wait_for_vfork_done", "kernel_clone" } },
	{ ZIBS_WAIT_LOCK, { "*sys_flock", "fcntl_setlk", "locks_lock_inode_wait" } },
	{ ZIBS_WAIT_PIPE, { "*pipe_read", "*pipe_write", "pipe_wait*", "fifo_open" } },
	{ ZIBS_WAIT_DISK, { "io_schedule*", "*fsync*", "*fdatasync", "*sys_sync*", "*sys_msync",
			    "jbd2_*", "balance_dirty_pages*", "submit_bio_wait", "*iomap_dio_rw",
			    "*io_getevents" } },
	{ ZIBS_WAIT_NETWORK, { "sock_*", "sk_*wait*", "tcp_*", "udp_*", "unix_*", "inet_*",
			       "*sys_recv*", "*sys_send*", "*sys_connect" } },
	{ ZIBS_WAIT_LOCK, { "*mutex_lock*", "rwsem_down_*" } },
};

/* A futex serves the first two, and locks. Here the innermost frame that matches a rule wins. */
static const struct kind_rule user_rules[] = {
	{ ZIBS_WAIT_CONDITION, { "*pthread_cond_*", "*pthread_barrier_*",
				 "*[Cc]ondvar*", "*condition_variable*", "*ConditionVariable*",
				 "gomp_*barrier*", "*::park*", "runtime.note*sleep*" } },
	{ ZIBS_WAIT_JOIN, { "*pthread_*join*" } },
	/* For a recording without the kernel's names. */
	{ ZIBS_WAIT_SLEEP, { "*clock_nanosleep*" } },
	{ ZIBS_WAIT_DISK, { "fsync", "fdatasync" } },
};
/* clang-format on */

/* What each function's name says, so that it is matched only once. */
struct known_names {
	struct map kernel; /* a binary and an offset -> the first rule that matches, plus 1 */
	struct map user;   /* a symbol -> its kind, plus 1 */
};

/* Return: @count if none does. */
static size_t first_match(const struct kind_rule *rules, size_t count, const char *symbol)
{
	for (size_t rule = 0; symbol && rule < count; rule++)
		for (const char *const *pattern = rules[rule].patterns; *pattern; pattern++)
			if (!fnmatch(*pattern, symbol, 0))
				return rule;
	return count;
}

bool is_lock_function(const char *symbol)
{
	/* "Lock" as a word of the name, which leaves out block, clock and unlock. */
	return symbol && g_regex_match_simple("(^|[^a-zA-Z])(rw|rd|wr|f|timed|clock)?lock(?![a-z])|"
					      "Lock(?![a-z])|^take_gil",
					      symbol, 0, 0);
}

static void init_names(void *state, struct resolver *resolver G_GNUC_UNUSED)
{
	struct known_names *known = state;

	map_init(&known->kernel, 2, sizeof(size_t));
	map_init(&known->user, 1, sizeof(size_t));
}

static void release_names(void *state)
{
	struct known_names *known = state;

	map_release(&known->kernel);
	map_release(&known->user);
}

static enum zibs_wait_kind kind_in_kernel(struct known_names *known, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	size_t best = ARRAY_SIZE(kernel_rules);

	for (size_t i = 0; i < sample->stack->kernel_count; i++) {
		struct zibs_location at;
		size_t *rule;

		if (!zibs_cursor_locate(resolver->cursor, sample, sample->stack->frames[i] - 1,
					&at))
			continue;
		rule = map_get(&known->kernel, (uint64_t[]){ at.binary, at.offset }, 2);
		if (!*rule)
			*rule = 1 + first_match(kernel_rules, ARRAY_SIZE(kernel_rules),
						resolver_names(resolver, &at).symbol);
		best = MIN(best, *rule - 1);
	}
	return best < ARRAY_SIZE(kernel_rules) ? kernel_rules[best].kind : ZIBS_WAIT_OTHER;
}

static enum zibs_wait_kind kind_of_function(struct known_names *known, const char *symbol)
{
	size_t *kind = map_get(&known->user, &(uint64_t){ (uintptr_t)symbol }, 1);

	if (!*kind) {
		size_t rule = first_match(user_rules, ARRAY_SIZE(user_rules), symbol);

		if (rule < ARRAY_SIZE(user_rules))
			*kind = 1 + user_rules[rule].kind;
		else
			*kind = 1 + (is_lock_function(symbol) ? ZIBS_WAIT_LOCK : ZIBS_WAIT_OTHER);
	}
	return *kind - 1;
}

/* Locks are built on futexes, and some on poll, as PostgreSQL's are. Only the callers tell. */
static enum zibs_wait_kind refine(struct known_names *known, struct resolver *resolver,
				  enum zibs_wait_kind kind)
{
	const struct frames *frames = resolver_frames(resolver, false);

	for (size_t i = 0; i < MIN(frames->count, LOCK_FRAMES); i++) {
		enum zibs_wait_kind found =
			kind_of_function(known, frames->items[i].routine->names.symbol);

		if (found != ZIBS_WAIT_OTHER)
			return found;
	}
	return kind;
}

bool resolver_wait_kind(struct resolver *resolver, enum zibs_wait_kind *kind)
{
	static const struct state_kind names = { sizeof(struct known_names), init_names,
						 release_names };
	const struct zibs_sample *sample = resolver->sample;
	struct known_names *known;
	uint64_t stored;

	if (zibs_sample_state(sample) != ZIBS_STATE_BLOCKED || !sample->stack)
		return false;
	known = resolver_state(resolver, &names);
	if (zibs_wall_get(sample, ZIBS_WALL_KIND, &stored) && stored < ZIBS_WAIT_KINDS)
		*kind = stored;
	else
		*kind = kind_in_kernel(known, resolver);
	if (*kind == ZIBS_WAIT_FUTEX || *kind == ZIBS_WAIT_POLL || *kind == ZIBS_WAIT_OTHER)
		*kind = refine(known, resolver, *kind);
	return true;
}
