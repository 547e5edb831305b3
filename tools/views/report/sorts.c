// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "views/report/sorts.h"

const struct report_sort report_sorts[] = {
	{ "symbol,dso", "Function" },
	{ "dso", "Binary" },
	{ "pid,comm", "Process" },
	{ "tid,comm", "Thread" },
	{ "comm,symbol,dso", "Function of each program" },
	{ "line,symbol", "Source line" },
	{ "level", "Level of memory that served a load or store" },
	{ "cpu", "CPU" },
};

const size_t report_sort_count = ARRAY_SIZE(report_sorts);
