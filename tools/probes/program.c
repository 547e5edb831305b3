// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/user.h>
#include <unistd.h>

#include "probes/bpf.h"
#include "probes/program.h"
#include "symbols/unwind/cfi.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */
#define KERNEL_MINOR_BITS 20
#define GO_GOROUTINE_REGISTER 14
#define GO_STACK_TOP_OFFSET 8 /* of stack.hi in the runtime's struct g */
#define WORD ((int)sizeof(uint64_t))

enum {
	RESULT = BPF_REG_0,
	ARG1,
	ARG2,
	ARG3,
	ARG4,
	REGS = BPF_REG_6, /* the probed thread's */
	RECORD,
	KEPT, /* for whatever must outlast a call */
	TOTALS,
	FRAME,
};

/* The program's own variables, from FRAME. */
#define TID (-WORD)
#define PID (TID + (int)sizeof(uint32_t))
#define POINTER (-2 * WORD)

#define HIT(member) offsetof(struct hit, member)
#define STACK(member) ((int)offsetof(struct hit_stack, member))

/* Helpers that older headers lack. */
#define HELPER_GET_CURRENT_TASK_BTF 158
#define HELPER_TASK_PT_REGS 175

struct program {
	const struct program_context *context;
	const struct probe *probe;
	const struct site *site;
	uint32_t index;
	bool sleepable;	     /* from Linux 6.0; before, what is not in memory is missing */
	bool for_old_kernel; /* before 5.15, a probe in the kernel cannot get the user's registers
			      */
	GArray *code;
};

/* The kernel's struct pt_regs begins as struct user_regs_struct does. */
static int register_offset(int dwarf_number)
{
#define AT(name) offsetof(struct user_regs_struct, name)
	static const int offsets[ZIBS_STACK_USER_REGS] = {
		AT(rax), AT(rdx), AT(rcx), AT(rbx), AT(rsi), AT(rdi), AT(rbp), AT(rsp), AT(r8),
		AT(r9),	 AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(rip),
	};
#undef AT

	return offsets[dwarf_number];
}

static void load_register(GArray *code, int to, int dwarf_number)
{
	if (dwarf_number == FETCH_ZERO)
		bpf_set(code, to, 0);
	else
		bpf_load(code, BPF_DW, to, REGS, register_offset(dwarf_number));
}

/* From the address in ARG3. RESULT is then negative if it failed, and the bytes are zero. */
static void read_memory(const struct program *program, int base, int offset, size_t bytes)
{
	bpf_offset(program->code, ARG1, base, offset);
	bpf_set(program->code, ARG2, (int64_t)bytes);
	bpf_call(program->code, probe_is_in_kernel(program->probe) ? BPF_FUNC_probe_read_kernel :
				program->sleepable		   ? BPF_FUNC_copy_from_user :
								     BPF_FUNC_probe_read_user);
}

/* By the numbers that zibs knows them by, which in a container are not the kernel's own. */
static void find_task(GArray *code)
{
	struct stat own;

	if (stat("/proc/self/ns/pid", &own) || own.st_ino == FIRST_PID_NAMESPACE) {
		bpf_call(code, BPF_FUNC_get_current_pid_tgid);
		bpf_store(code, BPF_DW, FRAME, TID, RESULT);
		return;
	}
	bpf_set(code, ARG1, (int64_t)major(own.st_dev) << KERNEL_MINOR_BITS | minor(own.st_dev));
	bpf_set(code, ARG2, (int64_t)own.st_ino);
	bpf_offset(code, ARG3, FRAME, TID);
	bpf_set(code, ARG4, WORD);
	bpf_call(code, BPF_FUNC_get_ns_current_pid_tgid);
}

static void look_up(GArray *code, int map, int key)
{
	bpf_point_to_map(code, ARG1, map);
	bpf_offset(code, ARG2, FRAME, key);
	bpf_call(code, BPF_FUNC_map_lookup_elem);
}

/* A probe in a program is placed in the target's processes alone; one in the kernel is not. */
static void filter(const struct program *program, size_t *unwanted)
{
	GArray *code = program->code;

	bpf_load(code, BPF_DW, RESULT, TOTALS, offsetof(struct hit_totals, enabled));
	bpf_jump_if(code, RESULT, BPF_JEQ, 0, unwanted);
	find_task(code);
	if (program->context->whole_machine) {
		bpf_load(code, BPF_W, RESULT, FRAME, PID);
		bpf_jump_if(code, RESULT, BPF_JEQ, getpid(), unwanted);
	} else if (probe_is_in_kernel(program->probe)) {
		look_up(code, program->context->processes, PID);
		bpf_jump_if(code, RESULT, BPF_JEQ, 0, unwanted);
	}
}

static void begin_record(const struct program *program, size_t bytes, unsigned int roles,
			 size_t *ring_full)
{
	GArray *code = program->code;

	bpf_point_to_map(code, ARG1, program->context->ring->fd);
	bpf_set(code, ARG2, (int64_t)bytes);
	bpf_set(code, ARG3, 0);
	bpf_call(code, BPF_FUNC_ringbuf_reserve);
	bpf_jump_if(code, RESULT, BPF_JEQ, 0, ring_full);
	bpf_copy(code, RECORD, RESULT);
	bpf_load(code, BPF_DW, RESULT, FRAME, TID);
	bpf_store(code, BPF_DW, RECORD, HIT(head.tid), RESULT);
	bpf_store_value(code, BPF_W, RECORD, HIT(head.probe), (int32_t)program->index);
	bpf_store_value(code, BPF_W, RECORD, HIT(head.roles), (int32_t)roles);
}

/* zibs looks at the ring by a timer, since waking it would cost the target more than the hit. */
static void end_record(GArray *code, enum bpf_func_id submit_or_discard)
{
	bpf_copy(code, ARG1, RECORD);
	bpf_set(code, ARG2, BPF_RB_NO_WAKEUP);
	bpf_call(code, submit_or_discard);
}

static bool copies_stack(const struct program *program)
{
	return program->context->contents.copy_bytes &&
	       !(program->for_old_kernel && probe_is_in_kernel(program->probe));
}

/* Points RESULT at them. */
static void find_user_regs(const struct program *program)
{
	if (!probe_is_in_kernel(program->probe)) {
		bpf_copy(program->code, RESULT, REGS);
		return;
	}
	bpf_call(program->code, HELPER_GET_CURRENT_TASK_BTF);
	bpf_copy(program->code, ARG1, RESULT);
	bpf_call(program->code, HELPER_TASK_PT_REGS);
}

/* Page by page, since nothing tells where the stack ends. */
static void copy_stack(const struct program *program)
{
	size_t pages = program->context->contents.copy_bytes / HIT_PAGE_BYTES + 1;
	size_t unreadable = 0, done = 0;
	GArray *code = program->code;

	find_user_regs(program);
	bpf_load(code, BPF_DW, KEPT, RESULT, register_offset(CFI_SP));
	bpf_apply(code, BPF_AND, KEPT, -HIT_PAGE_BYTES);
	while (pages--) {
		begin_record(program, sizeof(struct hit_page), HIT_ROLE_STACK_PAGE, &done);
		bpf_store(code, BPF_DW, RECORD, offsetof(struct hit_page, address), KEPT);
		bpf_offset(code, ARG1, RECORD, offsetof(struct hit_page, bytes));
		bpf_set(code, ARG2, HIT_PAGE_BYTES);
		bpf_copy(code, ARG3, KEPT);
		bpf_call(code, BPF_FUNC_probe_read_user);
		bpf_jump_if(code, RESULT, BPF_JNE, 0, &unreadable);
		end_record(code, BPF_FUNC_ringbuf_submit);
		bpf_apply(code, BPF_ADD, KEPT, HIT_PAGE_BYTES);
	}
	bpf_jump(code, &done);
	bpf_land(code, unreadable);
	end_record(code, BPF_FUNC_ringbuf_discard);
	bpf_land(code, done);
}

static void put_frame(const struct program *program)
{
	GArray *code = program->code;

	load_register(code, ARG3, CFI_SP);
	bpf_store(code, BPF_DW, RECORD, HIT(sp), ARG3);
	read_memory(program, RECORD, HIT(return_address), WORD);
	bpf_store_value(code, BPF_DW, RECORD, HIT(goroutine), 0);
	if (!program->probe->in_go)
		return;
	load_register(code, ARG3, GO_GOROUTINE_REGISTER);
	bpf_store(code, BPF_DW, RECORD, HIT(goroutine), ARG3);
	bpf_apply(code, BPF_ADD, ARG3, GO_STACK_TOP_OFFSET);
	read_memory(program, FRAME, POINTER, WORD);
	load_register(code, RESULT, CFI_SP);
	bpf_load(code, BPF_DW, ARG1, FRAME, POINTER);
	bpf_combine(code, BPF_SUB, RESULT, ARG1);
	bpf_store(code, BPF_DW, RECORD, HIT(sp), RESULT);
}

static void put_basics(const struct program *program)
{
	GArray *code = program->code;

	bpf_store_value(code, BPF_W, RECORD, HIT(missing), 0);
	bpf_call(code, BPF_FUNC_get_smp_processor_id);
	bpf_store(code, BPF_W, RECORD, HIT(cpu), RESULT);
	load_register(code, RESULT, FETCH_IP);
	bpf_store(code, BPF_DW, RECORD, HIT(ip), RESULT);
	bpf_load(code, BPF_DW, RESULT, TOTALS, offsetof(struct hit_totals, losses));
	bpf_store(code, BPF_DW, RECORD, HIT(losses), RESULT);
	bpf_call(code, BPF_FUNC_ktime_get_ns);
	bpf_store(code, BPF_DW, RECORD, HIT(time_ns), RESULT);
}

/* For an index past the array's end, the helper gives zeros. */
static void put_counters(const struct program *program)
{
	GArray *code = program->code;
	size_t has_none = 0;

	bpf_set(code, KEPT, INT32_MAX);
	look_up(code, program->context->threads, TID);
	bpf_jump_if(code, RESULT, BPF_JEQ, 0, &has_none);
	bpf_load(code, BPF_W, KEPT, RESULT, 0);
	bpf_land(code, has_none);
	for (int i = 0; i < (int)program->context->contents.counter_count; i++) {
		bpf_point_to_map(code, ARG1, program->context->counters);
		bpf_offset(code, ARG2, KEPT, i);
		bpf_offset(code, ARG3, RECORD,
			   (int)(HIT(counters) + i * sizeof(struct hit_counter)));
		bpf_set(code, ARG4, sizeof(struct hit_counter));
		bpf_call(code, BPF_FUNC_perf_event_read_value);
	}
}

/* Leaves the result of @fetch in KEPT. */
static void follow_fetch(const struct program *program, const struct fetch *fetch, size_t *failed)
{
	GArray *code = program->code;

	load_register(code, KEPT, fetch->base);
	for (unsigned int i = 0; i <= fetch->loads; i++) {
		if (i) {
			bpf_copy(code, ARG3, KEPT);
			read_memory(program, FRAME, POINTER, WORD);
			bpf_jump_if(code, RESULT, BPF_JSLT, 0, failed);
			bpf_load(code, BPF_DW, KEPT, FRAME, POINTER);
		}
		bpf_set(code, RESULT, fetch->offsets[i]);
		bpf_combine(code, BPF_ADD, KEPT, RESULT);
	}
}

/* For a string, the first read only brings its page in. */
static void read_argument(const struct program *program, const struct zibs_payload_field *field,
			  int offset)
{
	GArray *code = program->code;

	bpf_copy(code, ARG3, KEPT);
	read_memory(program, RECORD, offset, field->type == ZIBS_PAYLOAD_TEXT ? 1 : field->size);
	if (field->type != ZIBS_PAYLOAD_TEXT)
		return;
	bpf_offset(code, ARG1, RECORD, offset);
	bpf_set(code, ARG2, field->size);
	bpf_copy(code, ARG3, KEPT);
	bpf_call(code, probe_is_in_kernel(program->probe) ? BPF_FUNC_probe_read_kernel_str :
							    BPF_FUNC_probe_read_user_str);
}

static void put_argument(const struct program *program, size_t number, int payload)
{
	const struct zibs_payload_field *field = &program->probe->fields[number];
	const struct fetch *fetch = &program->site->fetches[number];
	GArray *code = program->code;
	size_t failed = 0, done = 0;

	if (fetch->possible) {
		follow_fetch(program, fetch, &failed);
		if (!fetch->in_memory) {
			bpf_store(code, BPF_DW, RECORD, payload + field->offset, KEPT);
			return;
		}
		read_argument(program, field, payload + field->offset);
		bpf_jump_if(code, RESULT, BPF_JSGE, 0, &done);
	}
	bpf_land(code, failed);
	bpf_load(code, BPF_W, RESULT, RECORD, HIT(missing));
	bpf_apply(code, BPF_OR, RESULT, 1 << number);
	bpf_store(code, BPF_W, RECORD, HIT(missing), RESULT);
	bpf_land(code, done);
}

/* The payload goes into a recording, so it must not keep what the ring held before. */
static void put_payload(const struct program *program, int payload)
{
	for (int at = 0; at < (int)program->probe->payload_bytes; at += WORD)
		bpf_store_value(program->code, BPF_DW, RECORD, payload + at, 0);
	for (size_t i = 0; i < program->probe->field_count; i++)
		put_argument(program, i, payload);
}

static void put_chain(GArray *code, int chain, int flags)
{
	bpf_copy(code, ARG1, REGS);
	bpf_offset(code, ARG2, RECORD, chain + (int)offsetof(struct hit_chain, frames));
	bpf_set(code, ARG3, sizeof(((struct hit_chain *)0)->frames));
	bpf_set(code, ARG4, flags);
	bpf_call(code, BPF_FUNC_get_stack);
	bpf_store(code, BPF_DW, RECORD, chain, RESULT);
}

static void put_stack(const struct program *program, int stack)
{
	GArray *code = program->code;

	put_chain(code, stack + STACK(kernel), 0);
	bpf_store_value(code, BPF_DW, RECORD, stack + STACK(is_copied), copies_stack(program));
	if (!copies_stack(program)) {
		put_chain(code, stack + STACK(user), BPF_F_USER_STACK);
		return;
	}
	find_user_regs(program);
	for (int i = 0; i < ZIBS_STACK_USER_REGS; i++) {
		bpf_load(code, BPF_DW, ARG1, RESULT, register_offset(i));
		bpf_store(code, BPF_DW, RECORD, stack + STACK(regs) + i * WORD, ARG1);
	}
}

static void count_loss(const struct program *program)
{
	size_t lost = offsetof(struct hit_totals, lost_calls) + program->index * sizeof(uint64_t);
	GArray *code = program->code;

	bpf_set(code, RESULT, 1);
	bpf_add_atomically(code, TOTALS, offsetof(struct hit_totals, losses), RESULT);
	if (program->site->roles & SITE_STARTS || !(probe_roles(program->probe) & SITE_STARTS))
		bpf_add_atomically(code, TOTALS, (int)lost, RESULT);
}

/* Only the hits that become samples need arguments and stacks. */
static void write_program(const struct program *program)
{
	const struct hit_contents *contents = &program->context->contents;
	const struct probe *probe = program->probe;
	bool is_sample = program->site->roles & (probe->of_returns ? SITE_ENDS : SITE_STARTS);
	bool has_stack = is_sample && contents->stacks;
	size_t payload = hit_payload_offset(contents);
	size_t stack = payload + (is_sample ? probe->payload_bytes : 0);
	size_t ring_full = 0, done = 0;
	GArray *code = program->code;

	bpf_copy(code, REGS, ARG1);
	bpf_point_into_map(code, TOTALS, program->context->ring->totals_fd);
	filter(program, &done);
	if (has_stack && copies_stack(program))
		copy_stack(program);
	begin_record(program, stack + (has_stack ? sizeof(struct hit_stack) : 0),
		     program->site->roles, &ring_full);
	put_basics(program);
	if (probe_pairs_hits(probe))
		put_frame(program);
	if (contents->counter_count)
		put_counters(program);
	if (is_sample)
		put_payload(program, (int)payload);
	if (has_stack)
		put_stack(program, (int)stack);
	end_record(code, BPF_FUNC_ringbuf_submit);
	bpf_jump(code, &done);
	bpf_land(code, ring_full);
	count_loss(program);
	bpf_land(code, done);
	bpf_return_zero(code);
}

static int load(struct program program)
{
	g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(struct bpf_insn));

	program.code = code;
	write_program(&program);
	return bpf_load_probe(code, program.sleepable);
}

int program_load(const struct program_context *context, const struct probe *probe, uint32_t index,
		 const struct site *site)
{
	struct program program = { context, probe, site, index };
	int fd;

	for (size_t i = 0; !probe_is_in_kernel(probe) && i < probe->field_count; i++)
		program.sleepable |= site->fetches[i].in_memory;
	fd = load(program);
	program.for_old_kernel = true;
	program.sleepable = false;
	return fd < 0 ? load(program) : fd;
}
