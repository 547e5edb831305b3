// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/errors.h"
#include "lib/sampler/blocked_task.h"
#include "lib/sampler/sysfile.h"
#include "lib/sampler/tasks.h"
#include "lib/stack.h"
#include "lib/util.h"

#define NO_SYSCALL (-1)
#define SYSCALL_WORDS 9 /* its number, six arguments, the stack pointer and the ip */

/* What /proc/TID/syscall says. */
struct system_call {
	long number;
	uint64_t first_argument;
	uint64_t sp;
	uint64_t ip;
};

static int read_system_call(uint32_t tid, struct system_call *call)
{
	FILE *file = zibs_sysfile_open("/proc/%u/syscall", tid);
	uint64_t words[SYSCALL_WORDS];
	char line[256], *at = line, *end;
	size_t count = 0;
	int ret = 0;

	if (!file || !fgets(line, sizeof(line), file))
		ret = zibs_is_denial(-errno) ? -EPERM : -EAGAIN;
	if (file)
		fclose(file);
	for (; !ret && count < SYSCALL_WORDS; count++, at = end) {
		words[count] = strtoull(at, &end, 0);
		if (end == at)
			break;
	}
	/* Outside a system call there are no arguments. A thread that runs has only a word. */
	if (ret || count < 3 || !words[count - 1])
		return ret ?: -EAGAIN;
	*call = (struct system_call){ (long)words[0], words[1], words[count - 2],
				      words[count - 1] };
	return 0;
}

static enum zibs_wait_kind kind_of_descriptor(uint32_t tid, uint64_t fd)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/fd/%d", tid, (int)fd);
	if (stat(path, &status))
		return ZIBS_WAIT_OTHER;
	if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode))
		return ZIBS_WAIT_DISK;
	if (S_ISFIFO(status.st_mode))
		return ZIBS_WAIT_PIPE;
	return S_ISSOCK(status.st_mode) ? ZIBS_WAIT_NETWORK : ZIBS_WAIT_OTHER;
}

/* clang-format off */
static enum zibs_wait_kind kind_of_call(uint32_t tid, const struct system_call *call)
{
	switch (call->number) {
	case NO_SYSCALL: /* it may also have been stopped */
		return zibs_task_state((pid_t)tid) == 'D' ? ZIBS_WAIT_PAGE_FAULT : ZIBS_WAIT_OTHER;
	case SYS_futex: case SYS_semop: case SYS_semtimedop:
		return ZIBS_WAIT_FUTEX;
	case SYS_flock: case SYS_fcntl:
		return ZIBS_WAIT_LOCK;
	case SYS_wait4: case SYS_waitid: case SYS_vfork:
		return ZIBS_WAIT_JOIN;
	case SYS_nanosleep: case SYS_clock_nanosleep: case SYS_pause: case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return ZIBS_WAIT_SLEEP;
	case SYS_poll: case SYS_ppoll: case SYS_select: case SYS_pselect6: case SYS_epoll_wait:
	case SYS_epoll_pwait: case SYS_accept: case SYS_accept4:
		return ZIBS_WAIT_POLL;
	case SYS_fsync: case SYS_fdatasync: case SYS_sync: case SYS_syncfs: case SYS_msync:
	case SYS_sync_file_range: case SYS_io_getevents:
		return ZIBS_WAIT_DISK;
	case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_write:
	case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_recvfrom: case SYS_recvmsg:
	case SYS_recvmmsg: case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_connect:
	case SYS_sendfile: case SYS_getdents64:
		return kind_of_descriptor(tid, call->first_argument);
	default:
		return ZIBS_WAIT_OTHER;
	}
}
/* clang-format on */

/* The copy ends early at the first page that is not mapped. Return: NULL without memory. */
static struct zibs_stack *copy_stack(uint32_t tid, const struct system_call *call, size_t bytes)
{
	uint64_t regs[ZIBS_STACK_USER_REGS] = { [ZIBS_DWARF_BP] = ZIBS_UNKNOWN,
						[ZIBS_DWARF_SP] = call->sp,
						[ZIBS_DWARF_IP] = call->ip };
	struct iovec here = { malloc(bytes), bytes };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	struct iovec there = { (void *)(uintptr_t)call->sp, bytes };
	struct zibs_stack stack = { .frames = regs, .regs = regs, .copy = here.iov_base };
	struct zibs_stack *copy;
	ssize_t got;

	if (!here.iov_base)
		return NULL;
	got = process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);
	stack.copy_bytes = got < 0 ? 0 : (size_t)got & ~(sizeof(uint64_t) - 1);
	stack.flags = stack.copy_bytes == bytes ? ZIBS_STACK_F_USER_CUT : 0;
	copy = zibs_stack_duplicate(&stack);
	free(here.iov_base);
	return copy;
}

int zibs_blocked_task_read(struct zibs_sample *wait, size_t copy_bytes)
{
	struct system_call call;
	int ret = read_system_call(wait->tid, &call);

	if (ret)
		return ret;
	wait->stack = copy_stack(wait->tid, &call, copy_bytes);
	if (!wait->stack)
		return -ENOMEM;
	wait->ip = call.ip;
	wait->flags &= ~ZIBS_SAMPLE_NO_IP;
	zibs_wall_set(wait, ZIBS_WALL_KIND, kind_of_call(wait->tid, &call));
	if (call.number == SYS_futex)
		zibs_wall_set(wait, ZIBS_WALL_FUTEX, call.first_argument);
	return 0;
}
