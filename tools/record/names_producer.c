// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of the sampled functions. It holds their binaries open until it has read them. */
#include "base/diag.h"
#include "lib/util.h"
#include "record/names.h"
#include "record/producer.h"

struct names {
	struct recorder *recorder;
	struct held_files *held;
	struct sampled *sampled;
	bool is_slow;
};

static bool user_chose_tasks(const struct targets *targets)
{
	return targets_is_command(targets) ||
	       (!targets->all && !targets->cpus && (targets->pids->len || targets->tids->len));
}

static int watch_code(struct recorder *recorder, void *state)
{
	struct names *names = state;

	zibs_sampler_want_code_soon(recorder->sampler);
	*names = (struct names){
		.recorder = recorder,
		.held = held_files_create(recorder->writer,
					  user_chose_tasks(&recorder->options->targets)),
		.sampled = sampled_create(recorder->writer),
	};
	recorder->held = names->held;
	return 0;
}

static int look_at_code(struct recorder *recorder, void *state G_GNUC_UNUSED)
{
	held_files_step(recorder->held);
	return 0;
}

static int forget_code(struct recorder *recorder, void *state G_GNUC_UNUSED)
{
	held_files_forget_before(recorder->held, recorder->needed_ns);
	return 0;
}

static int finish_looking(struct recorder *recorder, void *state G_GNUC_UNUSED)
{
	return held_files_finish(recorder->held, &recorder->err) ? recorder_fail_output(recorder) :
								   0;
}

/* One request to stop may arrive twice, as from timeout(1). So the first second's do not count. */
static bool is_cancelled(void *state)
{
	struct names *names = state;
	struct recorder *recorder = names->recorder;
	bool signalled = run_take_signals(&recorder->run);

	if (names->is_slow)
		return signalled;
	names->is_slow = zibs_now_ns() - zibs_sampler_run(recorder->sampler)->end_ns > NSEC_PER_SEC;
	if (names->is_slow && !recorder->options->quiet)
		note("the samples are safe; adding their functions' names, which Ctrl-C leaves out");
	return false;
}

static int attach_names(struct recorder *recorder, void *state)
{
	struct names *names = state;
	const struct naming naming = { names->held, names->sampled, is_cancelled, names };

	names_attach_or_warn(recorder->writer, recorder->output.fd, &naming);
	return 0;
}

static void release_code(void *state)
{
	struct names *names = state;

	held_files_destroy(names->held);
	sampled_destroy(names->sampled);
}

const struct producer names_producer = {
	.state_bytes = sizeof(struct names),
	.steps = { [STEP_OPEN] = watch_code,
		   [STEP_DRAINED] = look_at_code,
		   [STEP_SEGMENT] = forget_code,
		   [STEP_FINISH] = finish_looking,
		   [STEP_AMEND] = attach_names },
	.close = release_code,
};
