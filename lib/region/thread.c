// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/region/address.h"
#include "lib/region/thread.h"

REGION_LOCAL struct region_thread *zibs_region_self;
REGION_LOCAL bool zibs_region_unwatched;
static REGION_LOCAL uint64_t open_at_fork;

static struct {
	pthread_once_t once;
	pthread_key_t key;
	struct channel_address address;
	struct region_channel *channel; /* NULL if zibs is not watching */
} process = { .once = PTHREAD_ONCE_INIT };

static void release(struct region_thread *thread, bool in_child)
{
	zibs_region_self = NULL;
	zibs_region_counters_close(&thread->counters, in_child);
	munmap(thread->slot, process.channel->slot_bytes);
	munmap(thread, sizeof(*thread));
}

static void end_thread(void *pointer)
{
	struct region_thread *thread = pointer;

	atomic_store(&process.channel->owners[thread->slot_index], REGION_OWNER_DONE);
	release(thread, false);
}

/* The slot and the counters are the parent's. The child gets its own at its first call. */
static void start_afresh(void)
{
	struct region_thread *thread = zibs_region_self;

	if (!thread)
		return;
	open_at_fork = thread->inherited + thread->passed_over + thread->depth;
	pthread_setspecific(process.key, NULL);
	release(thread, true);
}

/* The nodes are shared with the child, so they must be counted before the parent goes on. */
static void note_depth(void)
{
	struct region_thread *thread = zibs_region_self;

	if (thread)
		thread->depth =
			region_depth(thread->passed_over ? thread->resumed : thread->current);
}

static void find_channel(void)
{
	struct region_channel *channel;

	if (!channel_address_read(&process.address, REGION_VARIABLE))
		return;
	channel = channel_map(&process.address, NULL, 0, sizeof(*channel));
	if (!channel)
		return;
	atomic_store(&channel->used, true);
	if (pthread_key_create(&process.key, end_thread) ||
	    pthread_atfork(note_depth, NULL, start_afresh))
		region_count_trouble(channel, REGION_NO_SLOT);
	else
		process.channel = channel;
}

/* In a pid namespace of its own, only /proc knows the number that zibs has for this thread. */
static uint32_t tid_for_zibs(void)
{
	char link[32] = "";
	const char *last;

	if (readlink("/proc/thread-self", link, sizeof(link) - 1) < 0)
		return syscall(SYS_gettid);
	last = strrchr(link, '/');
	return last ? strtoul(last + 1, NULL, 10) : (uint32_t)syscall(SYS_gettid);
}

static bool take_slot(struct region_thread *thread)
{
	struct region_channel *channel = process.channel;
	uint32_t tid = tid_for_zibs();

	for (uint32_t i = 0; i < REGION_SLOTS; i++) {
		uint32_t nobody = 0;

		if (atomic_load(&channel->owners[i]) ||
		    !atomic_compare_exchange_strong(&channel->owners[i], &nobody, tid))
			continue;
		thread->slot_index = i;
		thread->slot = channel_map(&process.address, NULL,
					   channel->slots_at + i * channel->slot_bytes,
					   channel->slot_bytes);
		if (thread->slot)
			thread->slot->tid = tid;
		else
			atomic_store(&channel->owners[i], 0);
		break;
	}
	return thread->slot;
}

/* Not from malloc(), which may itself have regions. */
static struct region_thread *new_thread(void)
{
	struct region_thread *thread = mmap(NULL, sizeof(*thread), PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (thread == MAP_FAILED)
		return NULL;
	if (!take_slot(thread)) {
		munmap(thread, sizeof(*thread));
		return NULL;
	}
	thread->channel = process.channel;
	thread->inherited = open_at_fork;
	thread->current = region_node(thread, 0);
	/* No name that zibs_region_end() is given can then be taken for the root's. */
	thread->current->given = thread->current->name;
	for (size_t i = 0; i < REGION_HINTS; i++)
		thread->hints[i] = thread->current;
	atomic_store(&thread->slot->node_count, 1);
	zibs_region_counters_open(&thread->counters, thread->channel, thread->slot->errors);
	pthread_setspecific(process.key, thread);
	return thread;
}

struct region_thread *zibs_region_thread_start(void)
{
	int saved_errno = errno, cancellable;

	zibs_region_unwatched = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
	pthread_once(&process.once, find_channel);
	if (process.channel) {
		zibs_region_self = new_thread();
		if (!zibs_region_self)
			region_count_trouble(process.channel, REGION_NO_SLOT);
	}
	zibs_region_unwatched = !zibs_region_self;
	pthread_setcancelstate(cancellable, NULL);
	errno = saved_errno;
	return zibs_region_self;
}
