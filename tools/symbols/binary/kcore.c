// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "lib/errors.h"
#include "lib/sampler/kernel_maps.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/kcore.h"

#define REMEDY "annotate as root on the machine that ran it"
#define KERNEL_REMEDY \
	REMEDY ", install the kernel's debug package, or give --symfs its vmlinux's directory"

struct sought_module {
	const char *name;
	uint64_t base;
};

static int note_module(const struct zibs_sideband *map, void *arg)
{
	struct sought_module *sought = arg;

	if (!strcmp(map->map.binary.name, sought->name))
		sought->base = map->map.start;
	return 0;
}

/* Return: 0 if it is hidden. */
static uint64_t base_of(const char *name)
{
	struct sought_module sought = { .name = name };

	if (!strcmp(name, KERNEL_NAME))
		return zibs_kernel_base();
	zibs_kernel_pour_modules(&(uint64_t){ 0 }, 0,
				 &(struct zibs_sink){ .sideband = note_module, .arg = &sought });
	return sought.base;
}

/* /proc/kcore is an ELF file whose segments are the kernel's memory. */
static int read_memory(uint64_t address, void *bytes, size_t size)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC), ret = -ENODATA;
	GElf_Phdr segment;
	Elf *elf;

	if (fd < 0)
		return -errno;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int at = 0; ret && gelf_getphdr(elf, at, &segment); at++) {
		uint64_t into = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && into < segment.p_filesz &&
		    size <= segment.p_filesz - into)
			ret = zibs_read_at(fd, bytes, size, segment.p_offset + into);
	}
	elf_end(elf);
	close(fd);
	return ret;
}

int kcore_read(const struct zibs_binary *binary, uint64_t offset, void *bytes, size_t size,
	       struct zibs_error *err)
{
	const char *remedy = strcmp(binary->name, KERNEL_NAME) ? REMEDY : KERNEL_REMEDY;
	uint64_t base;
	int ret;

	if (!kallsyms_describes(binary, false))
		return zibs_fail(err, -ESTALE, remedy, "that build of it does not run here");
	base = base_of(binary->name);
	if (!base)
		return zibs_fail(err, -EPERM, remedy, "/proc/kallsyms hides its addresses");
	ret = read_memory(base + offset, bytes, size);
	return ret ? zibs_fail(err, ret, remedy, "/proc/kcore cannot be read: %s",
			       g_strerror(-ret)) :
		     0;
}
