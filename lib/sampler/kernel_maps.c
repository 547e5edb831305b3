// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <xxhash.h>

#include "lib/sampler/build_id.h"
#include "lib/sampler/kernel_maps.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

/* No x86-64 kernel image reaches past this. Finding its real end would take all of kallsyms. */
#define IMAGE_LIMIT 0xffffffffc0000000ULL

struct module {
	char name[64];
	uint64_t base;
	uint64_t size;
};

uint64_t zibs_kernel_base(void)
{
	FILE *symbols = zibs_sysfile_open("/proc/kallsyms");
	uint64_t base = 0;
	char line[1024];

	if (!symbols)
		return 0;
	while (fgets(line, sizeof(line), symbols)) {
		const char *name = strrchr(line, ' ');

		if (name && !strcmp(name, " _text\n")) {
			base = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(symbols);
	return base;
}

void zibs_kernel_build_id(struct zibs_binary *binary, const char *name)
{
	char notes[4096];
	ssize_t size = 0;

	if (!strcmp(name, "[kernel]"))
		size = zibs_sysfile_read(notes, sizeof(notes), "/sys/kernel/notes");
	else if (name[0] == '[' && !strchr(name, '/'))
		size = zibs_sysfile_read(notes, sizeof(notes),
					 "/sys/module/%.*s/notes/.note.gnu.build-id",
					 (int)strcspn(name + 1, "]"), name + 1);
	if (size > 0)
		zibs_build_id_from_notes(binary, notes, size, 4);
}

static int pour(const struct module *module, uint64_t time_ns, const struct zibs_sink *sink)
{
	char name[sizeof(module->name) + 2];
	struct zibs_sideband map = {
		.kind = ZIBS_SIDEBAND_MAP,
		.time_ns = time_ns,
		.pid = ZIBS_KERNEL_PID,
		.map = { .start = module->base,
			 .size = module->size,
			 .executable = true,
			 .binary = { .name = name, .kernel = true } },
	};

	snprintf(name, sizeof(name), "[%s]", module->name);
	zibs_kernel_build_id(&map.map.binary, name);
	return sink->sideband(&map, sink->arg);
}

int zibs_kernel_pour_image(uint64_t base, const struct zibs_sink *sink)
{
	return pour(&(struct module){ "kernel", base, IMAGE_LIMIT - base }, 0, sink);
}

/* A line reads: name size users dependents state address [taints]. */
static bool parse_module(const char *line, struct module *module)
{
	const char *address = strstr(line, " 0x");
	size_t length = strcspn(line, " ");

	memset(module, 0, sizeof(*module));
	if (!address || length >= sizeof(module->name))
		return false;
	memcpy(module->name, line, length);
	module->size = strtoull(line + length, NULL, 10);
	module->base = strtoull(address, NULL, 16);
	return module->base != 0;
}

static int read_modules(struct module **modules, size_t *count)
{
	FILE *file = zibs_sysfile_open("/proc/modules");
	size_t line_size = 0;
	size_t capacity = 0;
	char *line = NULL;
	int ret = 0;

	if (!file)
		return 0;
	while (!ret && getline(&line, &line_size, file) > 0) {
		ret = zibs_array_reserve(modules, &capacity, *count + 1, sizeof(**modules));
		if (!ret && parse_module(line, &(*modules)[*count]))
			++*count;
	}
	free(line);
	fclose(file);
	return ret;
}

static int by_base(const void *a, const void *b)
{
	const struct module *left = a, *right = b;

	return ZIBS_COMPARE(left->base, right->base);
}

int zibs_kernel_pour_modules(uint64_t *digest, uint64_t time_ns, const struct zibs_sink *sink)
{
	struct module *modules = NULL;
	uint64_t before = *digest;
	size_t count = 0;
	int ret = read_modules(&modules, &count);

	*digest = count ? XXH3_64bits(modules, count * sizeof(*modules)) : 0;
	zibs_sort(modules, count, sizeof(*modules), by_base);
	for (size_t i = 0; !ret && *digest != before && i < count; i++) {
		/* Since Linux 6.4 the size adds up parts that lie apart. */
		if (i + 1 < count && modules[i].size > modules[i + 1].base - modules[i].base)
			modules[i].size = modules[i + 1].base - modules[i].base;
		ret = pour(&modules[i], time_ns, sink);
	}
	free(modules);
	return ret;
}
