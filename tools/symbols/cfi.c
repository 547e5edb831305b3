// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <string.h>

#include "symbols/cfi.h"
#include "symbols/object_files.h"

#define EXPRESSION_DEPTH 16
#define ENTRY_CODE_BYTES 64

/* Nearly all are an offset from a register or from the frame's address, and have no @ops. */
struct formula {
	int64_t offset;
	Dwarf_Op *ops;
	uint32_t op_count;
	uint32_t reg; /* that the frame's address counts from; in the others, the one to restore */
};

struct cfi_rule {
	bool signal;
	bool outermost;
	bool has_frame_pointer; /* although the frame's address counts from the stack pointer */
	uint32_t saved_count;
	struct formula address;
	struct formula saved[];
};

struct binary_rules {
	Dwarf_CFI *eh_frame;
	GHashTable *by_offset; /* NULL until first asked; a value is NULL where there is no rule */
};

struct cfi_cache {
	struct symbolizer *symbolizer;
	size_t binary_count;
	struct binary_rules binaries[];
};

struct cfi_cache *cfi_cache_create(struct symbolizer *symbolizer, size_t binary_count)
{
	struct cfi_cache *cache =
		g_malloc0(sizeof(*cache) + binary_count * sizeof(*cache->binaries));

	cache->symbolizer = symbolizer;
	cache->binary_count = binary_count;
	return cache;
}

static void free_rule(void *arg)
{
	struct cfi_rule *rule = arg;

	if (!rule)
		return;
	for (size_t i = 0; i < rule->saved_count; i++)
		g_free(rule->saved[i].ops);
	g_free(rule->address.ops);
	g_free(rule);
}

void cfi_cache_destroy(struct cfi_cache *cache)
{
	for (size_t i = 0; i < cache->binary_count; i++) {
		g_clear_pointer(&cache->binaries[i].by_offset, g_hash_table_unref);
		g_clear_pointer(&cache->binaries[i].eh_frame, dwarf_cfi_end);
	}
	g_free(cache);
}

static struct formula expression(uint32_t reg, const Dwarf_Op *ops, size_t count)
{
	return (struct formula){ 0, g_memdup2(ops, count * sizeof(*ops)), count, reg };
}

static struct formula saved_formula(uint32_t reg, const Dwarf_Op *ops, size_t count)
{
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return (struct formula){ .offset = (int64_t)ops[1].number, .reg = reg };
	return expression(reg, ops, count);
}

static struct cfi_rule *make_rule(Dwarf_Frame *frame)
{
	struct formula saved[ZIBS_STACK_USER_REGS];
	struct cfi_rule head = {}, *rule;
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_info(frame, NULL, NULL, &head.signal) != CFI_IP ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < ZIBS_STACK_USER_REGS)
		head.address =
			(struct formula){ .offset = (int64_t)ops->number2, .reg = ops->number };
	else
		head.address = expression(ZIBS_STACK_USER_REGS, ops, count);
	/* A register without a rule keeps its value, and the stack pointer is the frame's address.
	 */
	for (uint32_t reg = 0; reg < ZIBS_STACK_USER_REGS; reg++) {
		if (reg == CFI_SP || dwarf_frame_register(frame, (int)reg, room, &ops, &count))
			continue;
		if (count)
			saved[head.saved_count++] = saved_formula(reg, ops, count);
		else if (reg == CFI_IP)
			head.outermost = true;
	}
	rule = g_malloc(sizeof(head) + head.saved_count * sizeof(*saved));
	*rule = head;
	memcpy(rule->saved, saved, head.saved_count * sizeof(*saved));
	return rule;
}

static struct cfi_rule *rule_in(Dwarf_CFI *cfi, uint64_t address)
{
	struct cfi_rule *rule;
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return NULL;
	rule = make_rule(frame);
	free(frame);
	return rule;
}

/* The dynamic loader's has no rule to say that nothing called it. */
static struct cfi_rule *rule_of_entry(Elf *elf, uint64_t address)
{
	const struct cfi_rule outermost = { .outermost = true };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || !header.e_entry ||
	    address - header.e_entry >= ENTRY_CODE_BYTES)
		return NULL;
	return g_memdup2(&outermost, sizeof(outermost));
}

/* Every Go function that has a frame keeps a frame pointer, and its caller's at the frame's top. */
static struct cfi_rule *rule_of_go(const struct go_frame *frame)
{
	struct cfi_rule *rule = g_malloc0(sizeof(*rule) + 2 * sizeof(*rule->saved));

	rule->outermost = frame->outermost;
	rule->has_frame_pointer = frame->bytes;
	rule->address = (struct formula){ .offset = frame->bytes + 8LL, .reg = CFI_SP };
	rule->saved[0] = (struct formula){ .offset = -8, .reg = CFI_IP };
	rule->saved[1] = (struct formula){ .offset = -16, .reg = CFI_BP };
	rule->saved_count = rule->has_frame_pointer ? 2 : 1;
	return rule;
}

static struct cfi_rule *find_rule(struct object *object, struct binary_rules *rules,
				  uint64_t offset)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct go_frame frame;
	uint64_t address;

	if (!object_is_x86_64(object) || !object_address(object, offset, &address))
		return NULL;
	if (go_frame_at(&object->go, address, &frame))
		return frame.switches_stacks && !frame.outermost ? NULL : rule_of_go(&frame);
	if (!rules->eh_frame)
		rules->eh_frame = dwarf_getcfi_elf(object_elf(object));
	return rule_in(rules->eh_frame, address)		  ?:
		       rule_of_entry(object_elf(object), address) ?:
		       rule_in(dwarf_getcfi(object_dwarf(object, NULL)), address);
}

const struct cfi_rule *cfi_rule_at(struct cfi_cache *cache, const struct zibs_location *location)
{
	struct binary_rules *rules = &cache->binaries[location->binary];
	void *key = GSIZE_TO_POINTER(location->offset), *rule = NULL;
	struct object *object;

	if (!rules->by_offset)
		rules->by_offset = g_hash_table_new_full(NULL, NULL, NULL, free_rule);
	if (g_hash_table_lookup_extended(rules->by_offset, key, NULL, &rule))
		return rule;
	object = symbolizer_object(cache->symbolizer, location->binary, NULL);
	rule = object ? find_rule(object, rules, location->offset) : NULL;
	g_hash_table_insert(rules->by_offset, key, rule);
	return rule;
}

const struct cfi_rule *cfi_frame_pointer_rule(void)
{
	static const struct cfi_rule rule = {
		.saved_count = 2,
		.address = { .offset = 16, .reg = CFI_BP },
		.saved = { { .offset = -16, .reg = CFI_BP }, { .offset = -8, .reg = CFI_IP } },
	};

	return &rule;
}

bool cfi_rule_is_signal(const struct cfi_rule *rule)
{
	return rule->signal;
}

/* A function that realigns its stack has an expression, and keeps a frame pointer too. */
bool cfi_rule_uses_frame_pointer(const struct cfi_rule *rule)
{
	return rule->has_frame_pointer || rule->address.reg == CFI_BP ||
	       (rule->address.ops && rule->address.ops->atom == DW_OP_breg0 + CFI_BP);
}

static enum cfi_result load(const struct cfi_state *state, uint64_t address, uint64_t *value)
{
	uint64_t at = address - state->copy_start;

	if (address < state->copy_start)
		return CFI_FAILED;
	if (at >= state->copy_bytes || state->copy_bytes - at < sizeof(*value))
		return CFI_PAST_COPY;
	memcpy(value, state->copy + at, sizeof(*value));
	return CFI_STEPPED;
}

/* Return: whether @op is one that only pushes. */
static bool operand(const Dwarf_Op *op, const struct cfi_state *state, uint64_t frame,
		    uint64_t *value)
{
	if (op->atom == DW_OP_call_frame_cfa)
		*value = frame;
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg0 + CFI_IP)
		*value = state->regs[op->atom - DW_OP_breg0] + op->number;
	else if (op->atom == DW_OP_regx && op->number <= CFI_IP)
		*value = state->regs[op->number];
	else
		return false;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl)
		*left = right < 64 ? *left << right : 0;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else
		return atom == DW_OP_drop;
	return true;
}

/* Knows what PLTs, signal trampolines, realigned stacks and assembly routines use. */
static enum cfi_result evaluate(const struct formula *formula, const struct cfi_state *state,
				uint64_t frame, uint64_t *value)
{
	enum cfi_result result = CFI_STEPPED;
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth = 0;

	for (size_t i = 0; i < formula->op_count && result == CFI_STEPPED; i++) {
		const Dwarf_Op *op = &formula->ops[i];

		if (depth < EXPRESSION_DEPTH && operand(op, state, frame, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth && op->atom == DW_OP_deref)
			result = load(state, stack[depth - 1], &stack[depth - 1]);
		else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (op->atom != DW_OP_stack_value)
			result = CFI_FAILED;
	}
	if (!depth)
		return CFI_FAILED;
	*value = stack[depth - 1];
	return result;
}

static enum cfi_result restore(const struct formula *formula, const struct cfi_state *state,
			       uint64_t frame, uint64_t *value)
{
	uint64_t address = frame + formula->offset;

	if (formula->ops) {
		uint8_t last = formula->ops[formula->op_count - 1].atom;
		enum cfi_result result = evaluate(formula, state, frame, &address);

		*value = address;
		if (result != CFI_STEPPED || last == DW_OP_stack_value || last == DW_OP_regx)
			return result;
	}
	/* An epilogue's rules still point at what it has popped. */
	if (address < state->copy_start && formula->reg != CFI_IP) {
		*value = state->regs[formula->reg];
		return CFI_STEPPED;
	}
	return load(state, address, value);
}

enum cfi_result cfi_step(const struct cfi_rule *rule, struct cfi_state *state)
{
	enum cfi_result result = rule->outermost ? CFI_OUTERMOST : CFI_STEPPED;
	uint64_t values[ZIBS_STACK_USER_REGS], frame = 0;

	if (!rule->address.ops)
		frame = state->regs[rule->address.reg] + rule->address.offset;
	else if (result == CFI_STEPPED)
		result = evaluate(&rule->address, state, 0, &frame);
	for (size_t i = 0; i < rule->saved_count && result == CFI_STEPPED; i++)
		result = restore(&rule->saved[i], state, frame, &values[i]);
	if (result != CFI_STEPPED)
		return result;
	if (frame < state->regs[CFI_SP])
		return CFI_FAILED;
	for (size_t i = 0; i < rule->saved_count; i++)
		state->regs[rule->saved[i].reg] = values[i];
	state->regs[CFI_SP] = frame;
	return state->regs[CFI_IP] ? CFI_STEPPED : CFI_OUTERMOST;
}
