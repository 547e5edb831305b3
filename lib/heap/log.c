// SPDX-License-Identifier: LGPL-2.1-or-later
#include <pthread.h>

#include "lib/heap/log.h"
#include "lib/heap/stack.h"
#include "lib/region/address.h"

#define URGENT_CHUNKS (HEAP_CHUNKS / 8)
/* Far from where the kernel puts mappings, so that the program's own do not move. */
#define FAR_ADDRESS 0x200000000000ULL

struct heap_log heap_log;

static struct heap_channel *channel;
static pthread_key_t exit_key;
static uint64_t fork_token; /* of the latest fork */

static void *far_address(unsigned int gigabytes)
{
	return (void *)(FAR_ADDRESS + ((uint64_t)gigabytes << 30)); /* NOLINT(performance-*) */
}

static void *map_private(void *hint, size_t size)
{
	void *memory = mmap(hint, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void end_thread(void *pointer)
{
	struct heap_thread *thread = pointer;

	if (!heap_thread_is_mine(thread))
		return;
	thread->busy = true;
	if (thread->chunk)
		heap_log_write(thread, HEAP_END, 0, 0, 0);
	thread->chunk = NULL;
	heap_log_leave(thread);
	atomic_store(&thread->owner, 0);
}

static bool shares_our_pids(const struct heap_channel *found)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == found->pid_namespace;
}

static void attach(void)
{
	struct channel_address address;
	struct heap_process *process;
	struct heap_channel *found;

	if (!channel_address_read(&address, HEAP_VARIABLE))
		return;
	found = channel_map(&address, far_address(0), 0, sizeof(*found));
	if (!found || found->layout != HEAP_LAYOUT || !shares_our_pids(found))
		return;
	madvise(found, sizeof(*found), MADV_DONTDUMP);
	process = map_private(far_address(1), sizeof(*process));
	heap_stacks = map_private(far_address(2), sizeof(*heap_stacks));
	if (!process || !heap_stacks || madvise(process, sizeof(*process), MADV_WIPEONFORK) ||
	    pthread_key_create(&exit_key, end_thread))
		return;
	channel = found;
	heap_log.has_tsc = channel->has_tsc;
	atomic_thread_fence(memory_order_release);
	heap_log.process = process;
}

/* The loader allocates before there is an environment, and other libraries before our constructor.
 */
static void attach_once(void)
{
	static _Atomic bool tried;
	int saved = errno;

	if (!tried && environ && !atomic_exchange(&tried, true))
		attach();
	errno = saved;
}

bool heap_log_claim(struct heap_thread *thread, bool urgent)
{
	uint32_t freed = channel->freed, pid = heap_log.process->pid;

	if (channel->closed || (thread->failed[urgent] && thread->failed_at[urgent] == freed))
		return false;
	/* The lowest come first, so that few pages of the pool ever take memory. */
	for (size_t i = 0; i < HEAP_CHUNKS - (urgent ? 0 : URGENT_CHUNKS); i++) {
		uint32_t nobody = 0;

		if (channel->owners[i] ||
		    !atomic_compare_exchange_strong(&channel->owners[i], &nobody, pid))
			continue;
		thread->count = 0;
		thread->chunk = &channel->chunks[i];
		return true;
	}
	thread->failed[urgent] = true;
	thread->failed_at[urgent] = freed;
	return false;
}

/* Return: whether zibs now knows the process. */
static bool start(struct heap_process *process, struct heap_thread *thread)
{
	uint32_t nobody = 0;

	/* A child whose parent is out of sight was born into a new namespace of pids. */
	if (!getppid()) {
		heap_log.process = NULL;
		return false;
	}
	if (!atomic_compare_exchange_strong(&process->pid, &nobody, getpid()))
		return false;
	if (!heap_log_claim(thread, true)) {
		/* The inherited blocks may be released unseen from now on. */
		fork_token = 0;
		process->pid = 0;
		return false;
	}
	heap_stacks_forget();
	heap_log_write(thread, HEAP_START, fork_token, heap_log.has_own_malloc, 0);
	fork_token = 0;
	process->started = true;
	return true;
}

static struct heap_thread *add_thread(struct heap_process *process, struct heap_thread *probes)
{
	for (struct heap_thread *thread = probes; thread < probes + HEAP_THREAD_PROBES; thread++) {
		uintptr_t nobody = 0;

		if (!atomic_compare_exchange_strong(&thread->owner, &nobody, heap_thread_pointer()))
			continue;
		thread->busy = true;
		pthread_setspecific(exit_key, thread);
		if (process->started || start(process, thread)) {
			heap_log_leave(thread);
			return thread;
		}
		end_thread(thread);
		break;
	}
	return NULL;
}

struct heap_thread *heap_log_find_thread(void)
{
	struct heap_thread *probes;

	if (!heap_log.process)
		attach_once();
	if (!heap_log.process || channel->closed)
		return NULL;
	probes = heap_log_first_probe(heap_log.process);
	for (struct heap_thread *thread = probes; thread < probes + HEAP_THREAD_PROBES; thread++)
		if (heap_thread_is_mine(thread))
			return thread;
	return add_thread(heap_log.process, probes);
}

void heap_log_lose(void)
{
	size_t counter = heap_hash(heap_thread_pointer(), HEAP_THREAD_BITS) % HEAP_LOSS_COUNTERS;

	if (heap_log.process)
		channel->lost[counter].count++;
}

static void raise_to(_Atomic uint64_t *latest, uint64_t tick)
{
	uint64_t seen = *latest;

	while (seen < tick && !atomic_compare_exchange_weak(latest, &seen, tick))
		continue;
}

void heap_log_lose_release(uintptr_t address, bool may_be_large)
{
	uint64_t tick;

	if (!heap_log.process || channel->closed)
		return;
	tick = heap_tick(heap_log.has_tsc);
	raise_to(heap_loss_tick(channel, address, false), tick);
	if (may_be_large)
		raise_to(heap_loss_tick(channel, address, true), tick);
	heap_log_lose();
}

static void announce_fork(void)
{
	struct heap_thread *thread = heap_log_enter();

	fork_token = 0;
	if (!thread)
		return;
	if (heap_log_has_room(thread, true)) {
		uint64_t token = heap_tick(heap_log.has_tsc);

		heap_log_write(thread, HEAP_FORK, token, 0, 0);
		fork_token = token;
	}
	heap_log_leave(thread);
}

static void announce_fork_done(void)
{
	struct heap_thread *thread = heap_log_enter();

	if (!thread)
		return;
	if (fork_token && heap_log_has_room(thread, true))
		heap_log_write(thread, HEAP_FORK, fork_token, 1, 0);
	heap_log_leave(thread);
}

/* A process that never allocates must be known too: it may have inherited blocks. */
static void announce_process(void)
{
	heap_log_find_thread();
}

void heap_log_follow_forks(void)
{
	announce_process();
	if (heap_log.process)
		pthread_atfork(announce_fork, announce_fork_done, announce_process);
}
