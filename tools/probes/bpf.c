// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/bpf.h"

static int run(enum bpf_cmd command, const union bpf_attr *attr)
{
	long ret = syscall(SYS_bpf, command, attr, sizeof(*attr));

	return ret < 0 ? -errno : (int)ret;
}

/* The kernel wants all bytes zero that it does not use, which an initialiser does not promise. */
int bpf_map_new(enum bpf_map_type type, uint32_t entries, uint32_t value_bytes, uint32_t flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = value_bytes ? sizeof(uint32_t) : 0;
	attr.value_size = value_bytes;
	attr.max_entries = entries;
	attr.map_flags = flags;
	return run(BPF_MAP_CREATE, &attr);
}

static int change_element(enum bpf_cmd command, int map, uint32_t key, const uint32_t *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	return run(command, &attr);
}

int bpf_map_set(int map, uint32_t key, uint32_t value)
{
	return change_element(BPF_MAP_UPDATE_ELEM, map, key, &value);
}

int bpf_map_remove(int map, uint32_t key)
{
	return change_element(BPF_MAP_DELETE_ELEM, map, key, NULL);
}

int bpf_load_probe(const GArray *code, bool sleepable)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.insns = (uintptr_t)code->data;
	attr.insn_cnt = code->len;
	attr.license = (uintptr_t) "GPL";
	attr.prog_flags = sleepable ? BPF_F_SLEEPABLE : 0;
	g_strlcpy(attr.prog_name, "zibs_probe", sizeof(attr.prog_name));
	return run(BPF_PROG_LOAD, &attr);
}

static void emit(GArray *code, int opcode, int to, int from, int offset, int32_t value)
{
	const struct bpf_insn instruction = { opcode, to, from, (int16_t)offset, value };

	g_array_append_val(code, instruction);
}

/* It takes the room of two instructions. @kind tells the kernel what to put in place of @value. */
static void emit_wide(GArray *code, int to, int kind, int64_t value)
{
	/* NOLINTNEXTLINE(misc-redundant-expression): two of the three are 0 */
	emit(code, BPF_LD | BPF_DW | BPF_IMM, to, kind, 0, (int32_t)value);
	emit(code, 0, 0, 0, 0, (int32_t)(value >> 32));
}

void bpf_set(GArray *code, int to, int64_t value)
{
	emit_wide(code, to, 0, value);
}

void bpf_combine(GArray *code, int operation, int to, int from)
{
	emit(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void bpf_apply(GArray *code, int operation, int to, int32_t value)
{
	emit(code, BPF_ALU64 | operation | BPF_K, to, 0, 0, value);
}

void bpf_copy(GArray *code, int to, int from)
{
	bpf_combine(code, BPF_MOV, to, from);
}

void bpf_offset(GArray *code, int to, int from, int32_t offset)
{
	bpf_copy(code, to, from);
	bpf_apply(code, BPF_ADD, to, offset);
}

void bpf_point_to_map(GArray *code, int to, int map)
{
	emit_wide(code, to, BPF_PSEUDO_MAP_FD, map);
}

void bpf_point_into_map(GArray *code, int to, int map)
{
	emit_wide(code, to, BPF_PSEUDO_MAP_VALUE, map);
}

void bpf_load(GArray *code, int size, int to, int base, int offset)
{
	emit(code, BPF_LDX | BPF_MEM | size, to, base, offset, 0);
}

void bpf_store(GArray *code, int size, int base, int offset, int from)
{
	emit(code, BPF_STX | BPF_MEM | size, base, from, offset, 0);
}

void bpf_store_value(GArray *code, int size, int base, int offset, int32_t value)
{
	emit(code, BPF_ST | BPF_MEM | size, base, 0, offset, value);
}

void bpf_add_atomically(GArray *code, int base, int offset, int from)
{
	emit(code, BPF_STX | BPF_XADD | BPF_DW, base, from, offset, 0);
}

void bpf_call(GArray *code, int helper)
{
	emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void bpf_return_zero(GArray *code)
{
	bpf_set(code, BPF_REG_0, 0);
	emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Until it lands, a jump's offset holds the list's head before it: a position, counted from 1. */
void bpf_jump_if(GArray *code, int reg, int condition, int32_t value, size_t *jumps)
{
	emit(code, BPF_JMP | condition | BPF_K, reg, 0, (int)*jumps, value);
	*jumps = code->len;
}

void bpf_jump(GArray *code, size_t *jumps)
{
	bpf_jump_if(code, 0, BPF_JA, 0, jumps);
}

void bpf_land(GArray *code, size_t jumps)
{
	while (jumps) {
		struct bpf_insn *jump = &g_array_index(code, struct bpf_insn, jumps - 1);
		size_t earlier = jump->off;

		jump->off = (int16_t)(code->len - jumps);
		jumps = earlier;
	}
}
