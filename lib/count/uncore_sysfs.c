// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/count/uncore_sysfs.h"
#include "lib/count/uncore.h"
#include "lib/util.h"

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

int zibs_uncore_pmu_type(enum zibs_bank_kind kind, unsigned int index)
{
	char text[16];

	if (read_file(kind, index, "type", text, sizeof(text)) <= 0)
		return -ENOENT;
	return (int)strtol(text, NULL, 10);
}

/* Its format is "config:8-15" in a driver that knows only Zen 3's eight bits. */
bool zibs_uncore_pmu_has_wide_df_masks(void)
{
	char format[64];

	read_file(ZIBS_BANK_DF, 0, "format/umask", format, sizeof(format));
	return strstr(format, "24-27");
}

void zibs_uncore_pmu_cpus(enum zibs_bank_kind kind, unsigned int index, struct zibs_cpuset *cpus)
{
	char list[ZIBS_PAGE_BYTES];

	read_file(kind, index, "cpumask", list, sizeof(list));
	if (zibs_cpuset_parse(cpus, list))
		*cpus = (struct zibs_cpuset){ 0 };
}
