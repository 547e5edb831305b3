// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>

#include "counters/roofline/roofs.h"
#include "lib/errors.h"
#include "lib/util.h"

#define TRIALS 5
#define TRIAL_NS (30 * NSEC_PER_MSEC)
#define BYTES_BETWEEN_CLOCKS (1UL << 20)
/* So many times the last cache, that what it keeps does not matter. */
#define DRAM_TIMES_CACHE 8
#define DRAM_BYTES_LEAST (32UL << 20)
#define UNDISTURBED 0.95 /* of a trial's time on the CPU */

const struct roof_kind roof_kinds[ROOF_COUNT] = {
	[ROOF_SINGLE] = { "single", "single precision", KERNEL_SINGLE },
	[ROOF_DOUBLE] = { "double", "double precision", KERNEL_DOUBLE },
	[ROOF_SCALAR] = { "scalar", "scalar", KERNEL_SCALAR },
	[ROOF_L1] = { "l1", "L1", KERNEL_READ },
	[ROOF_L2] = { "l2", "L2", KERNEL_READ },
	[ROOF_L3] = { "l3", "L3", KERNEL_READ },
	[ROOF_DRAM_READ] = { "dram_read", "DRAM, reading", KERNEL_READ },
	[ROOF_DRAM_UPDATE] = { "dram_update", "DRAM, reading and writing", KERNEL_UPDATE },
};

struct trial {
	uint64_t start_ns, end_ns, cpu_ns, work;
};

struct worker {
	struct job *job;
	pthread_t thread;
	void *buffer;
	struct trial trials[ROOF_COUNT][TRIALS];
};

struct job {
	const struct kernel_set *kernels;
	const struct roofs *roofs;
	pthread_barrier_t together;
	pthread_mutex_t spawning; /* held until every worker exists, or one cannot */
	bool abandoned;
};

/* A set must lie well inside its cache and well outside the one before. */
static void choose_sizes(struct roofs *roofs, const struct core_set *core_set)
{
	size_t inner = 0;

	for (int level = 0; level < CACHE_LEVELS; level++) {
		size_t bytes = core_set->cache_bytes[level] / 2;

		if (bytes >= 2 * inner)
			roofs->bytes[ROOF_L1 + level] =
				bytes / KERNEL_STEP_BYTES * KERNEL_STEP_BYTES;
		inner = MAX(inner, core_set->cache_bytes[level]);
	}
	inner = MAX(DRAM_TIMES_CACHE * inner, DRAM_BYTES_LEAST);
	roofs->bytes[ROOF_DRAM_READ] = inner / KERNEL_STEP_BYTES * KERNEL_STEP_BYTES;
	roofs->bytes[ROOF_DRAM_UPDATE] = roofs->bytes[ROOF_DRAM_READ];
}

static bool is_measured(const struct roofs *roofs, enum roof roof)
{
	return roof_is_compute(roof) || roofs->bytes[roof];
}

/*
 * A large buffer is swept in slices, so that all cores stop at nearly one time. The pass before the
 * clock starts fills the cache with what fits, and empties it of the start of what does not.
 */
static struct trial run_trial(pthread_barrier_t *together, kernel_fn kernel, char *buffer,
			      size_t bytes)
{
	struct trial trial;
	size_t at = 0;

	kernel(buffer, bytes);
	pthread_barrier_wait(together);
	trial = (struct trial){ .cpu_ns = zibs_thread_cpu_ns(), .start_ns = zibs_now_ns() };
	do {
		size_t swept = 0;

		do {
			size_t slice = MIN(bytes - at, BYTES_BETWEEN_CLOCKS);

			trial.work += kernel(buffer + at, slice);
			at = at + slice < bytes ? at + slice : 0;
			swept += slice;
		} while (bytes && swept < BYTES_BETWEEN_CLOCKS);
		trial.end_ns = zibs_now_ns();
	} while (trial.end_ns - trial.start_ns < TRIAL_NS);
	trial.cpu_ns = zibs_thread_cpu_ns() - trial.cpu_ns;
	return trial;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct job *job = worker->job;

	pthread_mutex_lock(&job->spawning);
	pthread_mutex_unlock(&job->spawning);
	if (job->abandoned)
		return NULL;
	/* Its own first touch puts the pages on this core's node. */
	memset(worker->buffer, 1, job->roofs->bytes[ROOF_DRAM_READ]);
	/* In turns, so that a spell of noise spoils one trial of each roof and not all of one. */
	for (int i = 0; i < TRIALS; i++) {
		for (enum roof roof = 0; roof < ROOF_COUNT; roof++) {
			if (!is_measured(job->roofs, roof))
				continue;
			worker->trials[roof][i] = run_trial(
				&job->together, job->kernels->run[roof_kinds[roof].kernel],
				worker->buffer, job->roofs->bytes[roof]);
		}
	}
	return NULL;
}

static int hire(struct worker *worker, uint32_t cpu, size_t bytes, struct zibs_error *err)
{
	struct zibs_cpuset only = { 0 };
	pthread_attr_t attr;
	int code;

	worker->buffer =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (worker->buffer == MAP_FAILED)
		return zibs_fail(err, -ENOMEM, "measure fewer cores with --cores",
				 "no memory for the %zu MiB that each core sweeps", bytes >> 20);
	madvise(worker->buffer, bytes, MADV_HUGEPAGE);
	zibs_bit_assign(only.bits, cpu, true);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(only), (cpu_set_t *)&only);
	code = pthread_create(&worker->thread, &attr, work, worker);
	pthread_attr_destroy(&attr);
	if (!code)
		return 0;
	munmap(worker->buffer, bytes);
	return zibs_fail(err, -code, "measure fewer cores with --cores",
			 "cannot start a thread on CPU %u: %s", cpu, strerror(code));
}

/* The best trial counts, from its first core's start to its last one's end. */
static void conclude(struct roofs *roofs, enum roof roof, const struct worker *workers)
{
	bool calm = false;

	for (int i = 0; i < TRIALS; i++) {
		struct trial all = { .start_ns = UINT64_MAX };
		double elapsed_ns;

		for (const struct worker *worker = workers; worker < workers + roofs->cores;
		     worker++) {
			const struct trial *trial = &worker->trials[roof][i];

			all = (struct trial){ MIN(all.start_ns, trial->start_ns),
					      MAX(all.end_ns, trial->end_ns),
					      all.cpu_ns + trial->cpu_ns, all.work + trial->work };
		}
		elapsed_ns = (double)(all.end_ns - all.start_ns);
		roofs->giga[roof] = fmax(roofs->giga[roof], (double)all.work / elapsed_ns);
		calm |= (double)all.cpu_ns >= UNDISTURBED * elapsed_ns * roofs->cores;
	}
	roofs->disturbed |= !calm;
}

static int run_workers(struct job *job, struct worker *workers, const struct core_set *core_set,
		       struct zibs_error *err)
{
	size_t bytes = job->roofs->bytes[ROOF_DRAM_READ];
	uint32_t hired = 0;
	int ret = 0;

	pthread_barrier_init(&job->together, NULL, core_set->count);
	pthread_mutex_lock(&job->spawning);
	for (; hired < core_set->count && !ret; hired += !ret) {
		workers[hired].job = job;
		ret = hire(&workers[hired], core_set->cpus[hired], bytes, err);
	}
	job->abandoned = ret;
	pthread_mutex_unlock(&job->spawning);
	while (hired--) {
		pthread_join(workers[hired].thread, NULL);
		munmap(workers[hired].buffer, bytes);
	}
	pthread_barrier_destroy(&job->together);
	return ret;
}

int roofs_measure(struct roofs *roofs, const struct core_set *core_set, struct zibs_error *err)
{
	struct job job = { .kernels = kernels_for_this_cpu(),
			   .roofs = roofs,
			   .spawning = PTHREAD_MUTEX_INITIALIZER };
	g_autofree struct worker *workers = g_new0(struct worker, core_set->count);
	int ret;

	if (!job.kernels)
		return zibs_fail(
			err, -ENODEV, "run it on a Zen, all of which have them",
			"the roofs are measured with AVX and FMA instructions, which this CPU lacks");
	*roofs = (struct roofs){ .cores = core_set->count, .instructions = job.kernels->name };
	choose_sizes(roofs, core_set);
	ret = run_workers(&job, workers, core_set, err);
	for (enum roof roof = 0; roof < ROOF_COUNT; roof++) {
		roofs->giga[roof] = NAN;
		if (!ret && is_measured(roofs, roof))
			conclude(roofs, roof, workers);
	}
	return ret;
}
