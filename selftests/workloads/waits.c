// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * waits KIND [ROUNDS]: threads that wait in one way, beside a pool of four that are idle in
 * await_job() throughout. For each thread it prints the tid, the name, and two bounds on its life
 * in nanoseconds.
 *
 *   lock     four workers take log_lock in write_log(), and sleep while they hold it
 *   compute  the same, but they hold it in update_index() while rebuild_index() runs
 *   disk     a writer calls fsync in save_record()
 *   fault    a reader touches pages in read_page() that must come from the disk
 *   network  a client waits in ask_server() for a server that sleeps in answer_slowly()
 *   pipe     a consumer waits for a relay, and that for a producer that sleeps in fetch_slowly()
 *   sleep    a poller sleeps in back_off()
 *   idle     a worker only computes, and a janitor sleeps beside it
 *   parked   only the pool, until standard input ends
 *   bounce   two threads pass a byte to and fro as fast as they can
 *   uneven   the same, but ask_long() waits three times as long as ask_short(); it prints how long
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define APART __attribute__((noinline, noclone))
#define PAGE_BYTES 4096
#define NAP_US 2000
#define WORK_NS 50000
#define SHORT_NS 18000
#define STALL_NS 250000 /* a longer wait in "uneven" is for other programs, and is left out */

struct thread {
	const char *name;
	void (*round)(void);
	pthread_t handle;
	pid_t tid;
	long created_ns, lived_ns;
};

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t job_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_came = PTHREAD_COND_INITIALIZER;
static bool closing;
static unsigned long rounds;
static int there[2], back[2], sockets[2], file;
static long asked_ns[2];
/* Written after a call, so that the caller's frame stays on the stack. */
static volatile char sink;

static long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(clockid_t clock, long ns)
{
	for (long end_ns = clock_ns(clock) + ns; clock_ns(clock) < end_ns;)
		for (int i = 0; i < 500; i++)
			sink++;
}

static APART void parse(void)
{
	spin(CLOCK_THREAD_CPUTIME_ID, WORK_NS);
}

static inline __attribute__((always_inline)) char get(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		err(1, "read");
	return byte;
}

static inline __attribute__((always_inline)) void put(int fd, char byte)
{
	if (write(fd, &byte, 1) != 1)
		err(1, "write");
}

static APART void write_log(void)
{
	parse();
	pthread_mutex_lock(&log_lock);
	usleep(NAP_US);
	sink = (char)pthread_mutex_unlock(&log_lock);
}

static APART void rebuild_index(void)
{
	spin(CLOCK_THREAD_CPUTIME_ID, 20 * WORK_NS);
}

static APART void update_index(void)
{
	pthread_mutex_lock(&log_lock);
	rebuild_index();
	pthread_mutex_unlock(&log_lock);
	parse();
	sink = 0;
}

static APART void save_record(void)
{
	put(file, 0);
	sink = (char)fsync(file);
}

static APART void read_page(void)
{
	char *page;

	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, file, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	sink = *page;
	munmap(page, PAGE_BYTES);
}

static APART void ask_server(void)
{
	parse();
	put(sockets[0], 0);
	sink = get(sockets[0]);
}

static APART void answer_slowly(void)
{
	get(sockets[1]);
	usleep(NAP_US);
	put(sockets[1], 0);
}

static APART void fetch_slowly(void)
{
	usleep(NAP_US);
	put(there[1], 0);
}

static APART void pass_on(void)
{
	put(back[1], get(there[0]));
}

static APART void consume(void)
{
	get(back[0]);
	parse();
	sink = 0;
}

static APART void back_off(void)
{
	parse();
	sink = (char)usleep(NAP_US);
}

static APART void tidy_up(void)
{
	sink = (char)usleep(NAP_US / 2);
}

static APART void ask(void)
{
	put(there[1], 0);
	sink = get(back[0]);
}

static inline __attribute__((always_inline)) void ask_and_time(int is_long)
{
	long ns = -clock_ns(CLOCK_MONOTONIC);

	put(there[1], is_long ? 3 : 1);
	get(back[0]);
	ns += clock_ns(CLOCK_MONOTONIC);
	asked_ns[is_long] += ns < STALL_NS ? ns : 0;
}

static APART void ask_short(void)
{
	ask_and_time(0);
}

static APART void ask_long(void)
{
	ask_and_time(1);
}

static APART void ask_both(void)
{
	ask_short();
	ask_long();
	sink = 0;
}

static APART void answer_both(void)
{
	for (int i = 0; i < 2; i++) {
		spin(CLOCK_MONOTONIC, get(there[0]) * (long)SHORT_NS);
		put(back[1], 0);
	}
}

static APART void await_job(void)
{
	pthread_mutex_lock(&job_lock);
	while (!closing)
		pthread_cond_wait(&job_came, &job_lock);
	sink = (char)pthread_mutex_unlock(&job_lock);
}

/* clang-format off */
#define THREAD(its_name, function) { .name = (its_name), .round = (function) }
#define FOUR(name, function) \
	THREAD(name, function), THREAD(name, function), THREAD(name, function), THREAD(name, function)

static struct thread pool[] = { FOUR("pool", await_job), { 0 } };
static struct kind {
	const char *name;
	struct thread threads[5];
} kinds[] = {
	{ "lock", { FOUR("worker", write_log) } },
	{ "compute", { FOUR("worker", update_index) } },
	{ "disk", { THREAD("writer", save_record) } },
	{ "fault", { THREAD("reader", read_page) } },
	{ "network", { THREAD("client", ask_server), THREAD("server", answer_slowly) } },
	{ "pipe", { THREAD("consumer", consume), THREAD("relay", pass_on),
		    THREAD("producer", fetch_slowly) } },
	{ "sleep", { THREAD("poller", back_off) } },
	{ "idle", { THREAD("worker", rebuild_index), THREAD("janitor", tidy_up) } },
	{ "parked", { { 0 } } },
	{ "bounce", { THREAD("asker", ask), THREAD("answerer", pass_on) } },
	{ "uneven", { THREAD("asker", ask_both), THREAD("answerer", answer_both) } },
	{ 0 },
};
/* clang-format on */

static void *run(void *arg)
{
	struct thread *thread = arg;
	long start_ns = clock_ns(CLOCK_MONOTONIC);

	thread->tid = gettid();
	pthread_setname_np(pthread_self(), thread->name);
	for (unsigned long i = 0; i < (thread->round == await_job ? 1 : rounds); i++)
		thread->round();
	thread->lived_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	return NULL;
}

static void start(struct thread *threads)
{
	for (struct thread *thread = threads; thread->name; thread++) {
		thread->created_ns = clock_ns(CLOCK_MONOTONIC);
		if (pthread_create(&thread->handle, NULL, run, thread))
			errx(1, "cannot start a thread");
	}
}

/* A thread lives on for a moment after it has been joined. */
static void join(const struct thread *threads)
{
	for (const struct thread *thread = threads; thread->name; thread++) {
		pthread_join(thread->handle, NULL);
		while (!tgkill(getpid(), thread->tid, 0))
			sched_yield();
		printf("%d %s %ld %ld\n", thread->tid, thread->name, thread->lived_ns,
		       clock_ns(CLOCK_MONOTONIC) - thread->created_ns);
	}
}

int main(int argc, char **argv)
{
	struct kind *kind = kinds;

	while (kind->name && (argc < 2 || strcmp(kind->name, argv[1]) != 0))
		kind++;
	if (!kind->name)
		errx(2, "name a kind of wait, such as lock");
	rounds = argument(argc, argv, 2, 50);
	if (pipe(there) || pipe(back) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		err(1, "cannot make pipes and sockets");
	if (kind->threads->round == save_record || kind->threads->round == read_page) {
		file = open(".", O_TMPFILE | O_RDWR, 0600);
		save_record();
	}
	start(pool);
	start(kind->threads);
	join(kind->threads);
	while (!kind->threads->name && getchar() != EOF)
		;
	pthread_mutex_lock(&job_lock);
	closing = true;
	pthread_cond_broadcast(&job_came);
	pthread_mutex_unlock(&job_lock);
	join(pool);
	if (asked_ns[0])
		printf("asked %ld %ld\n", asked_ns[0], asked_ns[1]);
	return 0;
}
