// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * step FILE COMMAND... runs a program until it raises SIGSTOP, and from there on one instruction at
 * a time. It writes a Zen 4 recording of every load and store, with their true addresses, so that
 * the naming of data can be tested on any x86-64 machine. Each load waits 300 cycles for DRAM.
 *
 * step --ops FILE COMMAND... records every op instead, as a Zen has them. A compare fuses with its
 * branch, at either's address; a call or wide multiplication is two ops, and a division is
 * microcode. Every indirect call is mispredicted.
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
#define RETURN (1ULL << 34)
#define TAKEN (1ULL << 35)
#define MISPREDICTED (1ULL << 36)
#define BRANCH (1ULL << 37)
#define FUSED (1ULL << 39)
#define MICROCODE (1ULL << 40)
#define DIVISION_OPS 9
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

static bool decode_at(pid_t pid, uint64_t address, struct instruction *instruction)
{
	uint8_t bytes[INSTRUCTION_BYTES_MAX];
	struct iovec here = { bytes, sizeof(bytes) };
	struct iovec there = { GSIZE_TO_POINTER(address), sizeof(bytes) };

	return process_vm_readv(pid, &here, 1, &there, 1, 0) >= 0 &&
	       instruction_decode(instruction, bytes, sizeof(bytes), address);
}

static void put_sample(struct zibs_sample sample, const struct zibs_sink *sink)
{
	zibs_sample_derive_ip(&sample);
	must(sink->sample(&sample, sink->arg));
}

static void take_access(struct zibs_sample sample, const struct zibs_sink *sink)
{
	struct instruction instruction;
	struct user_regs_struct r;

	must(ptrace(PTRACE_GETREGS, sample.pid, NULL, &r));
	if (!decode_at((pid_t)sample.pid, r.rip, &instruction) || !instruction.memory_count)
		return;
	sample.regs[ZIBS_OP_RIP] = r.rip;
	sample.regs[ZIBS_OP_LIN_ADDR] = address_of(&instruction, &r);
	sample.regs[ZIBS_OP_DATA2] = SOURCE_DRAM;
	sample.regs[ZIBS_OP_DATA3] = (instruction.memory.reads ? LOAD_FROM_DRAM : STORE_TO_L1) |
				     (uint64_t)ffs(instruction.memory.bytes) << WIDTH_SHIFT;
	put_sample(sample, sink);
}

static bool is_compare(const struct instruction *instruction)
{
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
	       instruction->decoded.mnemonic == ZYDIS_MNEMONIC_TEST;
}

/* Of @ran, which came between @before and @after. */
static void put_ops(struct zibs_sample sample, const struct instruction *before,
		    const struct instruction *ran, const struct instruction *after,
		    const struct zibs_sink *sink)
{
	ZydisMnemonic mnemonic = ran->decoded.mnemonic;
	uint64_t *data = &sample.regs[ZIBS_OP_DATA];
	int more_ops = ran->flow == FLOW_CALL || mnemonic == ZYDIS_MNEMONIC_MUL;
	static unsigned int fused_ops;

	if (is_compare(ran) && after->flow == FLOW_BRANCH)
		return;
	sample.regs[ZIBS_OP_RIP] = ran->address;
	if (mnemonic == ZYDIS_MNEMONIC_DIV) {
		*data = MICROCODE;
		more_ops = DIVISION_OPS - 1;
	}
	while (more_ops--)
		put_sample(sample, sink);
	if (ran->flow != FLOW_NEXT) {
		*data = BRANCH | (ran->flow == FLOW_RETURN ? RETURN : 0);
		if (after->address != ran->address + ran->length)
			*data |=
				TAKEN | (ran->flow == FLOW_CALL && !ran->target ? MISPREDICTED : 0);
		sample.regs[ZIBS_OP_BR_TARGET] = after->address;
	}
	if (is_compare(before) && ran->flow == FLOW_BRANCH) {
		*data |= FUSED;
		sample.regs[ZIBS_OP_RIP] = fused_ops++ % 2 ? before->address : ran->address;
	}
	put_sample(sample, sink);
}

/* An instruction's ops are known only when the next one is. */
static void take_ops(struct zibs_sample sample, const struct zibs_sink *sink)
{
	static struct instruction before, ran, after;
	struct user_regs_struct r;

	must(ptrace(PTRACE_GETREGS, sample.pid, NULL, &r));
	before = ran;
	ran = after;
	if (decode_at((pid_t)sample.pid, r.rip, &after) && ran.length)
		put_ops(sample, &before, &ran, &after, sink);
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
	struct zibs_sample sample = { &event, .time_ns = 1, .period = 1,
				      .reg_mask = (1U << ZIBS_RECORD_REGS) - 1 };
	bool of_ops = argc > 1 && !strcmp(argv[1], "--ops");
	struct zibs_writer *writer = NULL;
	struct zibs_cpu *cpu;
	pid_t pid;
	int fd;

	if (argc < 3 + of_ops)
		errx(2, "usage: step [--ops] FILE COMMAND...");
	argv += of_ops;
	must(zibs_cpu_from_name("zen4", &cpu, NULL));
	recording.cpu = *cpu;
	recording.events = &event;
	zibs_cpu_destroy(cpu);
	pid = start(argv + 2);
	sample.pid = sample.tid = pid;
	fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	must(fd < 0 ? -errno : zibs_writer_create_bare(fd, &recording, &writer, NULL));
	must(zibs_proc_pour(&proc, pid, 0, zibs_writer_sink(writer)));
	do
		(of_ops ? take_ops : take_access)(sample, zibs_writer_sink(writer));
	while (stops_again(pid, PTRACE_SINGLESTEP));
	must(zibs_writer_finish(writer, NULL));
	zibs_writer_destroy(writer);
	return close(fd) != 0;
}
