// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's extended APIC registers. TCG has no x2APIC, so they exist only in memory. */
#include "zen.h"
#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"

#define EXTENDED_SPACE BIT(31)
#define EXTENDED_FEATURES 0x400
#define EXTENDED_CONTROL 0x410
#define EXTENDED_LVT 0x500

#define LVT_VECTOR ZEN_BITS(7, 0)
#define LVT_TYPE ZEN_BITS(10, 8)

static bool has_extended_space(const X86CPU *x86)
{
	return x86->zen && zen_profile->offer != ZEN_IBS_ABSENT;
}

static uint32_t *lvt_entry(X86CPU *x86, hwaddr offset)
{
	hwaddr index = (offset - EXTENDED_LVT) / 16;

	return index < ZEN_LVT_ENTRIES ? &x86->zen->lvt[index] : NULL;
}

uint32_t zen_apic_version(X86CPU *x86)
{
	return has_extended_space(x86) ? EXTENDED_SPACE : 0;
}

bool zen_apic_read(X86CPU *x86, hwaddr offset, uint32_t *value)
{
	if (!has_extended_space(x86))
		return false;
	if (offset == EXTENDED_FEATURES)
		*value = ZEN_LVT_ENTRIES << 16 | 7;
	else if (offset == EXTENDED_CONTROL)
		*value = x86->zen->apic_control;
	else if (lvt_entry(x86, offset))
		*value = *lvt_entry(x86, offset);
	else
		return false;
	return true;
}

bool zen_apic_write(X86CPU *x86, hwaddr offset, uint32_t value)
{
	if (!has_extended_space(x86))
		return false;
	if (offset == EXTENDED_CONTROL)
		x86->zen->apic_control = value & 7;
	else if (lvt_entry(x86, offset))
		*lvt_entry(x86, offset) = value & (LVT_VECTOR | LVT_TYPE | APIC_LVT_MASKED);
	else
		return offset == EXTENDED_FEATURES;
	return true;
}

/* The manual has the entries reset to 0, but Linux would then find them taken, and give up IBS. */
void zen_apic_reset(struct zen_cpu *cpu)
{
	cpu->apic_control = 0;
	for (int i = 0; i < ZEN_LVT_ENTRIES; i++)
		cpu->lvt[i] = APIC_LVT_MASKED;
}

/* The entry stays unmasked. Returns whether it let the interrupt through. */
static bool signal_entry(struct zen_cpu *cpu, uint32_t entry)
{
	/* As it takes an interrupt, QEMU holds the lock and the model plays the last block. */
	bool locked = qemu_mutex_iothread_locked();

	if (entry & APIC_LVT_MASKED)
		return false;

	if (!locked)
		qemu_mutex_lock_iothread();
	apic_deliver_irq(cpu->x86->apic_id, 0, field_get(entry, LVT_TYPE), entry & LVT_VECTOR,
			 APIC_TRIGGER_EDGE);
	if (!locked)
		qemu_mutex_unlock_iothread();
	return true;
}

/* Signals the entry that IBS_CTL names. */
bool zen_apic_interrupt(struct zen_cpu *cpu)
{
	uint32_t offset = zen_switch(lvt_offset);

	return zen_switch(lvt_valid) && offset < ZEN_LVT_ENTRIES &&
	       signal_entry(cpu, cpu->lvt[offset]);
}

void zen_apic_counter_interrupt(struct zen_cpu *cpu)
{
	signal_entry(cpu, APIC_COMMON(cpu->x86->apic_state)->lvt[APIC_LVT_PERFORM]);
}
