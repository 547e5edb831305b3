// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Plays the instructions that the guest has executed through the caches, the predictor and the two
 * IBS units. An op takes one cycle, plus whatever it stalls the core for (window.c).
 */
#include "zen.h"
#include "exec/helper-proto.h"

#define WRONG_PATH_OPS 12
#define LOCK_CYCLES 8

bool zen_watching;
const size_t zen_busy_offset = offsetof(struct zen_cpu, busy);
const size_t zen_instructions_offset =
	offsetof(struct zen_cpu, tallies[ZEN_BOTH][ZEN_TALLY_instructions]);

/* Until something needs the model, translations do not call it, and the guest boots at full speed.
 */
void zen_core_watch(void)
{
	if (!qatomic_read(&zen_watching) && !qatomic_xchg(&zen_watching, true))
		tb_flush(current_cpu);
}

/* For what all CPUs share, and so must all be played for. */
void zen_core_watch_all(void)
{
	CPUState *state;

	zen_core_watch();
	CPU_FOREACH(state)
	qatomic_set(&X86_CPU(state)->zen->busy, true);
}

/* Returns the cycles that the front end waits. */
static unsigned int fetch(struct zen_cpu *cpu, uint64_t linear)
{
	bool tagged = cpu->units[ZEN_FETCH].left-- <= 0;
	struct zen_access access;

	if (linear >> ZEN_LINE_SHIFT == cpu->fetch_line && !tagged) {
		if (cpu->pmu.counting)
			zen_activity_fetch(cpu, NULL);
		return 0;
	}
	cpu->fetch_line = linear >> ZEN_LINE_SHIFT;
	zen_tlb_translate(cpu, &access, linear, true);
	zen_cache_code(cpu, &access);
	if (cpu->pmu.counting)
		zen_activity_fetch(cpu, &access);
	if (unlikely(tagged))
		zen_fetch_finish(cpu, &access);
	return access.tlb_cycles + access.miss_cycles;
}

/* Returns the cycles that the op stalls the core. */
static unsigned int access_data(struct zen_cpu *cpu, const struct zen_insn *insn,
				struct zen_access *access, uint64_t linear, unsigned int flags)
{
	zen_tlb_translate(cpu, access, linear, false);
	zen_cache_data(cpu, access, flags);
	if (likely(!access->miss_cycles) || access->joined || (flags & ZEN_PREFETCH))
		return access->tlb_cycles;
	return access->tlb_cycles + (flags & ZEN_LOAD ? zen_window_load(cpu, insn, access) :
							zen_window_store(cpu, insn, access));
}

/* An empty slot means that the access was skipped, as by a string instruction with no count. */
static void access_slots(struct zen_cpu *cpu, struct zen_op *op, uint64_t *slots)
{
	unsigned int flags = op->insn->flags;
	uint64_t load = flags & ZEN_LOAD ? slots[0] : 0;
	uint64_t store = flags & ZEN_STORE ? slots[1] : 0;

	slots[0] = slots[1] = 0;
	op->loads = load;
	op->stores = store;
	if (load) {
		op->load_cycles = access_data(cpu, op->insn, &op->load, load,
					      store == load ? flags : flags & ~ZEN_STORE);
		op->stall_cycles += op->load_cycles;
	}
	if (store && store != load)
		op->stall_cycles +=
			access_data(cpu, op->insn, &op->store, store, flags & ~ZEN_LOAD);
	else if (store)
		op->store = op->load;
	if (flags & ZEN_LOCKED)
		op->stall_cycles += LOCK_CYCLES;
}

static void branch(struct zen_cpu *cpu, struct zen_op *op, uint64_t target)
{
	op->target = target;
	op->taken = target != op->rip + op->insn->length || !(op->insn->flags & ZEN_CONDITIONAL);
	op->mispredicted = zen_predictor_misses(&cpu->predictor, op);
	cpu->redirected = op->taken || op->mispredicted;
}

/* Returns the cycles that it took. */
static unsigned int play_insn(struct zen_cpu *cpu, unsigned int index, uint64_t next_block)
{
	const struct zen_insn *insn = &cpu->block->insns[index];
	bool counts_ops = cpu->msrs[OP_CTL] & OP_CTL_COUNT_OPS;
	struct zen_unit *unit = &cpu->units[ZEN_OP];
	uint64_t last_byte = cpu->pc + insn->length - 1;
	unsigned int cycles = 1;
	struct zen_op op;

	if (last_byte >> ZEN_LINE_SHIFT != cpu->fetch_line)
		cycles += fetch(cpu, QEMU_ALIGN_DOWN(last_byte, ZEN_LINE_BYTES));

	op.insn = insn;
	op.rip = cpu->pc;
	op.stall_cycles = insn->extra_cycles;
	op.loads = op.stores = op.mispredicted = false;
	if (insn->flags & (ZEN_LOAD | ZEN_STORE))
		access_slots(cpu, &op, &cpu->x86->zen_addresses[2 * index]);
	zen_window_follow(&cpu->window, insn, op.loads && op.load.miss_cycles);
	if (insn->flags & ZEN_BRANCH)
		branch(cpu, &op, next_block);
	cycles += op.stall_cycles;
	cpu->pc += insn->length;
	if (cpu->pmu.counting)
		zen_activity_op(cpu, &op);

	if (unlikely(unit->left <= 0) && zen_op_is_tagged(cpu))
		zen_op_retire(cpu, &op);
	else
		unit->left -= counts_ops ? 1 : cycles;
	if (!op.mispredicted)
		return cycles;

	/* The wrong path is counted too, and an op that is tagged on it never retires. */
	unit->left -= counts_ops ? WRONG_PATH_OPS : ZEN_MISPREDICTION_CYCLES;
	if (unit->left < 0)
		zen_op_flush(cpu);
	return cycles + ZEN_MISPREDICTION_CYCLES;
}

/* Plays the plain instructions that start at @insn, none of which is tagged. */
static void play_run(struct zen_cpu *cpu, const struct zen_insn *insn)
{
	cpu->units[ZEN_OP].left -= insn->run_ops;
	cpu->pc += insn->run_bytes;
	for (unsigned int i = 0; cpu->window.waiting && i < insn->run; i++)
		zen_window_follow(&cpu->window, &insn[i], false);
}

static void simulate(struct zen_cpu *cpu, unsigned int end, uint64_t next_block)
{
	uint64_t cycles = 0;

	if (cpu->pmu.counting)
		cpu->events =
			cpu->event_tallies[is_mmu_index_user(cpu->block->mmu_index) ? ZEN_USER :
										      ZEN_KERNEL];
	if (cpu->redirected || cpu->pc >> ZEN_LINE_SHIFT != cpu->fetch_line) {
		cpu->redirected = false;
		cycles = fetch(cpu, cpu->pc);
		if (!(cpu->msrs[OP_CTL] & OP_CTL_COUNT_OPS))
			cpu->units[ZEN_OP].left -= cycles;
	}
	zen_window_expire(cpu);
	for (unsigned int i = cpu->played; i < end;) {
		const struct zen_insn *insn = &cpu->block->insns[i];
		unsigned int run = insn->run;

		if (run && insn->run_ops <= cpu->units[ZEN_OP].left && i + run <= end) {
			play_run(cpu, insn);
			cycles += insn->run_ops;
			i += run;
		} else {
			cycles += play_insn(cpu, i, next_block);
			i += 1 + (insn->pairing == ZEN_FUSED);
		}
	}
	zen_tallied(cpu, ZEN_BOTH, cycles) += cycles;
	zen_clock_spend(cpu, cycles);
	if (!cpu->pmu.counting)
		return;
	zen_activity_retire(cpu, end);
	if (unlikely(zen_tallied(cpu, ZEN_BOTH, cycles) >= cpu->pmu.check_at))
		zen_pmu_update(cpu);
}

static bool is_counting(const struct zen_cpu *cpu)
{
	return cpu->units[ZEN_OP].counting || cpu->units[ZEN_FETCH].counting || cpu->pmu.counting ||
	       qatomic_read(&zen_counters_enabled) || zen_clock_is_modelled();
}

/* Plays the running block up to instruction @end. @next is the address that follows those. */
static void play(struct zen_cpu *cpu, unsigned int end, uint64_t next)
{
	unsigned int count = end - cpu->played;

	if (!count)
		return;
	if (cpu->in_nmi)
		zen_tallied(cpu, ZEN_BOTH, nmi_instructions) += count;
	if (is_counting(cpu))
		simulate(cpu, end, next);
	cpu->played = end;
	cpu->pc = next;
}

static uint64_t program_counter(const CPUX86State *env)
{
	return env->hflags & HF_CS64_MASK ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip);
}

/* Plays what precedes the instruction that is now executing, or faulting. */
void zen_core_catch_up(struct zen_cpu *cpu)
{
	uint64_t now = program_counter(&cpu->x86->env), pc = cpu->pc;
	unsigned int end = cpu->played;

	if (!cpu->block)
		return;
	while (end < cpu->block->count && (pc != now || !cpu->block->insns[end].length))
		pc += cpu->block->insns[end++].length;
	play(cpu, end, now);
}

__attribute__((flatten)) void HELPER(zen_block)(CPUX86State *env, uint64_t description)
{
	const struct zen_block *block = (void *)(uintptr_t)description;
	struct zen_cpu *cpu = env_archcpu(env)->zen;
	uint64_t pc = program_counter(env);

	if (cpu->block)
		play(cpu, cpu->block->count, pc);
	cpu->block = block;
	cpu->played = 0;
	cpu->pc = pc;
	cpu->in_nmi = env->hflags2 & HF2_NMI_MASK;

	if (unlikely(block->halts)) {
		zen_nmi_halt(cpu);
	} else if (unlikely(cpu->units[ZEN_OP].nmi_delay | cpu->units[ZEN_FETCH].nmi_delay)) {
		zen_nmi_advance(cpu, block->count);
	} else if (!is_counting(cpu) && !cpu->in_nmi) {
		cpu->busy = false;
		cpu->block = NULL;
		/* Another CPU may just have enabled a shared counter, and set the flag. */
		smp_mb();
		if (is_counting(cpu))
			cpu->busy = true;
	}
}

void zen_interrupt(CPUX86State *env, int vector, bool between)
{
	struct zen_cpu *cpu = env_archcpu(env)->zen;

	if (!cpu)
		return;
	if (cpu->power.halted)
		zen_power_set_halted(cpu, false);
	if (vector == EXCP02_NMI) {
		zen_tallied(cpu, ZEN_BOTH, nmis_taken)++;
		cpu->busy = true;
	}
	if (cpu->block && between)
		play(cpu, cpu->block->count, program_counter(env));
	else
		zen_core_catch_up(cpu);
	if (cpu->pmu.counting)
		cpu->events[between ? ZEN_EVENT_interrupts : ZEN_EVENT_restarts]++;
	cpu->block = NULL;
	cpu->redirected = true;
}
