// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <string.h>

#include "lib/sampler/cpuset.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

uint32_t zibs_cpuset_next(const struct zibs_cpuset *set, uint32_t from)
{
	for (; from < ZIBS_MAX_CPUS; from = (from | 63) + 1) {
		uint64_t word;

		memcpy(&word, set->bits + from / 64 * sizeof(word), sizeof(word));
		if (word >> from % 64)
			return from + __builtin_ctzll(word >> from % 64);
	}
	return ZIBS_MAX_CPUS;
}

uint32_t zibs_cpuset_count(const struct zibs_cpuset *set)
{
	uint32_t count = 0;

	for_each_cpu(cpu, set)
		count++;
	return count;
}

void zibs_cpuset_intersect(struct zibs_cpuset *set, const struct zibs_cpuset *other)
{
	for (size_t i = 0; i < sizeof(set->bits); i++)
		set->bits[i] &= other->bits[i];
}

void zibs_cpuset_subtract(struct zibs_cpuset *set, const struct zibs_cpuset *other)
{
	for (size_t i = 0; i < sizeof(set->bits); i++)
		set->bits[i] &= ~other->bits[i];
}

static int parse_cpu(const char **at, unsigned long *cpu)
{
	char *end;

	*at += strspn(*at, " \n");
	if (!isdigit((unsigned char)**at))
		return -EINVAL;
	*cpu = strtoul(*at, &end, 10);
	*at = end + strspn(end, " \n");
	return *cpu < ZIBS_MAX_CPUS ? 0 : -ERANGE;
}

int zibs_cpuset_parse(struct zibs_cpuset *set, const char *list)
{
	memset(set, 0, sizeof(*set));
	for (;;) {
		unsigned long first = 0;
		int ret = parse_cpu(&list, &first);
		unsigned long last = first;

		if (!ret && *list == '-') {
			list++;
			ret = parse_cpu(&list, &last);
		}
		if (ret)
			return ret;
		if (last < first || (*list && *list != ','))
			return -EINVAL;
		while (first <= last)
			zibs_bit_assign(set->bits, first++, true);
		if (!*list++)
			return 0;
	}
}

const char *zibs_cpuset_format(const struct zibs_cpuset *set, char *text, size_t size)
{
	size_t length = 0;

	text[0] = '\0';
	for_each_cpu(cpu, set) {
		uint32_t first = cpu;

		while (cpu + 1 < ZIBS_MAX_CPUS && zibs_bit_test(set->bits, cpu + 1))
			cpu++;
		if (length < size)
			length += snprintf(text + length, size - length,
					   cpu > first ? "%s%u-%u" : "%s%u", length ? "," : "",
					   first, cpu);
	}
	return text;
}

void zibs_cpuset_read(struct zibs_cpuset *set, const char *which)
{
	char list[3 * ZIBS_MAX_CPUS];

	zibs_sysfile_read(list, sizeof(list), "/sys/devices/system/cpu/%s", which);
	if (zibs_cpuset_parse(set, list))
		memset(set, 0, sizeof(*set));
}
