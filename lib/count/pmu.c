// SPDX-License-Identifier: LGPL-2.1-or-later
#include "count/pmu.h"
#include "count/uncore.h"
#include "util.h"

static ssize_t read_file(enum zibs_bank_kind kind, unsigned int index, const char *file, char *text,
			 size_t size)
{
	*text = '\0';
	if (kind == ZIBS_BANK_UMC)
		return zibs_sysfile_read(text, size, ZIBS_PMU_DEVICES "amd_umc_%u/%s", index, file);
	if (index)
		return -ENOENT;
	return zibs_sysfile_read(text, size, ZIBS_PMU_DEVICES "amd_%s/%s", zibs_bank_name(kind),
				 file);
}

int zibs_pmu_type(enum zibs_bank_kind kind, unsigned int index)
{
	char text[16];

	if (read_file(kind, index, "type", text, sizeof(text)) <= 0)
		return -ENOENT;
	return (int)strtol(text, NULL, 10);
}

void zibs_pmu_cpus(enum zibs_bank_kind kind, unsigned int index, struct zibs_cpuset *cpus)
{
	char list[ZIBS_PAGE_BYTES];

	read_file(kind, index, "cpumask", list, sizeof(list));
	if (zibs_cpuset_parse(cpus, list))
		*cpus = (struct zibs_cpuset){ 0 };
}
