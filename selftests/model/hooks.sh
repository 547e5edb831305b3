# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Every line that the model adds to QEMU. Sourced by `build`, which defines
#
#	insert FILE SCOPE ANCHOR LINE
#
# to put LINE before the first line that contains ANCHOR, at or after the first that contains SCOPE.

hooks='#include "target/i386/zen/hooks.h"'

# Most of QEMU's x86 files include these two: a change to either line costs minutes of building.
insert target/i386/cpu.h 'struct ArchCPU {' vmsentry \
	'struct zen_cpu *zen; uint64_t zen_addresses[128];'
insert target/i386/helper.h '' DEF_HELPER \
	'DEF_HELPER_FLAGS_2(zen_block, TCG_CALL_NO_RWG, void, env, i64)'

insert target/i386/tcg/sysemu/meson.build '' tcg-cpu.c "'../../zen/all.c',"

file=target/i386/cpu.c
insert $file '' '#include "cpu.h"' "$hooks"
insert $file 'void x86_cpu_reset(' memset 'zen_reset(cpu);'
insert $file 'void x86_cpu_common_class_init(' '"family"' 'zen_add_properties(oc);'

file=target/i386/tcg/misc_helper.c
insert $file '' '#include "cpu.h"' "$hooks"
insert $file 'void helper_cpuid(' '= eax' 'zen_cpuid(env, &eax, &ebx, &ecx, &edx);'
insert $file 'void helper_rdpmc(' qemu_log_mask 'zen_rdpmc(env, GETPC());'

file=target/i386/tcg/sysemu/misc_helper.c
insert $file '' '#include "cpu.h"' "$hooks"
insert $file 'void helper_wrmsr(' switch \
	'if (zen_wrmsr(env, val, GETPC()) || zen_bank_msr(env, &val, GETPC())) return;'
insert $file 'void helper_rdmsr(' switch \
	'if (zen_rdmsr(env, GETPC()) || zen_bank_msr(env, NULL, GETPC())) return;'
insert $file 'void do_hlt(' 'halted = 1' 'zen_halt(env);'

file=target/i386/tcg/seg_helper.c
insert $file '' '#include "cpu.h"' "$hooks"
insert $file 'void do_interrupt_all(' CPU_LOG_INT 'zen_interrupt(env, intno, is_int || is_hw);'

file=hw/intc/apic.c
insert $file '' '#include "trace.h"' "$hooks"
insert $file 'apic_mem_read(' switch 'if (zen_apic_read(s->cpu, addr, &val)) return val;'
insert $file 's->version |' break 'val |= zen_apic_version(s->cpu);'
insert $file 'void apic_mem_write(' switch 'if (zen_apic_write(s->cpu, addr, val)) return;'

file=target/i386/tcg/translate.c
insert $file '' PREFIX_REPZ '#include "target/i386/zen/accesses.h"'
insert $file '' 'void i386_tr_init_disas_context(' '#include "target/i386/zen/translate.h"'
insert $file 'void i386_tr_tb_start(' '}' 'zen_translate_start(db, cpu);'
insert $file 'disas_insn(dc, cpu)' pc_next 'zen_translate_insn(dc, cpu);'
insert $file 'void i386_tr_tb_stop(' switch 'zen_translate_stop(dcbase);'

# These files are built for no target in particular, and so cannot include hooks.h.
file=softmmu/cpu-timers.c
insert $file '' '#include "timers-state.h"' 'int64_t zen_clock_ns(int64_t), zen_clock_ticks(int64_t);'
insert $file 'int64_t cpu_get_ticks(void)' return 'ticks = zen_clock_ticks(ticks);'
insert $file 'int64_t cpu_get_clock(void)' return 'ti = zen_clock_ns(ti);'
file=util/qemu-timer.c
insert $file '' '#include "qemu/timer.h"' 'int64_t zen_clock_host_wait_ns(int64_t);'
insert $file 'int64_t timerlist_deadline_ns(' 'return delta' \
	'if (timer_list->clock->type == QEMU_CLOCK_VIRTUAL) delta = zen_clock_host_wait_ns(delta);'

# See qemu/patching.c.
insert accel/tcg/cputlb.c 'store_memop(haddr, val, op ^' 'return;' \
	'if (tlb_addr & TLB_NOTDIRTY) {
		smp_mb();
		notdirty_write(env_cpu(env), addr, size, full, 0);
	}'
file=accel/tcg/translate-all.c
insert $file '' '#include "trace.h"' "$hooks"
insert $file '*tb_gen_code(' trace_translate_block \
	'if (phys_pc != -1) zen_remember_code(pc, host_pc);'
insert $file 'return existing_tb' 'return tb' 'zen_recheck_code(tb, pc, host_pc);'
