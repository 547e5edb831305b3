// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks the CPU that this runs on what it is. */
#include <stdio.h>
#include <string.h>

#include "lib/cpu/cpu.h"
#include "lib/util.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

enum {
	EAX,
	EBX,
	ECX,
	EDX
};

#define HYPERVISOR_BIT (1U << 31)

void zibs_cpuid_leaf(uint32_t leaf, uint32_t regs[4])
{
	memset(regs, 0, 4 * sizeof(*regs));
	__get_cpuid(leaf, &regs[EAX], &regs[EBX], &regs[ECX], &regs[EDX]);
}

static void read_brand(struct zibs_cpuid *id)
{
	uint32_t words[4][4] = { 0 }; /* the last row ends the string */
	const char *text = (const char *)words;
	int length;

	for (uint32_t i = 0; i < 3; i++)
		zibs_cpuid_leaf(0x80000002 + i, words[i]);
	text += strspn(text, " ");
	for (length = (int)strlen(text); length && text[length - 1] == ' ';)
		length--;
	snprintf(id->brand, sizeof(id->brand), "%.*s", length, text);
}

static void read_signature(struct zibs_cpuid *id)
{
	uint32_t regs[4];

	zibs_cpuid_leaf(1, regs);
	id->stepping = regs[EAX] & 0xf;
	id->model = (regs[EAX] >> 4) & 0xf;
	id->family = (regs[EAX] >> 8) & 0xf;
	if (id->family >= 6)
		id->model |= (regs[EAX] >> 12) & 0xf0;
	if (id->family == 0xf)
		id->family += (regs[EAX] >> 20) & 0xff;
	id->hypervisor = regs[ECX] & HYPERVISOR_BIT;
}

static int identify(struct zibs_cpuid *id)
{
	uint32_t regs[4];

	zibs_cpuid_leaf(0, regs);
	memcpy(id->vendor, (uint32_t[]){ regs[EBX], regs[EDX], regs[ECX] }, 12);
	read_signature(id);
	read_brand(id);
	zibs_cpuid_leaf(0x80000000, regs);
	id->max_extended_leaf = regs[EAX];
	zibs_cpuid_leaf(0x80000001, regs);
	id->extended_features = regs[ECX];
	zibs_cpuid_leaf(ZIBS_CPUID_IBS_LEAF, regs);
	id->ibs_leaf = regs[EAX];
	return 0;
}
#else
#include <sys/utsname.h>

void zibs_cpuid_leaf(uint32_t leaf, uint32_t regs[4])
{
	(void)leaf;
	memset(regs, 0, 4 * sizeof(*regs));
}

/* Only an Arm has the file. */
static void read_midr(struct zibs_cpuid *id)
{
	FILE *file = fopen("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "re");
	char text[32];
	unsigned long long midr;

	if (!file)
		return;
	midr = fgets(text, sizeof(text), file) ? strtoull(text, NULL, 16) : 0;
	fclose(file);
	id->family = midr >> 24 & 0xff;
	id->model = midr >> 4 & 0xfff;
	id->stepping = (midr >> 16 & 0xf0) | (midr & 0xf);
}

static int identify(struct zibs_cpuid *id)
{
	struct utsname names;

	if (uname(&names))
		return -errno;
	snprintf(id->brand, sizeof(id->brand), "%.48s", names.machine);
	read_midr(id);
	return 0;
}
#endif

int zibs_cpu_init_here(struct zibs_cpu *cpu)
{
	struct zibs_cpuid id = { 0 };
	int ret = identify(&id);

	zibs_cpu_init(cpu, &id);
	return ret;
}

int zibs_cpu_detect(struct zibs_cpu **ret)
{
	struct zibs_cpu *cpu = malloc(sizeof(*cpu));
	int status = cpu ? zibs_cpu_init_here(cpu) : -ENOMEM;

	if (status)
		free(cpu);
	else
		*ret = cpu;
	return status;
}
