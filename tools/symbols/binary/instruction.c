// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "symbols/binary/instruction.h"

int register_number(ZydisRegister name)
{
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_NEXT;
	}
}

static void take_memory(struct instruction *instruction, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;
	bool rip_relative = mem->base == ZYDIS_REGISTER_RIP;
	uint64_t origin = rip_relative ? instruction->address + instruction->length : 0;

	if (mem->type == ZYDIS_MEMOP_TYPE_AGEN ||
	    instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP || instruction->memory_count++)
		return;
	instruction->memory = (struct memory_operand){
		.base = register_number(mem->base),
		.index = register_number(mem->index),
		.scale = mem->scale,
		.bytes = operand->size / 8,
		.displacement = (int64_t)(origin + mem->disp.value),
		.rip_relative = rip_relative,
		.segment = mem->segment == ZYDIS_REGISTER_FS || mem->segment == ZYDIS_REGISTER_GS,
		.reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
		.writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
	};
}

static void note_written(struct instruction *instruction, int number)
{
	if (number != NO_REGISTER)
		instruction->written |= 1U << number;
}

static void take_operand(struct instruction *instruction, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		take_memory(instruction, operand);
	else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
		instruction->target =
			instruction->address + instruction->length + operand->imm.value.u;
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		note_written(instruction, register_number(operand->reg.value));
}

bool instruction_decode(struct instruction *instruction, const void *bytes, size_t size,
			uint64_t address)
{
	ZydisDecoder decoder;

	*instruction = (struct instruction){ .address = address };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded,
						 instruction->operands)))
		return false;
	instruction->length = instruction->decoded.length;
	instruction->flow = flow_of(&instruction->decoded);
	for (size_t at = 0; at < instruction->decoded.operand_count; at++)
		take_operand(instruction, &instruction->operands[at]);
	return true;
}

bool instruction_at(struct instruction *instruction, const struct object *object, uint64_t offset)
{
	uint8_t bytes[INSTRUCTION_BYTES_MAX];
	uint64_t address;

	return object_is_x86_64(object) && object_address(object, offset, &address) &&
	       instruction_decode(instruction, bytes,
				  object_read(object, offset, bytes, sizeof(bytes)), address);
}

/* AT&T's syntax has a star before such an operand, which Zydis leaves out. */
static void mark_indirect(char text[INSTRUCTION_TEXT_MAX])
{
	char *operand = strrchr(text, ' ');
	g_autofree char *rest = g_strdup(operand);

	if (operand)
		g_snprintf(operand, text + INSTRUCTION_TEXT_MAX - operand, " *%s", rest + 1);
}

void instruction_format(const struct instruction *instruction, bool intel,
			char text[INSTRUCTION_TEXT_MAX])
{
	static const ZydisFormatterProperty off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	ZydisDecodedInstruction decoded = instruction->decoded;
	ZydisFormatter formatter;

	/* Zydis gives a long nop a register, which no assembler does. */
	if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
		decoded.operand_count_visible = MIN(decoded.operand_count_visible, 1);
	ZydisFormatterInit(&formatter,
			   intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t at = 0; at < G_N_ELEMENTS(off); at++)
		ZydisFormatterSetProperty(&formatter, off[at], 0);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL,
				  ZYAN_TRUE);
	if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
		    &formatter, &decoded, instruction->operands, decoded.operand_count_visible,
		    text, INSTRUCTION_TEXT_MAX, instruction->address, NULL)))
		g_strlcpy(text, "(bad)", INSTRUCTION_TEXT_MAX);
	else if (!intel && !instruction->target &&
		 (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP))
		mark_indirect(text);
}
