// SPDX-License-Identifier: LGPL-2.1-or-later
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/sampler/spill.h"
#include "lib/util.h"

/* The module wakes its readers when this part of a ring is full. */
#define WAKEUP_RATIO 4
#define STACK_BYTES (256 << 10)

struct zibs_rescuer {
	pthread_t thread;
	int epoll_fd;
	int stop_fd;
	struct zibs_spill *spills;
	size_t count;
};

int zibs_spill_init(struct zibs_spill *spill, struct zibs_ring *ring, size_t capacity)
{
	*spill = (struct zibs_spill){ .ring = ring,
				      .bytes = malloc(capacity),
				      .capacity = capacity,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	return spill->bytes ? 0 : -ENOMEM;
}

void zibs_spill_release(struct zibs_spill *spill)
{
	free(spill->bytes);
	*spill = (struct zibs_spill){ 0 };
}

/* All up to @head or nothing, so that no record is cut. */
static void take_from_ring(struct zibs_spill *spill, uint64_t head)
{
	struct zibs_ring *ring = spill->ring;
	uint64_t size = head - ring->tail;

	if (head <= ring->tail || size > MIN(ring->data_bytes, spill->capacity - spill->end))
		return;
	memcpy(spill->bytes + spill->end, zibs_ring_record(ring, ring->tail), size);
	spill->end += size;
	zibs_ring_consume(ring, head);
}

size_t zibs_spill_peek(struct zibs_spill *spill, uint64_t mark)
{
	uint64_t position, end;

	pthread_mutex_lock(&spill->lock);
	/* Makes room for the rescuer, at no more cost than the reading so far. */
	if (spill->read >= spill->end - spill->read) {
		spill->end -= spill->read;
		memmove(spill->bytes, spill->bytes + spill->read, spill->end);
		spill->read = 0;
	}
	if (!spill->end)
		take_from_ring(spill, mark);
	position = spill->ring->tail - (spill->end - spill->read);
	end = MIN(spill->ring->tail, mark);
	pthread_mutex_unlock(&spill->lock);
	return end - position;
}

static void rescue(struct zibs_spill *spill)
{
	uint64_t head;

	pthread_mutex_lock(&spill->lock);
	head = zibs_ring_head(spill->ring);
	if (head - spill->ring->tail >= spill->ring->data_bytes / WAKEUP_RATIO)
		take_from_ring(spill, head);
	pthread_mutex_unlock(&spill->lock);
}

static void *run_rescuer(void *arg)
{
	struct zibs_rescuer *rescuer = arg;

	for (;;) {
		struct epoll_event event;
		int ready = epoll_wait(rescuer->epoll_fd, &event, 1, -1);

		/* Being stopped and continued interrupts the wait. */
		if (ready < 0 ? errno != EINTR : event.data.fd == rescuer->stop_fd)
			return NULL;
		for (size_t i = 0; i < rescuer->count; i++)
			rescue(&rescuer->spills[i]);
	}
}

static int watch(const struct zibs_rescuer *rescuer, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(rescuer->epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

/* The thread inherits a mask that leaves all signals to the program's own threads. */
static int start_thread(struct zibs_rescuer *rescuer)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&rescuer->thread, &attributes, run_rescuer, rescuer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return -error;
}

static void free_rescuer(struct zibs_rescuer *rescuer)
{
	if (rescuer->epoll_fd >= 0)
		close(rescuer->epoll_fd);
	if (rescuer->stop_fd >= 0)
		close(rescuer->stop_fd);
	free(rescuer);
}

int zibs_rescuer_start(int session, struct zibs_spill *spills, size_t count,
		       struct zibs_rescuer **ret)
{
	struct zibs_rescuer *rescuer = malloc(sizeof(*rescuer));
	int error;

	if (!rescuer)
		return -ENOMEM;
	*rescuer = (struct zibs_rescuer){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
					  .stop_fd = eventfd(0, EFD_CLOEXEC),
					  .spills = spills,
					  .count = count };
	error = rescuer->epoll_fd < 0 || rescuer->stop_fd < 0 ? -errno : watch(rescuer, session);
	error = error ?: watch(rescuer, rescuer->stop_fd);
	error = error ?: start_thread(rescuer);
	if (error)
		free_rescuer(rescuer);
	else
		*ret = rescuer;
	return error;
}

void zibs_rescuer_stop(struct zibs_rescuer *rescuer)
{
	if (!rescuer)
		return;
	eventfd_write(rescuer->stop_fd, 1);
	pthread_join(rescuer->thread, NULL);
	free_rescuer(rescuer);
}
