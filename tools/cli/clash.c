// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "cli/clash.h"
#include "query/input.h"
#include "run/launcher.h"
#include "run/output_file.h"

#define STDIN_PATH "/dev/stdin"

static bool names_a_file(const char *name)
{
	return name && strcmp(name, "-") != 0;
}

bool clash_is_input(const char *path, const char *input)
{
	if (names_a_file(input) && strcmp(input, INPUT_PIPED_NAME) != 0)
		return same_file(path, input);
	return input && g_file_test(STDIN_PATH, G_FILE_TEST_IS_REGULAR) &&
	       same_file(path, STDIN_PATH);
}

int clash_check_input(const char *pattern, const char *option, const char *input)
{
	const char *path;

	if (!names_a_file(pattern))
		return 0;
	path = launcher_expand(pattern, option);
	if (!path)
		return EXIT_USAGE;
	if (!clash_is_input(path, input))
		return 0;
	return fail_usage("name another file", "%s would overwrite %s, which is an input", option,
			  path);
}

/* Neither need exist yet. */
static bool same_place(const char *a, const char *b)
{
	g_autofree char *folder_a = g_path_get_dirname(a), *folder_b = g_path_get_dirname(b);
	g_autofree char *name_a = g_path_get_basename(a), *name_b = g_path_get_basename(b);

	return same_file(a, b) || (same_file(folder_a, folder_b) && !strcmp(name_a, name_b));
}

int clash_check_outputs(const char *pattern, const char *option, const char *other_pattern,
			const char *other_option)
{
	const char *path, *other;

	if (!names_a_file(pattern) || !names_a_file(other_pattern))
		return 0;
	path = launcher_expand(pattern, option);
	other = path ? launcher_expand(other_pattern, other_option) : NULL;
	if (!other)
		return EXIT_USAGE;
	if (!same_place(path, other))
		return 0;
	return fail_usage("name two files", "%s and %s both name %s", option, other_option, path);
}
