// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/diag.h"
#include "counters/stat/counters.h"
#include "counters/stat/session.h"
#include "lib/sampler/cgroups.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"
#include "run/run.h"

/* How soon the end of a -p is noticed. */
#define WAIT_MS 100

/* The root, which alone has no type, holds the idle tasks too. */
static bool is_some_tasks(const char *cgroup)
{
	int fd = cgroup ? zibs_cgroup_open(cgroup, NULL) : -1;
	bool typed = fd >= 0 && !faccessat(fd, "cgroup.type", F_OK, 0);

	if (fd >= 0)
		close(fd);
	return typed;
}

static bool changes_rights(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) || statvfs(path, &mount) || (mount.f_flag & ST_NOSUID) ||
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != geteuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getegid()) ||
	       (geteuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Linux takes the counters off such a program as it starts, and they read zero. */
static bool sheds_counters(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path && (access(path, R_OK) || changes_rights(path)) &&
	       zibs_sysfile_number(0, "/proc/sys/fs/suid_dumpable") != 1;
}

void stat_session_describe(const struct stat_session *session, const struct targets *targets,
			   struct stat_caps *caps)
{
	bool command = targets_is_command(targets);

	caps->whole_cpus = !command && !targets->pids->len && !targets->tids->len &&
			   !is_some_tasks(targets->cgroup) && session->split != STAT_SCOPE_THREAD;
	caps->no_usage = !command || session->interval_ns || targets->delay_ns ||
			 targets->duration_ns || session->split != STAT_SCOPE_TOTAL;
	if (command && !caps->no_perf && sheds_counters(targets->command[0]))
		caps->no_perf =
			"Linux counts no program that is set-ID, has capabilities or is unreadable; run zibs as its owner and group, or count a plain copy";
}

static void add_ids(GString *words, const char *option, const GArray *ids)
{
	for (guint i = 0; i < ids->len; i++)
		g_string_append_printf(words, "%s%d%s", i ? "" : option,
				       g_array_index(ids, pid_t, i), i + 1 < ids->len ? "," : " ");
}

static const char *target_args(const struct targets *targets)
{
	g_autoptr(GString) words = g_string_new(targets->all ? "-a " : "");
	g_autofree char *command = targets->command ? targets_command_line(targets) : NULL;
	g_autofree char *cgroup = targets->cgroup ? g_shell_quote(targets->cgroup) : NULL;

	add_ids(words, "-p ", targets->pids);
	add_ids(words, "-t ", targets->tids);
	if (cgroup)
		g_string_append_printf(words, "-G %s ", cgroup);
	if (targets->cpus)
		g_string_append_printf(words, "-C %s ", targets->cpus);
	return command ? intern_printf("%s-- %s", words->str, command) :
			 intern_printf("%s-d 10", words->len ? words->str : "-a ");
}

static void name_target(struct stat_result *result, const struct run *run)
{
	struct zibs_sampler_opts aim = { 0 };
	g_autofree char *command = NULL;
	char words[512];

	result->is_command = targets_is_command(run->targets);
	if (result->is_command) {
		command = targets_command_line(run->targets);
	} else {
		run_aim(run, &aim);
		zibs_target_describe(&aim, words, sizeof(words));
	}
	result->target = g_intern_string(command ?: words);
	result->target_args = target_args(run->targets);
}

static int show_interval(const struct stat_session *session, struct stat_counters *counters,
			 struct stat_result *result)
{
	int status;

	stat_counters_deliver(counters, STAT_SINCE_INTERVAL, result);
	status = session->show(result, session->arg);
	stat_result_clear(result);
	return status;
}

static uint64_t earliest(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns && b_ns ? MIN(a_ns, b_ns) : a_ns ?: b_ns;
}

/* An interval that was missed, as when zibs was stopped, becomes a part of the next. */
static uint64_t next_interval(const struct stat_session *session,
			      const struct stat_counters *counters)
{
	uint64_t now_ns = counters->marks_ns[STAT_SINCE_INTERVAL];

	if (!session->interval_ns)
		return 0;
	return now_ns + session->interval_ns -
	       (now_ns - counters->marks_ns[STAT_SINCE_START]) % session->interval_ns;
}

static int watch(const struct stat_session *session, struct run *run,
		 struct stat_counters *counters, struct stat_result *result)
{
	const struct targets *targets = run->targets;
	uint64_t end_ns = targets->duration_ns ? counters->read_ns + targets->duration_ns : 0;
	struct zibs_error err;
	int status = 0;

	if (!targets->command && !end_ns && !targets->pids->len && !targets->tids->len)
		note("counting until Ctrl-C");
	while (!status) {
		uint64_t interval_end_ns = next_interval(session, counters);
		uint64_t now_ns;

		/* The probes' comes up often enough for the traffic too. */
		run_wait(run,
			 counters->probes ? probe_counts_fd(counters->probes) :
					    stat_traffic_fd(&counters->traffic),
			 session->regions ? REGION_POLL_MS : WAIT_MS,
			 earliest(earliest(end_ns, interval_end_ns), counters->poll_ns));
		now_ns = zibs_now_ns();
		if (run->over || (end_ns && now_ns >= end_ns))
			break;
		if (interval_end_ns && now_ns >= interval_end_ns) {
			stat_counters_read(counters, false);
			status = show_interval(session, counters, result);
		}
		if (!status && stat_counters_poll(counters, &err))
			status = fail_error(&err);
	}
	return status;
}

static int start(struct run *run, struct stat_counters *counters)
{
	bool delayed = run->targets->delay_ns;
	int status = delayed ? run_launch_and_delay(run) : 0;

	if (status)
		return status;
	stat_counters_start(counters);
	return delayed ? 0 : run_launch(run);
}

static int open_probes(const struct stat_session *session, struct stat_counters *counters,
		       bool is_command)
{
	const struct probe_counts_options options = { session->plan, session->probes,
						      &counters->instances.target, is_command,
						      session->regions_per_thread };
	struct zibs_error err;

	if (session->probes && probe_counts_new(&options, &counters->probes, &err))
		return fail_error(&err);
	return 0;
}

/* Sets *@command_status unless it fails itself. */
static int count_once(const struct stat_session *session, struct run *run,
		      struct region_counts *regions, struct stat_result *result,
		      int *command_status)
{
	g_autofree struct stat_counters *counters = g_new0(struct stat_counters, 1);
	struct zibs_sampler_opts aim = { 0 };
	struct zibs_error err;
	int status = 0;

	counters->instances.plan = session->plan;
	counters->regions = regions;
	counters->instances.no_core = session->regions || session->probes;
	counters->instances.split = session->split;
	counters->instances.on_exec = result->is_command && !run->targets->delay_ns;
	run_aim(run, &aim);
	if (stat_counters_open(counters, &aim, session->interval_ns, &err))
		status = fail_error(&err);
	status = status ?: open_probes(session, counters, result->is_command);
	status = status ?: start(run, counters);
	status = status ?: watch(session, run, counters, result);
	if (!status) {
		stat_counters_read(counters, true);
		*command_status = run_end_command(run);
		status = session->interval_ns ? show_interval(session, counters, result) : 0;
	}
	/* A run that was cut short would spoil the mean of the whole ones. */
	if (!status && (!run->signal || !result->runs))
		stat_counters_deliver(counters, STAT_SINCE_START, result);
	stat_counters_release(counters);
	return status;
}

static void note_ending(const struct stat_session *session, struct stat_result *result,
			int command_status)
{
	if (command_status)
		note_list_add(result->notes, "command_failed", "The command exited with status %d.",
			      command_status);
	if (result->runs < session->repeats)
		note_list_add(result->notes, "interrupted",
			      "It was interrupted after %u of %u runs.", result->runs,
			      session->repeats);
}

/* How many times the command runs for one set of counts. */
static size_t runs_for_one(const struct stat_session *session)
{
	return session->exact ? MAX(session->plan->core_groups, 1) : 1;
}

/* Before run number @index is forked, since the command learns its regions' events as it starts. */
static int choose_groups(const struct stat_session *session, size_t index,
			 struct region_counts **regions)
{
	struct zibs_error err;

	if (runs_for_one(session) > 1) {
		session->plan->only_group = (int)(index % runs_for_one(session));
		g_clear_pointer(regions, region_counts_free);
	}
	if (!session->regions || *regions)
		return 0;
	*regions = region_counts_new(session->plan, session->regions_per_thread, &err);
	return *regions ? 0 : fail_error(&err);
}

static int count_all(const struct stat_session *session, struct run *run,
		     struct region_counts **regions)
{
	size_t runs = session->repeats * runs_for_one(session);
	struct stat_result result;
	int first_failure = 0;
	int status = 0;

	stat_result_init(&result, session->plan);
	name_target(&result, run);
	result.split = session->split;
	for (size_t i = 0; !status && !run->signal && i < runs; i++) {
		int command_status = 0;

		if (i)
			status = choose_groups(session, i, regions) ?: run_again(run);
		status = status ?: count_once(session, run, *regions, &result, &command_status);
		first_failure = first_failure ?: command_status;
	}
	if (result.runs) {
		result.exit_status = run->targets->command ? first_failure : -1;
		note_ending(session, &result, first_failure);
		status = session->show(&result, session->arg) ?: status;
	} else if (!status) {
		status = fail("leave out --exact for an answer from one run",
			      "interrupted before each of the %zu groups of events had its run",
			      runs_for_one(session));
	}
	stat_result_release(&result);
	return status ?: first_failure;
}

int stat_session_run(const struct stat_session *session, const struct targets *targets)
{
	struct region_counts *regions = NULL;
	int status = choose_groups(session, 0, &regions);
	struct run run;

	if (status)
		return status;
	status = run_prepare(&run, targets, session->takes_stdout);
	if (!status && session->open)
		status = session->open(session->arg);
	status = status ?: count_all(session, &run, &regions);
	run_finish(&run, status);
	region_counts_free(regions);
	return status;
}
