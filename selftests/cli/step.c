// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * step FILE COMMAND... runs a program until it raises SIGSTOP, and from there on one instruction at
 * a time. It writes a Zen 4 recording of every load and store, with their true addresses, so that
 * the naming of data can be tested on any x86-64 machine. Each load waits 300 cycles for DRAM.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/decode/decode.h"
#include "lib/file/writer.h"
#include "lib/sampler/proc.h"
#include "symbols/binary/instruction.h"

#define LOAD_FROM_DRAM 0x12c00160081
#define STORE_TO_L1 0x60002
#define WIDTH_SHIFT 22
#define SOURCE_DRAM 3
#define EXIT_NO_PTRACE 77

static void must(long status)
{
	if (status)
		errx(1, "cannot trace or write (%ld)", status);
}

static uint64_t address_of(const struct instruction *instruction, const struct user_regs_struct *r)
{
	const uint64_t registers[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
				       r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
				       r->r12, r->r13, r->r14, r->r15 };
	const struct memory_operand *memory = &instruction->memory;

	return memory->displacement + (memory->segment ? r->fs_base : 0) +
	       (memory->base == NO_REGISTER ? 0 : registers[memory->base]) +
	       (memory->index == NO_REGISTER ? 0 : registers[memory->index] * memory->scale);
}

static void take_sample(pid_t pid, const struct zibs_event *event, const struct zibs_sink *sink)
{
	struct zibs_sample sample = { .event = event,
				      .time_ns = 1,
				      .period = 1,
				      .pid = pid,
				      .tid = pid,
				      .reg_mask = (1U << ZIBS_RECORD_REGS) - 1 };
	uint8_t bytes[INSTRUCTION_BYTES_MAX];
	struct instruction instruction;
	struct user_regs_struct r;
	struct iovec here = { bytes, sizeof(bytes) }, there = here;

	must(ptrace(PTRACE_GETREGS, pid, NULL, &r));
	there.iov_base = GSIZE_TO_POINTER(r.rip);
	if (process_vm_readv(pid, &here, 1, &there, 1, 0) < 0 ||
	    !instruction_decode(&instruction, bytes, sizeof(bytes), r.rip) ||
	    !instruction.memory_count)
		return;
	sample.regs[ZIBS_OP_RIP] = r.rip;
	sample.regs[ZIBS_OP_LIN_ADDR] = address_of(&instruction, &r);
	sample.regs[ZIBS_OP_DATA2] = SOURCE_DRAM;
	sample.regs[ZIBS_OP_DATA3] = (instruction.memory.reads ? LOAD_FROM_DRAM : STORE_TO_L1) |
				     (uint64_t)ffs(instruction.memory.bytes) << WIDTH_SHIFT;
	zibs_sample_derive_ip(&sample);
	must(sink->sample(&sample, sink->arg));
}

static bool stops_again(pid_t pid, enum __ptrace_request request)
{
	int status;

	return !ptrace(request, pid, NULL, NULL) && waitpid(pid, &status, 0) == pid &&
	       WIFSTOPPED(status);
}

static pid_t start(char **command)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			_exit(EXIT_NO_PTRACE);
		execv(command[0], command);
		err(1, "cannot run %s", command[0]);
	}
	must(waitpid(pid, &status, 0) != pid);
	if (!WIFSTOPPED(status))
		exit(WEXITSTATUS(status));
	must(!stops_again(pid, PTRACE_CONT));
	return pid;
}

int main(int argc, char **argv)
{
	static struct zibs_proc proc = { .data = true };
	struct zibs_recording recording = { .source = ZIBS_SOURCE_MODULE, .event_count = 1 };
	struct zibs_event event = { &recording, 0, ZIBS_EVENT_OP, "ibs_op", .period = 1 };
	struct zibs_writer *writer = NULL;
	struct zibs_cpu *cpu;
	pid_t pid;
	int fd;

	if (argc < 3)
		errx(2, "usage: step FILE COMMAND...");
	must(zibs_cpu_from_name("zen4", &cpu, NULL));
	recording.cpu = *cpu;
	recording.events = &event;
	zibs_cpu_destroy(cpu);
	pid = start(argv + 2);
	fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	must(fd < 0 ? -errno : zibs_writer_create_bare(fd, &recording, &writer, NULL));
	must(zibs_proc_pour(&proc, pid, 0, zibs_writer_sink(writer)));
	do
		take_sample(pid, &event, zibs_writer_sink(writer));
	while (stops_again(pid, PTRACE_SINGLESTEP));
	must(zibs_writer_finish(writer, NULL));
	zibs_writer_destroy(writer);
	return close(fd) != 0;
}
