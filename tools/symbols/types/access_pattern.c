// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A data-flow analysis of one round of a loop, which is run twice. The first run shows what a round
 * does to each variable, and so finds the counters and the chased pointers. The second starts from
 * those, and follows them into the address.
 */
#include "symbols/types/access_pattern.h"
#include "symbols/types/interpreter.h"

/* The variables are the registers, and then the places in memory that the loop stores to. */
#define VARIABLES_MAX 64
#define NO_VARIABLE (-1)
#define LOOP_SIZE_MAX 2048
#define CALL_RESULTS 0x0003 /* rax and rdx */

/* What is known of a value. */
struct term {
	struct access_pattern pattern;
	/* It is what that variable held at the round's start, plus @offset. */
	int variable;
	int64_t offset;	      /* without a variable, the value itself; may be AT_RUN_TIME */
	uint64_t loaded_from; /* the variables from which loads of pointers may have led to it */
};

struct terms {
	struct term of[VARIABLES_MAX];
};

struct round {
	const struct loop *loop;
	unsigned int written; /* the registers */
	struct memory_operand places[VARIABLES_MAX];
	int variable_count;
	size_t wanted;	     /* an instruction */
	struct term address; /* that it accesses */
};

static struct term term_of_kind(enum pattern_kind kind)
{
	return (struct term){ { kind }, NO_VARIABLE, AT_RUN_TIME };
}

static struct term constant(int64_t number)
{
	return (struct term){ { PATTERN_INVARIANT }, NO_VARIABLE, number };
}

static int64_t sum(int64_t a, int64_t b)
{
	int64_t result;

	return a == AT_RUN_TIME || b == AT_RUN_TIME || __builtin_add_overflow(a, b, &result) ?
		       AT_RUN_TIME :
		       result;
}

static int64_t product(int64_t a, int64_t b)
{
	int64_t result;

	return a == AT_RUN_TIME || b == AT_RUN_TIME || __builtin_mul_overflow(a, b, &result) ?
		       AT_RUN_TIME :
		       result;
}

/* Of an operation that does not keep a stride. */
static struct term mix(struct term a, struct term b)
{
	enum pattern_kind kind = MAX(a.pattern.kind, b.pattern.kind);

	return term_of_kind(kind == PATTERN_STRIDED ? PATTERN_IRREGULAR : kind);
}

static struct term add(struct term a, struct term b)
{
	struct term result = a.pattern.kind == PATTERN_INVARIANT ? b : a;

	if (a.pattern.kind == PATTERN_INVARIANT || b.pattern.kind == PATTERN_INVARIANT) {
		result.offset = sum(a.offset, b.offset);
		return result;
	}
	result = term_of_kind(MAX(a.pattern.kind, b.pattern.kind));
	if (result.pattern.kind != PATTERN_STRIDED)
		return result;
	result.pattern.stride = sum(a.pattern.stride, b.pattern.stride);
	return result.pattern.stride ? result : term_of_kind(PATTERN_INVARIANT);
}

static struct term multiply(struct term a, struct term b)
{
	struct term result = term_of_kind(a.pattern.kind);

	if (b.pattern.kind != PATTERN_INVARIANT)
		return a.pattern.kind == PATTERN_INVARIANT ? multiply(b, a) : mix(a, b);
	if (b.offset == 1)
		return a;
	if (a.pattern.kind == PATTERN_INVARIANT)
		result.offset = product(a.offset, b.offset);
	if (a.pattern.kind == PATTERN_STRIDED)
		result.pattern.stride = product(a.pattern.stride, b.offset);
	return result;
}

/* What holds of both. */
static struct term join(struct term a, struct term b)
{
	bool alike = a.pattern.kind == b.pattern.kind && a.pattern.stride == b.pattern.stride;
	struct term result = alike ? a : mix(a, b);

	if (a.variable != b.variable || a.offset != b.offset) {
		result.variable = NO_VARIABLE;
		result.offset = AT_RUN_TIME;
	}
	result.loaded_from = a.loaded_from | b.loaded_from;
	return result;
}

/* Return: whether that changed @into. */
static bool join_all(struct terms **into, const struct terms *from, int count)
{
	bool changed = !*into;

	*into = *into ?: g_memdup2(from, sizeof(*from));
	for (int i = 0; i < count; i++) {
		struct term old = (*into)->of[i], new = join(old, from->of[i]);

		changed |= new.pattern.kind != old.pattern.kind || new.variable != old.variable ||
			   new.offset != old.offset || new.loaded_from != old.loaded_from;
		(*into)->of[i] = new;
	}
	return changed;
}

/* The variables that @term may be a copy of, or be loaded from. */
static uint64_t sources_of(struct term term)
{
	return term.loaded_from | (term.variable == NO_VARIABLE ? 0 : 1ULL << term.variable);
}

static struct term read_register(const struct terms *terms, ZydisRegister name)
{
	if (register_number(name) != NO_REGISTER)
		return terms->of[register_number(name)];
	if (name == ZYDIS_REGISTER_NONE)
		return constant(0);
	return term_of_kind(name == ZYDIS_REGISTER_RIP ? PATTERN_INVARIANT : PATTERN_IRREGULAR);
}

static struct term address_of(const struct terms *terms, const ZydisDecodedOperandMem *memory)
{
	struct term index = multiply(read_register(terms, memory->index), constant(memory->scale));

	return add(add(read_register(terms, memory->base), index), constant(memory->disp.value));
}

static int variable_at(const struct round *round, const struct memory_operand *memory)
{
	for (int i = REGISTER_COUNT; i < round->variable_count && memory->index == NO_REGISTER; i++)
		if (round->places[i].base == memory->base &&
		    round->places[i].displacement == memory->displacement)
			return i;
	return NO_VARIABLE;
}

static struct term load(const struct terms *terms, const ZydisDecodedOperand *operand)
{
	enum pattern_kind kind = address_of(terms, &operand->mem).pattern.kind;
	struct term result = term_of_kind(kind == PATTERN_STRIDED ? PATTERN_INDIRECT : kind);

	if (operand->size == 64)
		result.loaded_from = sources_of(read_register(terms, operand->mem.base));
	return result;
}

static struct term read_operand(const struct round *round, const struct terms *terms,
				const struct instruction *instruction, size_t index)
{
	const ZydisDecodedOperand *operand = &instruction->operands[index];
	int variable;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant(operand->imm.value.s);
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return read_register(terms, operand->reg.value);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return term_of_kind(PATTERN_IRREGULAR);
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return address_of(terms, &operand->mem);
	variable = variable_at(round, &instruction->memory);
	return variable == NO_VARIABLE ? load(terms, operand) : terms->of[variable];
}

static struct term compute(const struct round *round, const struct terms *terms,
			   const struct instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	struct term first = read_operand(round, terms, instruction, 0), result = constant(0);
	struct term second = read_operand(round, terms, instruction, 1);
	size_t count = instruction->decoded.operand_count_visible;

	if (instruction->decoded.meta.category == ZYDIS_CATEGORY_CMOV)
		return join(first, second);
	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
	case ZYDIS_MNEMONIC_LEA:
		return second;
	case ZYDIS_MNEMONIC_ADD:
		return add(first, second);
	case ZYDIS_MNEMONIC_SUB:
		return add(first, multiply(second, constant(-1)));
	case ZYDIS_MNEMONIC_INC:
		return add(first, constant(1));
	case ZYDIS_MNEMONIC_DEC:
		return add(first, constant(-1));
	case ZYDIS_MNEMONIC_NEG:
		return multiply(first, constant(-1));
	case ZYDIS_MNEMONIC_SHL:
		if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    (uint64_t)second.offset < 32)
			return multiply(first, constant(1LL << second.offset));
		break;
	case ZYDIS_MNEMONIC_IMUL:
		if (count > 1)
			return multiply(count > 2 ? constant(operands[2].imm.value.s) : first,
					second);
		break;
	case ZYDIS_MNEMONIC_XOR:
		if (instruction_is_with_itself(instruction))
			return constant(0);
		break;
	default:
		break;
	}
	for (size_t i = 0; i < instruction->decoded.operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			result = mix(result, read_operand(round, terms, instruction, i));
	return result;
}

/* Code reads another register after a call only if the callee keeps it. */
static unsigned int registers_written(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL ? CALL_RESULTS :
						instruction->written & ~(1U << REGISTER_RSP);
}

static void execute(struct round *round, struct terms *terms, size_t index)
{
	struct instruction instruction;
	struct term result;
	int stored;

	code_decode(round->loop->code, index, &instruction);
	for (size_t i = instruction.decoded.operand_count; index == round->wanted && i--;)
		if (instruction.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			round->address = address_of(terms, &instruction.operands[i].mem);
	result = instruction.flow == FLOW_CALL ? term_of_kind(PATTERN_IRREGULAR) :
						 compute(round, terms, &instruction);
	stored = instruction.memory.writes ? variable_at(round, &instruction.memory) : NO_VARIABLE;
	if (stored != NO_VARIABLE)
		terms->of[stored] = result;
	for (unsigned int left = registers_written(&instruction); left; left &= left - 1)
		terms->of[__builtin_ctz(left)] = result;
}

/* Return: what is known when the next round begins, for g_free(). */
static struct terms *run_round(struct round *round, const struct terms *start)
{
	const struct loop *loop = round->loop;
	size_t count = loop->code->count, next[SUCCESSORS_MAX];
	g_autofree struct terms **before = g_new0(struct terms *, count);
	g_autofree bool *pending = g_new0(bool, count);
	struct terms *end = NULL, terms;

	pending[loop->header] = join_all(&before[loop->header], start, round->variable_count);
	for (bool *at; (at = memchr(pending, true, count));) {
		size_t index = at - pending;

		*at = false;
		terms = *before[index];
		execute(round, &terms, index);
		for (size_t i = code_successors(loop->code, index, next); i--;) {
			if (next[i] == loop->header)
				join_all(&end, &terms, round->variable_count);
			else if (loop->inside[next[i]])
				pending[next[i]] |=
					join_all(&before[next[i]], &terms, round->variable_count);
		}
	}
	for (size_t i = 0; i < count; i++)
		g_free(before[i]);
	return end;
}

/* A counter may live in the frame, in a global or in a member. Return: whether all fit. */
static bool find_variables(struct round *round)
{
	g_autoptr(GArray) stores = g_array_new(FALSE, FALSE, sizeof(struct memory_operand));
	const struct loop *loop = round->loop;
	struct instruction instruction;

	for (size_t i = 0; i < loop->code->count; i++) {
		if (!loop->inside[i])
			continue;
		code_decode(loop->code, i, &instruction);
		round->written |= registers_written(&instruction);
		if (instruction.memory.writes && instruction.memory.index == NO_REGISTER &&
		    instruction.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
			g_array_append_val(stores, instruction.memory);
	}
	for (size_t i = 0; i < stores->len; i++) {
		const struct memory_operand *store =
			&g_array_index(stores, struct memory_operand, i);

		if ((store->base != NO_REGISTER && round->written >> store->base & 1) ||
		    variable_at(round, store) != NO_VARIABLE)
			continue;
		if (round->variable_count == VARIABLES_MAX)
			return false;
		round->places[round->variable_count++] = *store;
	}
	return true;
}

/* Gives each variable its pattern, from what a round has made of it by the @end. */
static void classify_variables(struct terms *start, const struct terms *end, int count)
{
	uint64_t chased = 0;

	for (int i = 0; i < count; i++)
		chased |= end->of[i].loaded_from & 1ULL << i;
	for (int i = 0; i < count; i++) {
		const struct term *term = &end->of[i];

		if (sources_of(*term) & chased)
			start->of[i].pattern.kind = PATTERN_CHASED;
		else if (term->variable == i && term->offset)
			start->of[i].pattern =
				(struct access_pattern){ PATTERN_STRIDED, term->offset };
		else if (term->variable == i)
			start->of[i] = term_of_kind(PATTERN_INVARIANT);
	}
}

struct access_pattern access_pattern_in(const struct loop *loop, size_t instruction)
{
	struct round round = { loop, .variable_count = REGISTER_COUNT, .wanted = instruction,
			       .address = term_of_kind(PATTERN_IRREGULAR) };
	g_autofree struct terms *end = NULL;
	struct terms start = { 0 };

	if (loop->size > LOOP_SIZE_MAX || !find_variables(&round))
		return round.address.pattern;
	for (int i = 0; i < round.variable_count; i++) {
		bool changes = i >= REGISTER_COUNT || round.written >> i & 1;

		start.of[i] = changes ? (struct term){ { PATTERN_IRREGULAR }, .variable = i } :
					term_of_kind(PATTERN_INVARIANT);
	}
	end = run_round(&round, &start);
	classify_variables(&start, end, round.variable_count);
	g_free(run_round(&round, &start));
	return round.address.pattern;
}
