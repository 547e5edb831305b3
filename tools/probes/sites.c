// SPDX-License-Identifier: GPL-2.0-or-later
#include "probes/sites.h"
#include "symbols/binary/instruction.h"
#include "symbols/binary/object_files.h"
#include "symbols/unwind/rules.h"

/* How many functions are searched for the returns of one, through its tail calls. */
#define TAIL_CALLED_MAX 24

#define for_each_instruction(instruction, offset, object, function) \
	for (uint64_t(offset) = (function)->start;                  \
	     (offset) < (function)->start + (function)->size &&     \
	     instruction_at(instruction, object, offset);           \
	     (offset) += (instruction)->length)

struct site *sites_add(struct probe *probe, struct site site)
{
	for (guint i = 0; i < probe->sites->len; i++) {
		struct site *known = probe_site(probe, i);

		if (known->offset == site.offset && known->symbol == site.symbol &&
		    !((known->roles | site.roles) & (SITE_POINT | SITE_AFTER_RETURN))) {
			known->roles |= site.roles;
			return known;
		}
	}
	g_array_append_val(probe->sites, site);
	return probe_site(probe, probe->sites->len - 1);
}

static bool jumps(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

/* Return: where a direct jump leads, as an offset; or 0. */
static uint64_t jump_target(const struct object *object, const struct instruction *instruction)
{
	uint64_t target = 0;

	if (jumps(instruction) && instruction->target)
		object_offset(object, instruction->target, &target);
	return target;
}

/*
 * Linux refuses some prefixes, and says nothing if the binary is mapped only later. It takes some
 * AVX instructions for jumps or nops, which would change what the program computes.
 */
static bool kernel_can_probe(const struct instruction *instruction)
{
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e };
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	for (size_t i = 0; i < decoded->raw.prefix_count; i++) {
		if (memchr(refused, decoded->raw.prefixes[i].value, sizeof(refused)))
			return false;
	}
	return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       decoded->mnemonic != ZYDIS_MNEMONIC_INT3 && decoded->mnemonic != ZYDIS_MNEMONIC_HLT;
}

/* The kernel single-steps an endbr64, but emulates the push that often follows it. */
static bool find_probeable(const struct object *object, uint64_t *offset)
{
	struct instruction instruction;

	for (; instruction_at(&instruction, object, *offset); *offset += instruction.length) {
		if (kernel_can_probe(&instruction) &&
		    instruction.decoded.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
			return true;
		if (instruction.flow != FLOW_NEXT || instruction.written)
			break;
	}
	return false;
}

/* A Go function begins again once its stack has grown. Only what follows the check runs once. */
static uint64_t skip_stack_check(const struct object *object, const struct function *function)
{
	struct instruction instruction;

	for_each_instruction(&instruction, offset, object, function)
	{
		if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_JBE)
			return offset + instruction.length;
		if (instruction.written & 1U << CFI_SP)
			break;
	}
	return function->start;
}

/* Whether the function jumps to an offset from @first to @last. */
static bool jumps_into(const struct object *object, const struct function *function, uint64_t first,
		       uint64_t last)
{
	struct instruction instruction;

	for_each_instruction(&instruction, offset, object, function)
	{
		uint64_t target = jump_target(object, &instruction);

		if (target >= first && target <= last)
			return true;
	}
	return false;
}

static bool is_go(const struct object *object, uint64_t offset)
{
	uint64_t address;

	return object_address(object, offset, &address) &&
	       go_frame_at(&object->go, address, &(struct go_frame){});
}

struct site *sites_add_start(struct probe *probe, struct probed_binary *binary, uint64_t offset,
			     unsigned int role)
{
	const struct function *function = probed_binary_function(binary, offset);
	const struct object *object = binary->object;
	struct site site = { .roles = role, .offset = offset };
	bool is_entry = role == SITE_ENTRY && function;

	probe->in_go |= is_go(object, offset);
	if (is_entry && probe->in_go && jumps_into(object, function, offset, offset))
		site.offset = offset = skip_stack_check(object, function);
	if (!find_probeable(object, &site.offset))
		return NULL;
	probe->loops_to_entry |= is_entry && jumps_into(object, function, offset, site.offset);
	return sites_add(probe, site);
}

/* A jump through a pointer that leaves a frame behind is only a switch. */
static bool may_be_tail_call(struct object *object, const struct instruction *instruction,
			     uint64_t offset)
{
	struct rules rules = { 0 };
	const struct cfi_rule *rule;

	if (instruction->flow != FLOW_JUMP || instruction->target)
		return false;
	rule = rules_find(&rules, object, offset, RULES_INTERRUPTED);
	rules_release(&rules);
	return rule->address.ops ||
	       (rule->address.reg == CFI_SP && rule->address.offset == sizeof(uint64_t));
}

/* Adds to @functions those that this one jumps to: its cold part, and those that it tail-calls. */
static void add_return_instructions(struct probe *probe, struct probed_binary *binary,
				    const struct function *function, GPtrArray *functions)
{
	struct instruction instruction;

	for_each_instruction(&instruction, offset, binary->object, function)
	{
		uint64_t target = jump_target(binary->object, &instruction);
		const struct function *next =
			target ? probed_binary_function(binary, target) : NULL;

		if (instruction.flow == FLOW_RETURN && kernel_can_probe(&instruction)) {
			sites_add(probe, (struct site){ .roles = SITE_RETURN, .offset = offset });
			probe->shares_returns |= function != functions->pdata[0];
		}
		if (next && !g_ptr_array_find(functions, next, NULL))
			g_ptr_array_add(functions, (void *)next);
		probe->may_return_unseen |=
			(target && !next) || may_be_tail_call(binary->object, &instruction, offset);
	}
}

void sites_add_returns(struct probe *probe, struct probed_binary *binary, uint64_t offset)
{
	const struct function *function = probed_binary_function(binary, offset);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	if (!function)
		return;
	g_ptr_array_add(functions, (void *)function);
	for (guint i = 0; i < MIN(functions->len, TAIL_CALLED_MAX); i++)
		add_return_instructions(probe, binary, functions->pdata[i], functions);
	probe->may_return_unseen |= functions->len > TAIL_CALLED_MAX;
}
