// SPDX-License-Identifier: GPL-2.0-or-later
/* A data-flow analysis: interprets a function until no path through it changes what is known. */
#include "lib/util.h"
#include "symbols/binary/object_files.h"
#include "symbols/types/callers.h"
#include "symbols/types/code.h"
#include "symbols/types/interpreter.h"
#include "symbols/types/source_spelling.h"

/* Real functions settle within a few rounds, with some dozens of variables at an instruction. */
#define ROUNDS_MAX 64
#define LOCAL_USES_MAX (8U << 20)
/* By the System V ABI: rdx, rcx, rsi, rdi, r8 and r9. */
#define ARGUMENT_REGISTERS 0x0336
/* How many calls up the stack the types of arguments are looked for. */
#define CALLER_DEPTH_MAX 2

struct access_cache {
	/* By how many callers deep it looked, and by entry: a struct analysis. */
	GHashTable *functions[CALLER_DEPTH_MAX + 1];
	Dwarf_CFI *frames; /* .eh_frame */
};

struct answer {
	uint64_t address;
	struct accesses accesses;
};

/* A direct call, or a jump to another function. */
struct call {
	uint64_t target;
	struct value arguments[REGISTER_COUNT];
};

/* Of one function. */
struct analysis {
	GArray *answers; /* by address */
	GArray *calls;
	uint64_t entry;
	bool lacks_parameter;
};

/* What is known before one instruction. */
struct program_point {
	GPtrArray *locals;
	struct abstract_state *state; /* before it, if it starts a block that has been reached */
	bool pending;
	int cfa_register;
	int64_t cfa_offset;
};

struct flow {
	struct variables *variables;
	struct disassembly code;
	struct program_point *points;
	struct program_point table; /* what all computed jumps bring */
	struct analysis *result;    /* NULL until the states have settled */
};

/* Return: up to where the rule holds. */
static uint64_t find_cfa(struct object *object, uint64_t address, struct program_point *point)
{
	Dwarf_CFI *frames = object->accesses->frames;
	Dwarf_Addr end = address + 1;
	Dwarf_Frame *frame = NULL;
	struct go_frame go;
	Dwarf_Op *ops;
	size_t count;

	/* Its .debug_frame says the same, but has no index. */
	if (go_frame_at(&object->go, address, &go)) {
		point->cfa_register = REGISTER_RSP;
		point->cfa_offset = go.bytes + 8LL;
		return end;
	}
	point->cfa_register = NO_REGISTER;
	if (dwarf_cfi_addrframe(frames, address, &frame) &&
	    dwarf_cfi_addrframe(dwarf_file_frames(object_dwarf(object, NULL)), address, &frame))
		return end;
	dwarf_frame_info(frame, NULL, &end, NULL);
	if (!dwarf_frame_cfa(frame, &ops, &count) && count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < REGISTER_COUNT) {
		point->cfa_register = (int)ops->number;
		point->cfa_offset = (int32_t)ops->number2;
	}
	free(frame);
	return end;
}

static bool set_up_points(struct flow *flow, const GArray *locals)
{
	struct program_point rule = { 0 };
	uint64_t rule_end = 0;
	size_t uses = 0;

	for (size_t i = 0; i < flow->code.count; i++) {
		if (flow->code.entries[i].address >= rule_end)
			rule_end = find_cfa(flow->variables->object, flow->code.entries[i].address,
					    &rule);
		flow->points[i] = rule;
	}
	for (size_t i = 0; i < locals->len && uses < LOCAL_USES_MAX; i++) {
		struct local *local = &g_array_index(locals, struct local, i);
		size_t end = code_count_before(&flow->code, local->end);
		size_t start = code_find(&flow->code, local->start);

		/* Where ways meet, a moment may belong to the end of just one of them. */
		if (local->start == local->end && start != NO_INSTRUCTION &&
		    !flow->code.entries[start].jumped_to && !flow->code.entries[start].in_table)
			end++;
		for (size_t at = code_count_before(&flow->code, local->start); at < end; at++) {
			struct program_point *point = &flow->points[at];

			point->locals = point->locals ?: g_ptr_array_new();
			g_ptr_array_add(point->locals, local);
			uses++;
		}
	}
	return uses < LOCAL_USES_MAX;
}

static void arrive(struct program_point *point, const struct abstract_state *state, bool loop)
{
	if (point->state) {
		point->pending |= interpreter_join(point->state, state, loop);
	} else {
		point->state = g_memdup2(state, sizeof(*state));
		point->pending = true;
	}
}

struct access access_of(const struct type *type, const struct member_location *location,
			const char *path)
{
	if (location->part)
		return (struct access){ .type = type, .part = g_intern_string(location->part) };
	if (location->owner)
		return (struct access){ location->owner, g_intern_string(path),
					location->member_offset, location->into_owner };
	if (location->library && is_reserved_name(location->library->name))
		return (struct access){};
	return (struct access){ .type = location->library ?: location->leaf };
}

/* An op does not say which of two loads it is, as cmps has. */
static struct access access_by(const struct abstract_state *state, const struct step *step,
			       ZydisOperandActions actions)
{
	const struct instruction *instruction = step->instruction;
	const ZydisDecodedOperand *found = NULL;

	for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !(operand->actions & actions))
			continue;
		if (found)
			return (struct access){ 0 };
		found = operand;
	}
	if (!found)
		return (struct access){ 0 };
	/* That of push, pop, call, ret or leave. */
	if (found->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    found->mem.segment == ZYDIS_REGISTER_SS)
		return (struct access){ .stack = true };
	return interpreter_access(state, step, found);
}

static struct accesses accesses_of(const struct abstract_state *state, const struct step *step)
{
	return (struct accesses){ access_by(state, step, ZYDIS_OPERAND_ACTION_MASK_READ),
				  access_by(state, step, ZYDIS_OPERAND_ACTION_MASK_WRITE) };
}

static void note_call(struct flow *flow, const struct abstract_state *state,
		      const struct step *step)
{
	struct call call = { step->instruction->target };
	bool typed = false;

	for (size_t i = 0; i < REGISTER_COUNT; i++) {
		call.arguments[i] = ARGUMENT_REGISTERS >> i & 1 ?
					    interpreter_argument(state, step, state->registers[i]) :
					    VALUE_ANY;
		typed |= call.arguments[i].kind == VALUE_POINTER;
	}
	if (typed)
		g_array_append_val(flow->result->calls, call);
}

static void run_instruction(struct flow *flow, size_t index, struct abstract_state *state)
{
	const struct code_entry *entry = &flow->code.entries[index];
	const struct program_point *point = &flow->points[index];
	struct instruction instruction;
	struct step step = { flow->variables, &instruction,	   index + 1,
			     point->locals,   point->cfa_register, point->cfa_offset };

	code_decode(&flow->code, index, &instruction);
	interpreter_prepare(state, &step);
	if (flow->result && instruction.target &&
	    code_find(&flow->code, instruction.target) == NO_INSTRUCTION)
		note_call(flow, state, &step);
	if (flow->result && instruction.memory_count) {
		struct answer answer = { entry->address, accesses_of(state, &step) };

		g_array_append_val(flow->result->answers, answer);
	}
	interpreter_execute(state, &step);
}

static bool starts_block(const struct flow *flow, size_t index)
{
	const struct code_entry *entry = &flow->code.entries[index];

	return entry->jumped_to || entry->in_table || flow->points[index].state;
}

static void run_block(struct flow *flow, size_t index)
{
	struct abstract_state state = *flow->points[index].state;

	flow->points[index].pending = false;
	for (;; index++) {
		const struct code_entry *entry = &flow->code.entries[index];
		size_t target =
			entry->target ? code_find(&flow->code, entry->target) : NO_INSTRUCTION;

		run_instruction(flow, index, &state);
		if (target != NO_INSTRUCTION)
			arrive(&flow->points[target], &state, target <= index);
		if (entry->computed_jump)
			arrive(&flow->table, &state, false);
		if (!entry->falls_through || index + 1 == flow->code.count)
			return;
		if (starts_block(flow, index + 1))
			break;
	}
	arrive(&flow->points[index + 1], &state, false);
}

/* Code that no known way leads to, as an exception's handler, knows nothing. */
static void start_flow(struct flow *flow, uint64_t entry_address,
		       const struct abstract_state *at_entry)
{
	struct abstract_state nothing;
	bool reached = false;

	interpreter_reset(&nothing);
	for (size_t i = 0; i < flow->code.count; i++) {
		const struct code_entry *entry = &flow->code.entries[i];

		reached |= entry->jumped_to || entry->in_table;
		if (entry->address == entry_address || (!reached && !entry->padding)) {
			arrive(&flow->points[i],
			       entry->address == entry_address ? at_entry : &nothing, false);
			reached = true;
		}
		reached &= entry->falls_through;
	}
}

/* Return: whether there was anything to do. */
static bool run_round(struct flow *flow)
{
	bool busy = false, from_table = flow->table.pending;

	flow->table.pending = false;
	for (size_t i = 0; i < flow->code.count; i++) {
		if (from_table && flow->code.entries[i].in_table)
			arrive(&flow->points[i], flow->table.state, false);
		if (flow->points[i].pending) {
			run_block(flow, i);
			busy = true;
		}
	}
	return busy;
}

static void follow(struct flow *flow, const struct abstract_state *at_entry,
		   struct analysis *result)
{
	start_flow(flow, result->entry, at_entry);
	for (int round = 0; run_round(flow); round++) {
		if (round == ROUNDS_MAX)
			return;
	}
	flow->result = result;
	for (size_t i = 0; i < flow->code.count; i++) {
		if (flow->points[i].state)
			run_block(flow, i);
	}
}

static void analyse(struct object *object, Dwarf_Die *function,
		    const struct abstract_state *at_entry, struct analysis *result)
{
	struct flow flow = { .variables = object_variables(object) };
	g_autoptr(GArray) locals = NULL;
	Dwarf_Addr base, end;

	if (!code_read(&flow.code, object, function))
		return;
	/* The first range is the one that is called; the others hold its cold parts. */
	dwarf_ranges(function, 0, &base, &result->entry, &end);
	locals = locals_read(&flow.variables->types, function);
	result->lacks_parameter =
		locals_lack_parameter(&flow.variables->types, function, locals, result->entry);
	flow.points = g_new0(struct program_point, flow.code.count);
	if (set_up_points(&flow, locals))
		follow(&flow, at_entry, result);
	for (size_t i = 0; i < flow.code.count; i++) {
		g_clear_pointer(&flow.points[i].locals, g_ptr_array_unref);
		g_free(flow.points[i].state);
	}
	g_free(flow.table.state);
	g_free(flow.points);
	code_release(&flow.code);
}

static void free_analysis(void *analysis)
{
	g_array_unref(((struct analysis *)analysis)->answers);
	g_array_unref(((struct analysis *)analysis)->calls);
	g_free(analysis);
}

static const struct analysis *analysis_of(struct object *object, Dwarf_Die *function, int depth);

/*
 * A compiler may pass a static function the pointers inside a vector in place of the vector. The
 * debug info then has no place for that parameter, but the callers know what they pass.
 */
static bool ask_callers(struct object *object, uint64_t entry, int depth,
			struct abstract_state *at_entry)
{
	Dwarf_Die callers[CALLERS_MAX];
	bool told = false;

	for (size_t i = callers_find(object, entry, callers); i--;) {
		const GArray *calls = analysis_of(object, &callers[i], depth)->calls;

		for (size_t at = 0; at < calls->len; at++) {
			const struct call *call = &g_array_index(calls, struct call, at);

			told |= call->target == entry;
			for (size_t number = 0; call->target == entry && number < REGISTER_COUNT;
			     number++)
				at_entry->registers[number] =
					value_join(at_entry->registers[number],
						   call->arguments[number], false);
		}
	}
	return told;
}

/* With what its callers pass, up to @depth calls away. */
static const struct analysis *analysis_of(struct object *object, Dwarf_Die *function, int depth)
{
	GHashTable *known = object->accesses->functions[depth];
	struct analysis *analysis = g_hash_table_lookup(known, function->addr);
	const struct analysis *alone = depth ? analysis_of(object, function, 0) : NULL;
	struct abstract_state at_entry;

	if (analysis)
		return analysis->entry || !alone ? analysis : alone;
	analysis = g_new(struct analysis, 1);
	*analysis = (struct analysis){ g_array_new(FALSE, FALSE, sizeof(struct answer)),
				       g_array_new(FALSE, FALSE, sizeof(struct call)) };
	g_hash_table_insert(known, function->addr, analysis);
	interpreter_reset(&at_entry);
	if (alone &&
	    !(alone->lacks_parameter && ask_callers(object, alone->entry, depth - 1, &at_entry)))
		return alone;
	analyse(object, function, &at_entry, analysis);
	return analysis;
}

static int compare_answers(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct answer *)left)->address,
			    ((const struct answer *)right)->address);
}

static const struct answer *search_answers(const GArray *answers, uint64_t address)
{
	struct answer key = { .address = address };

	return answers->len ?
		       bsearch(&key, answers->data, answers->len, sizeof(key), compare_answers) :
		       NULL;
}

static const struct answer *find_answer(struct object *object, uint64_t address)
{
	const struct answer *answer = NULL;
	Dwarf_Die scopes[SCOPES_MAX];

	if (object_scopes(object, address, scopes) < 2)
		return NULL;
	for (int depth = 0; depth <= CALLER_DEPTH_MAX; depth++) {
		answer = search_answers(analysis_of(object, &scopes[1], depth)->answers, address);
		if (!answer || access_is_known(&answer->accesses.load) ||
		    access_is_known(&answer->accesses.store))
			break;
	}
	return answer;
}

/* Even without debug info, one instruction can show the stack or a thread-local variable. */
static struct accesses answer_alone(struct object *object, const struct instruction *instruction)
{
	struct program_point point = { .cfa_register = NO_REGISTER };
	struct abstract_state state;
	struct step step;

	if (instruction->memory.base == REGISTER_RBP)
		find_cfa(object, instruction->address, &point);
	step = (struct step){ object_variables(object), instruction,	 1, NULL,
			      point.cfa_register,	point.cfa_offset };
	interpreter_reset(&state);
	interpreter_prepare(&state, &step);
	return accesses_of(&state, &step);
}

struct accesses object_accesses(struct object *object, uint64_t offset)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct instruction instruction;
	const struct answer *answer;

	if (!instruction_at(&instruction, object, offset) || !instruction.memory_count)
		return (struct accesses){ 0 };
	if (!object->accesses) {
		object->accesses = g_new(struct access_cache, 1);
		object->accesses->frames = dwarf_getcfi_elf(object_elf(object));
		for (int depth = 0; depth <= CALLER_DEPTH_MAX; depth++)
			object->accesses->functions[depth] =
				g_hash_table_new_full(NULL, NULL, NULL, free_analysis);
	}
	answer = find_answer(object, instruction.address);
	return answer ? answer->accesses : answer_alone(object, &instruction);
}

void access_cache_free(struct access_cache *cache)
{
	if (!cache)
		return;
	for (int depth = 0; depth <= CALLER_DEPTH_MAX; depth++)
		g_hash_table_unref(cache->functions[depth]);
	dwarf_cfi_end(cache->frames);
	g_free(cache);
}
