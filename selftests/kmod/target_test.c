// SPDX-License-Identifier: GPL-2.0-or-later
/* Whose samples are delivered, under which numbers, and which CPUs are armed for them. */
#include <fcntl.h>
#include <linux/capability.h>
#include <mntent.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "harness.h"

#define ONE_CPU "needs two CPUs"
#define NO_NAMESPACE "a pid namespace needs CONFIG_PID_NS and CAP_SYS_ADMIN"
#define NO_CGROUP "no cgroup v2 can be made"
#define ENOUGH 4
#define SPIN_ARGUMENT "spin"

static const struct settings op_settings = { .op.period = OP_PERIOD };

/* The old ones exist before the session does. Orphan's parent exits as soon as it has forked. */
enum role {
	HEAD,
	OLD_THREAD,
	OLD_CHILD,
	NEW_THREAD,
	NEW_CHILD,
	ORPHAN,
	OUTSIDER,
	ROLES
};

#define ROLE(role) (1U << (role))
#define WHOLE_FAMILY (ROLE(OUTSIDER) - 1)

struct actor {
	_Atomic pid_t pid, tid;
	_Atomic int spins;
};

/* In shared memory. */
static struct stage {
	struct actor actors[ROLES];
	sem_t ready, go;
	_Atomic bool over;
} * stage;

static void enter(struct actor *actor)
{
	actor->pid = getpid();
	actor->tid = gettid();
	sem_post(&stage->ready);
	sem_wait(&stage->go);
	sem_post(&stage->go);
}

static void perform(struct actor *actor)
{
	for (; !stage->over; actor->spins++) {
		spin();
		sched_yield();
	}
}

static void act(void *actor)
{
	enter(actor);
	perform(actor);
}

static void *act_in_thread(void *actor)
{
	act(actor);
	return NULL;
}

static void abandon(void *actor)
{
	spawn(act, actor);
}

static void head_family(void *unused __attribute__((unused)))
{
	struct actor *actors = stage->actors;
	pthread_t thread;

	spawn(act, &actors[OLD_CHILD]);
	verify(!pthread_create(&thread, NULL, act_in_thread, &actors[OLD_THREAD]));
	enter(&actors[HEAD]);
	spawn(act, &actors[NEW_CHILD]);
	spawn(abandon, &actors[ORPHAN]);
	verify(!pthread_create(&thread, NULL, act_in_thread, &actors[NEW_THREAD]));
	perform(&actors[HEAD]);
}

FIXTURE(family)
{
	struct session session;
	char cgroup[256];
	char inner_cgroup[512];
};

FIXTURE_SETUP(family)
{
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ASSERT_NE(MAP_FAILED, (void *)stage);
	sem_init(&stage->ready, true, 0);
	sem_init(&stage->go, true, 0);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	move_to(machine.cpu);
	spawn(head_family, NULL);
	spawn(act, &stage->actors[OUTSIDER]);
	/* The head, the old ones and the outsider. */
	for (int i = 0; i < 4; i++)
		sem_wait(&stage->ready);
	prepare(&self->session, op_settings);
}

FIXTURE_TEARDOWN(family)
{
	session_close(&self->session);
	stage->over = true;
	sem_post(&stage->go);
	while (wait(NULL) > 0)
		continue;
	rmdir(self->inner_cgroup);
	rmdir(self->cgroup);
}

static enum role role_of(const struct zibs_record_sample *sample)
{
	enum role role = 0;

	while (role < ROLES && stage->actors[role].tid != (pid_t)sample->tid)
		role++;
	return role;
}

/* Lets all run, until the @wanted have been sampled and the others have had as much occasion. */
static void expect_roles(struct __test_metadata *_metadata, struct session *session, __u32 wanted)
{
	int samples[ROLES + 1] = {}, done = 0;

	must(session_start(session));
	sem_post(&stage->go);
	until(done == ROLES) {
		usleep(10000);
		for_each_sample(sample, session, machine.cpu) {
			enum role role = role_of(sample);

			/* A new task is sampled before it can say who it is. */
			ASSERT_TRUE(role == ROLES || stage->actors[role].pid == (pid_t)sample->pid);
			ASSERT_NE(getpid(), (pid_t)sample->pid);
			samples[role]++;
		}
		done = 0;
		for (int role = 0; role < ROLES; role++)
			done += (wanted & ROLE(role) ? samples[role] : stage->actors[role].spins) >=
				ENOUGH;
	}
	for (int role = 0; role < ROLES; role++) {
		EXPECT_EQ(wanted >> role & 1, samples[role] != 0U) TH_LOG("role %d", role);
	}
	/* Only the end of a switch to a target is counted while another task is current. */
	EXPECT_LE(session_totals(session, ZIBS_UNIT_OP).filtered * 10,
		  session_totals(session, ZIBS_UNIT_OP).delivered);
}

TEST_F(family, pid_takes_descendants_present_and_future)
{
	must(session_add_target(&self->session, ZIBS_A_PID, stage->actors[HEAD].pid));
	expect_roles(_metadata, &self->session, WHOLE_FAMILY);
}

TEST_F(family, tid_takes_one_thread_and_targets_add_up)
{
	must(session_add_target(&self->session, ZIBS_A_TID, stage->actors[HEAD].tid));
	must(session_add_target(&self->session, ZIBS_A_PID, stage->actors[OUTSIDER].pid));
	expect_roles(_metadata, &self->session, ROLE(HEAD) | ROLE(OUTSIDER));
}

static bool make_cgroup(char *path, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "r");
	struct mntent *mount;

	verify(mounts);
	do {
		mount = getmntent(mounts);
	} while (mount && strcmp(mount->mnt_type, "cgroup2"));
	if (mount)
		snprintf(path, size, "%s/zibs-test-%d", mount->mnt_dir, getpid());
	endmntent(mounts);
	return mount && !mkdir(path, 0700);
}

static void move_to_cgroup(const char *path, pid_t pid)
{
	int fd = openat(open(path, O_PATH), "cgroup.procs", O_WRONLY);

	verify(dprintf(fd, "%d", pid) > 0);
	close(fd);
}

/* The old child stays outside. */
TEST_F(family, cgroup_takes_all_below_it)
{
	struct session *session = &self->session;
	int fd;

	REQUIRE(make_cgroup(self->cgroup, sizeof(self->cgroup)), NO_CGROUP);
	snprintf(self->inner_cgroup, sizeof(self->inner_cgroup), "%s/inner", self->cgroup);
	ASSERT_EQ(0, mkdir(self->inner_cgroup, 0700));
	move_to_cgroup(self->cgroup, stage->actors[OUTSIDER].pid);
	move_to_cgroup(self->inner_cgroup, stage->actors[HEAD].pid);
	fd = open(self->cgroup, O_RDONLY | O_DIRECTORY);
	must(session_add_target(session, ZIBS_A_CGROUP_FD, fd));
	EXPECT_REFUSAL(&session->client, session_add_target(session, ZIBS_A_CGROUP_FD, fd), EEXIST,
		       "one cgroup");
	close(fd);
	expect_roles(_metadata, session, (WHOLE_FAMILY | ROLE(OUTSIDER)) & ~ROLE(OLD_CHILD));
}

static void spin_forever(void *unused __attribute__((unused)))
{
	for (;;)
		spin();
}

static void sleep_forever(void *unused __attribute__((unused)))
{
	pause();
}

static void await_pid(struct session *session, pid_t pid)
{
	int found = 0;

	until(found >= ENOUGH) {
		spin();
		sched_yield();
		for_each_sample(sample, session, machine.cpu)
			found += (pid_t)sample->pid == pid && sample->tid == sample->pid &&
				 in_workload(sample_address(sample));
	}
}

static void end_child(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void spin_and_yield(void *unused __attribute__((unused)))
{
	for (;;) {
		spin();
		sched_yield();
	}
}

/* Each turn is a quarter of a period, so a count that began anew would never end. */
TEST(short_turns_add_up_and_the_task_between_them_is_left_alone)
{
	struct settings settings = { .op.period = 4 * SPIN_OPS };
	struct zibs_unit_totals totals;
	struct session session;
	__u64 turns = 0;
	pid_t other;

	move_to(machine.cpu);
	other = spawn(spin_and_yield, NULL);
	sample_self(&session, settings);
	until(session_totals(&session, ZIBS_UNIT_OP).delivered >= 60) {
		spin();
		sched_yield();
		turns++;
	}
	must(session_stop(&session));
	end_child(other);
	totals = session_totals(&session, ZIBS_UNIT_OP);
	EXPECT_LE(totals.filtered * 10, totals.delivered);
	EXPECT_TRUE(turns <= 60 * 5 || sum_of_causes(totals.gaps));
}

static void *exec_when_told(void *pipes)
{
	pid_t tid = gettid();

	verify(write(((int *)pipes)[1], &tid, sizeof(tid)) == sizeof(tid));
	raise(SIGSTOP);
	execl("/proc/self/exe", "target_test", SPIN_ARGUMENT, NULL);
	return NULL;
}

/* The thread then takes over the number of its process. */
TEST(a_thread_is_followed_through_exec)
{
	struct session session;
	pid_t child, tid;
	pthread_t thread;
	int pipes[2], found = 0;

	move_to(machine.cpu);
	ASSERT_EQ(0, pipe(pipes));
	child = fork();
	if (!child) {
		alarm(25);
		verify(!pthread_create(&thread, NULL, exec_when_told, pipes));
		for (;;)
			pause();
	}
	ASSERT_EQ((ssize_t)sizeof(tid), read(pipes[0], &tid, sizeof(tid)));
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	prepare(&session, op_settings);
	must(session_add_target(&session, ZIBS_A_TID, tid));
	must(session_start(&session));
	kill(child, SIGCONT);
	until(found >= 100) {
		usleep(10000);
		for_each_sample(sample, &session, machine.cpu)
			found += (pid_t)sample->tid == child;
	}
	end_child(child);
}

TEST(no_target_takes_all_under_the_opener_s_numbers)
{
	struct session session;
	pid_t child;

	REQUIRE(!unshare(CLONE_NEWPID), NO_NAMESPACE);
	move_to(machine.cpu);
	child = spawn(spin_forever, NULL);
	prepare(&session, op_settings);
	must(session_start(&session));
	await_pid(&session, getpid());
	await_pid(&session, child);
	end_child(child);
	EXPECT_EQ(0ULL, session_totals(&session, ZIBS_UNIT_OP).filtered);
}

static void sample_from_inside(void *outsider)
{
	struct session all, own;

	prepare(&all, op_settings);
	prepare(&own, op_settings);
	verify(session_add_target(&own, ZIBS_A_PID, *(pid_t *)outsider) == -ESRCH);
	must(session_add_target(&own, ZIBS_A_PID, 1));
	must(session_start(&all));
	must(session_start(&own));
	await_pid(&all, 0);
	await_pid(&own, 1);
	for_each_sample(sample, &all, machine.cpu)
		verify(sample->pid <= 1 && sample->tid <= 1);
}

TEST(inside_a_pid_namespace_outsiders_have_no_number)
{
	pid_t outsider;

	REQUIRE(has_capability(CAP_SYS_ADMIN) && !access("/proc/self/ns/pid", F_OK), NO_NAMESPACE);
	move_to(machine.cpu);
	outsider = spawn(spin_forever, NULL);
	EXPECT_EQ(0, unshare(CLONE_NEWPID));
	EXPECT_TRUE(succeeded(spawn(sample_from_inside, &outsider)));
	end_child(outsider);
}

TEST(only_the_named_cpus_are_armed)
{
	cpu_set_t named = only_cpu(machine.cpu);
	struct session session;

	REQUIRE(machine.other_cpu >= 0, ONE_CPU);
	prepare(&session, op_settings);
	EXPECT_TRUE(CPU_EQUAL(&named, &session.cpus));
	must(session_start(&session));
	EXPECT_EQ(ZIBS_HOLDER_SESSION, (int)holder_of(ZIBS_UNIT_OP, machine.cpu));
	EXPECT_EQ(ZIBS_HOLDER_NONE, (int)holder_of(ZIBS_UNIT_OP, machine.other_cpu));
	EXPECT_EQ(ZIBS_HOLDER_NONE, (int)holder_of(ZIBS_UNIT_FETCH, machine.cpu));
}

TEST(by_default_every_cpu_has_a_ring)
{
	struct settings settings = { .op.period = OP_PERIOD, .ring_bytes = ZIBS_RING_BYTES_MIN };
	struct session session;

	must(session_open(&session));
	must(session_configure(&session, &settings));
	must(session_map(&session));
	EXPECT_GE(CPU_COUNT(&session.cpus), sysconf(_SC_NPROCESSORS_ONLN));
	for (__u32 cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		EXPECT_TRUE(!CPU_ISSET(cpu, &session.cpus) ||
			    session.rings[cpu].status->cpu == cpu);
	}
}

TEST(a_cpu_is_spared_until_the_target_comes)
{
	cpu_set_t both = only_cpu(machine.cpu);
	const struct zibs_unit_totals *there;
	struct session session;
	__u64 moved_ns;

	REQUIRE(machine.other_cpu >= 0, ONE_CPU);
	CPU_SET(machine.other_cpu, &both);
	sample_self(&session, (struct settings){ .op.period = OP_PERIOD, .cpus = &both });
	there = &session.rings[machine.other_cpu].status->totals[ZIBS_UNIT_OP];
	work_for(&session, ZIBS_UNIT_OP, ENOUGH, spin);
	EXPECT_EQ(ZIBS_HOLDER_NONE, (int)holder_of(ZIBS_UNIT_OP, machine.other_cpu));
	EXPECT_EQ(0ULL, there->filtered + there->nmi_ns + sum_of_causes(there->gaps));

	moved_ns = now_ns();
	move_to(machine.other_cpu);
	until(there->delivered >= ENOUGH)
		spin();
	must(session_stop(&session));
	EXPECT_EQ(1ULL, there->gaps[ZIBS_GAP_FOLLOW]);
	EXPECT_LT(there->gap_ns[ZIBS_GAP_FOLLOW], now_ns() - moved_ns);
}

/* It keeps running where it is, so no context switch tells of it. */
TEST(a_running_task_is_followed_into_the_cgroup)
{
	const struct zibs_ring_status *status;
	struct session session;
	char cgroup[256];
	__u64 joined_ns;
	pid_t child;

	REQUIRE(machine.other_cpu >= 0, ONE_CPU);
	REQUIRE(make_cgroup(cgroup, sizeof(cgroup)), NO_CGROUP);
	move_to(machine.cpu);
	child = spawn(spin_forever, NULL);
	move_to(machine.other_cpu);
	prepare(&session, op_settings);
	status = session.rings[machine.cpu].status;
	must(session_add_target(&session, ZIBS_A_CGROUP_FD, open(cgroup, O_RDONLY)));
	must(session_start(&session));
	EXPECT_EQ(ZIBS_HOLDER_NONE, (int)holder_of(ZIBS_UNIT_OP, machine.cpu));
	move_to_cgroup(cgroup, child);
	joined_ns = now_ns();
	await_pid(&session, child);
	must(session_stop(&session));
	EXPECT_EQ(ZIBS_GAP_FOLLOW, (int)status->gap_log[0].cause);
	EXPECT_LT(status->gap_log[0].start_ns, joined_ns);
	end_child(child);
	rmdir(cgroup);
}

/* Its CPU is armed for another member, which sleeps, so the unit is standing still. */
TEST(a_running_task_is_sampled_once_it_is_in_the_cgroup)
{
	struct session session;
	pid_t child, sleeper;
	char cgroup[256];

	REQUIRE(machine.other_cpu >= 0, ONE_CPU);
	REQUIRE(make_cgroup(cgroup, sizeof(cgroup)), NO_CGROUP);
	move_to(machine.cpu);
	child = spawn(spin_forever, NULL);
	sleeper = spawn(sleep_forever, NULL);
	move_to(machine.other_cpu);
	move_to_cgroup(cgroup, sleeper);
	prepare(&session, op_settings);
	must(session_add_target(&session, ZIBS_A_CGROUP_FD, open(cgroup, O_RDONLY)));
	must(session_start(&session));
	move_to_cgroup(cgroup, child);
	await_pid(&session, child);
	must(session_stop(&session));
	EXPECT_EQ(0ULL, session_totals(&session, ZIBS_UNIT_OP).gaps[ZIBS_GAP_FOLLOW]);
	end_child(child);
	end_child(sleeper);
	rmdir(cgroup);
}

static void spin_when_continued(void *unused __attribute__((unused)))
{
	raise(SIGSTOP);
	spin();
}

/* It joins while stopped, so the module learns of it only when it runs. */
static pid_t park_in_cgroup(const char *cgroup, int cpu)
{
	pid_t child;

	move_to(cpu);
	child = spawn(spin_when_continued, NULL);
	verify(waitpid(child, NULL, WUNTRACED) == child);
	move_to_cgroup(cgroup, child);
	return child;
}

/* Return: whether the second task came to its CPU before the module had armed that too. */
static bool race_the_arming(const char *cgroup)
{
	const volatile struct zibs_unit_totals *first, *second;
	cpu_set_t both = only_cpu(machine.other_cpu);
	int folder = open(cgroup, O_RDONLY);
	struct session session;
	pid_t early, late;
	bool came_early;

	CPU_SET(machine.cpu, &both);
	prepare(&session, (struct settings){ .op.period = OP_PERIOD, .cpus = &both });
	first = &session.rings[machine.other_cpu].status->totals[ZIBS_UNIT_OP];
	second = &session.rings[machine.cpu].status->totals[ZIBS_UNIT_OP];
	must(session_add_target(&session, ZIBS_A_CGROUP_FD, folder));
	must(session_start(&session));
	early = park_in_cgroup(cgroup, machine.other_cpu);
	late = park_in_cgroup(cgroup, machine.cpu);
	kill(early, SIGCONT);
	until(first->gaps[ZIBS_GAP_FOLLOW])
		continue;
	kill(late, SIGCONT);
	verify(succeeded(late) && succeeded(early));
	must(session_stop(&session));
	came_early = second->gaps[ZIBS_GAP_FOLLOW];
	verify(came_early || second->delivered || second->gaps[ZIBS_GAP_THROTTLE]);
	session_close(&session);
	close(folder);
	return came_early;
}

/* One arrival has all CPUs armed that the target can reach, from the lowest up. */
TEST(a_task_that_outruns_the_arming_leaves_a_gap)
{
	char cgroup[256];

	REQUIRE(machine.other_cpu >= 0, ONE_CPU);
	REQUIRE(make_cgroup(cgroup, sizeof(cgroup)), NO_CGROUP);
	until(race_the_arming(cgroup))
		continue;
	rmdir(cgroup);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], SPIN_ARGUMENT))
		spin_forever(NULL);
	return run_unless(sampling_obstacle(), argc, argv);
}
