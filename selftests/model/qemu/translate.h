/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Included near the end of QEMU's x86 translator. Describes each block as it is translated. */

/* Neither the block's length nor its description is known yet: zen_translate_stop() adds them. */
static void zen_emit_entry(void)
{
	TCGLabel *idle = gen_new_label();
	TCGv_ptr zen = tcg_temp_new_ptr();
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_ld_ptr(zen, cpu_env, offsetof(X86CPU, zen) - offsetof(X86CPU, env));
	tcg_gen_ld_i64(value, zen, zen_instructions_offset);
	tcg_gen_add_i64(value, value, tcg_constant_i64(0));
	zen_translation.addition = tcg_last_op();
	tcg_gen_st_i64(value, zen, zen_instructions_offset);

	tcg_gen_ld8u_i64(value, zen, zen_busy_offset);
	tcg_gen_brcondi_i64(TCG_COND_EQ, value, 0, idle);
	tcg_gen_mov_i64(value, tcg_constant_i64(0));
	zen_translation.argument = tcg_last_op();
	gen_helper_zen_block(cpu_env, value);
	gen_set_label(idle);

	tcg_temp_free_i64(value);
	tcg_temp_free_ptr(zen);
}

static void zen_translate_start(DisasContextBase *base, CPUState *cpu)
{
	memset(&zen_translation, 0, sizeof(zen_translation));
	if (!qatomic_read(&zen_watching))
		return;

	base->max_insns = MIN(base->max_insns, ZEN_BLOCK_INSNS);
	zen_translation.block.mmu_index = cpu_mmu_index(cpu->env_ptr, false);
	zen_emit_entry();
}

/* QEMU skips the operand of a prefetch or a cache flush, so decode it again. */
static void zen_note_hint(DisasContext *context, CPUX86State *env, int modrm_offset)
{
	target_ulong end = context->pc;

	context->pc = context->base.pc_next + modrm_offset;
	gen_lea_modrm(env, context, x86_ldub_code(env, context));
	context->pc = end;
	zen_note(context->A0, 1, ZEN_LOAD);
}

/* QEMU keeps the general registers in consecutive temporaries. */
static unsigned int zen_registers_among(const TCGArg *arguments, int count)
{
	unsigned int registers = 0;

	for (int i = 0; i < count; i++) {
		TCGArg number = (arguments[i] - tcgv_i64_arg(cpu_regs[0])) / sizeof(TCGTemp);

		if (number < CPU_NB_REGS)
			registers |= BIT(number);
	}
	return registers;
}

/* Reads an instruction's registers off the ops that QEMU has emitted for it, after @op. */
static void zen_note_registers(struct zen_insn *insn, const TCGOp *op)
{
	while ((op = QTAILQ_NEXT(op, link))) {
		bool call = op->opc == INDEX_op_call;
		int outputs = call ? TCGOP_CALLO(op) : tcg_op_defs[op->opc].nb_oargs;
		int inputs = call ? TCGOP_CALLI(op) : tcg_op_defs[op->opc].nb_iargs;

		insn->writes |= zen_registers_among(op->args, outputs);
		insn->reads |= zen_registers_among(op->args + outputs, inputs);
		if (op->opc == INDEX_op_qemu_ld_i32 || op->opc == INDEX_op_qemu_ld_i64)
			insn->address_reads = insn->reads;
	}
	/* A pop and a string instruction step their pointers without waiting for the data. */
	insn->writes &= insn->flags & ZEN_MICROCODE ? 0 : ~BIT(R_ESP);
}

static void zen_translate_insn(DisasContext *context, CPUState *cpu)
{
	struct zen_insn *insn = &zen_translation.insn;
	uint8_t bytes[ZEN_LONGEST_INSN + 4] = { 0 };
	target_ulong start = context->base.pc_next;
	int modrm_offset;

	if (!zen_translation.argument)
		return;

	insn->length = MIN(context->pc - start, ZEN_LONGEST_INSN);
	for (int i = 0; i < insn->length; i++)
		bytes[i] = translator_ldub(cpu->env_ptr, &context->base, start + i);
	modrm_offset = zen_insn_classify(insn, bytes);
	if (context->prefix & PREFIX_LOCK)
		insn->flags |= ZEN_LOCKED;
	if ((insn->flags & (ZEN_PREFETCH | ZEN_EVICT)) && context->base.is_jmp == DISAS_NEXT)
		zen_note_hint(context, cpu->env_ptr, modrm_offset);
	zen_note_registers(insn, context->prev_insn_end);

	zen_translation.block.halts = insn->flags & ZEN_HALT;
	zen_translation.block.insns[zen_translation.block.count++] = *insn;
	*insn = (struct zen_insn){ 0 };
}

static void zen_fill_in(TCGOp *op, int index, uint64_t value)
{
	tcg_set_insn_param(op, index, tcgv_i64_arg(tcg_constant_i64(value)));
}

static void zen_translate_stop(DisasContextBase *base)
{
	struct zen_block *block = &zen_translation.block;

	if (!zen_translation.argument)
		return;
	zen_block_fuse(block);
	zen_block_find_runs(block, base->pc_next);
	zen_fill_in(zen_translation.addition, 2, block->count);
	zen_fill_in(zen_translation.argument, 1, (uintptr_t)zen_block_intern(block));
}
