// SPDX-License-Identifier: GPL-2.0-or-later
/* A short recording of this process into memory, read back: the proof of all the other checks. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/words.h"
#include "doctor/checks.h"
#include "lib/errors.h"
#include "lib/file/reader.h"
#include "lib/util.h"

#define SAMPLES_WANTED 20
#define PATIENCE_NS (2 * NSEC_PER_SEC)
#define ROUND_STEPS 1000000

struct trial {
	enum zibs_source source;
	struct zibs_error why_not_better;
	uint64_t samples;
	uint64_t lost;
};

static void work_a_little(void)
{
	for (volatile int step = 0; step < ROUND_STEPS; step++)
		;
}

static int sample_work(struct zibs_sampler *sampler, struct zibs_writer *writer,
		       struct zibs_error *err)
{
	int ret = zibs_sampler_start(sampler, err);
	uint64_t deadline_ns = zibs_now_ns() + PATIENCE_NS;
	uint64_t samples = 0;

	while (!ret && samples < SAMPLES_WANTED && zibs_now_ns() < deadline_ns) {
		work_a_little();
		ret = zibs_writer_drain(writer, err);
		zibs_sampler_total(sampler, ZIBS_TOTAL_SAMPLES, &samples);
	}
	ret = ret ?: zibs_sampler_stop(sampler, err);
	return ret ?: zibs_writer_finish(writer, err);
}

static int count_sample(const struct zibs_sample *sample G_GNUC_UNUSED, void *count)
{
	++*(uint64_t *)count;
	return 0;
}

static int run_trial(uint32_t flags, struct trial *trial, struct zibs_error *err)
{
	const pid_t self = getpid();
	const struct zibs_sampler_opts opts = {
		.size = sizeof(opts), .flags = flags, .pids = &self, .pid_count = 1
	};
	int fd = memfd_create("trial", MFD_CLOEXEC);
	struct zibs_sampler *sampler = NULL;
	struct zibs_writer *writer = NULL;
	struct zibs_reader *reader = NULL;
	int ret;

	if (fd < 0)
		return zibs_fail_memory(err);
	ret = zibs_sampler_create(&opts, &sampler, err);
	ret = ret ?: zibs_writer_create(fd, sampler, &writer, err);
	ret = ret ?: sample_work(sampler, writer, err);
	lseek(fd, 0, SEEK_SET);
	ret = ret ?: zibs_reader_open_fd(fd, "the trial", &reader, err);
	ret = ret ?: zibs_reader_read(reader, count_sample, &trial->samples, err);
	if (!ret) {
		trial->source = zibs_sampler_source(sampler, &trial->why_not_better);
		zibs_reader_total(reader, ZIBS_TOTAL_LOST, &trial->lost);
	}
	zibs_reader_close(reader);
	zibs_writer_destroy(writer);
	zibs_sampler_destroy(sampler);
	close(fd);
	return ret;
}

/* Return: whether samples arrived. If none did, @diagnosis says why. */
static bool try_unit(uint32_t flags, struct trial *trial, struct diagnosis *diagnosis)
{
	struct zibs_error err;

	if (run_trial(flags, trial, &err)) {
		conclude_from_error(diagnosis, CHECK_PROBLEM, &err);
	} else if (!trial->samples) {
		conclude(diagnosis, CHECK_PROBLEM,
			 "no %ssamples came from source %s in two busy seconds",
			 flags & ZIBS_SAMPLER_FETCH ? "Fetch " : "", source_name(trial->source));
		advise(diagnosis, "stop any other profiler, and look for the kernel's complaints",
		       "sudo dmesg | grep -iE 'ibs|perf|nmi'");
	}
	return diagnosis->status != CHECK_PROBLEM;
}

void check_trial(const struct host *host, struct diagnosis *diagnosis)
{
	struct trial op = {}, fetch = {};
	g_autofree char *fetched = NULL;

	if (host->holders[ZIBS_UNIT_OP].holder || host->holders[ZIBS_UNIT_FETCH].holder) {
		conclude(diagnosis, CHECK_SKIPPED, "not while IBS is in use");
		return;
	}
	if (!try_unit(0, &op, diagnosis))
		return;
	if (op.source == ZIBS_SOURCE_TIMER && host_has_ibs(host)) {
		conclude(diagnosis, CHECK_PROBLEM, "only the timer works: %s",
			 op.why_not_better.cause);
		advise(diagnosis, op.why_not_better.remedy, NULL);
		return;
	}
	if (zibs_cpu_has(&host->cpu, ZIBS_FEATURE_FETCH)) {
		if (!try_unit(ZIBS_SAMPLER_FETCH, &fetch, diagnosis))
			return;
		fetched = g_strdup_printf(" and %" PRIu64 " Fetch", fetch.samples);
	}
	conclude(diagnosis, CHECK_OK, "%" PRIu64 "%s%s samples from source %s, %" PRIu64 " lost",
		 op.samples, host_has_ibs(host) ? " Op" : "", fetched ?: "", source_name(op.source),
		 op.lost + fetch.lost);
}
