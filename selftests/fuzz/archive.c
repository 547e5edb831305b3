// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes, as an archive, as code, or as a name that is typed and one that it is held against. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/function_name.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/instruction.h"

#define NAME_BYTES 200

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_archive(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	struct zibs_error err = {};
	struct bundle *bundle;

	g_assert(write(fd, data, size) == (ssize_t)size);
	if (!bundle_open(fd, "input", &bundle, &err)) {
		int member = bundle_unpack(bundle, MEMBER_RECORDING, &err);

		g_assert(member >= 0 ? !close(member) : *err.cause);
		bundle_close(bundle);
	} else {
		g_assert(*err.cause && !bundle);
	}
	close(fd);
}

static void read_as_names(const uint8_t *data, size_t size)
{
	g_autofree char *typed = g_strndup((const char *)data, MIN(size, NAME_BYTES));
	const char *pattern = strchrnul(typed, '\n');
	g_autofree char *shorter = function_short_name(typed);

	g_assert(strlen(shorter) <= strlen(typed));
	g_assert(!typed[strspn(typed, " ")] || function_name_match(typed, typed) == MATCH_WHOLE);
	function_name_match(pattern, shorter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char text[INSTRUCTION_TEXT_MAX];
	struct instruction instruction;

	read_as_archive(data, size);
	read_as_names(data, size);
	if (instruction_decode(&instruction, data, size, 0)) {
		g_assert(instruction.length && instruction.length <= size);
		instruction_format(&instruction, size & 1, text);
	}
	return 0;
}
