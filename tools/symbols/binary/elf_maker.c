// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/binary/elf_maker.h"

uint32_t elf_maker_add(struct elf_maker *maker, const char *name, Elf64_Shdr section)
{
	/* ELF keeps the first name and the first section for "none". */
	if (!maker->headers.size) {
		zibs_put_le(&maker->names, '\0', 1);
		zibs_put(&maker->headers, &(Elf64_Shdr){}, sizeof(section));
	}
	section.sh_name = maker->names.size;
	zibs_put(&maker->names, name, strlen(name) + 1);
	zibs_put(&maker->headers, &section, sizeof(section));
	return maker->headers.size / sizeof(section) - 1;
}

int elf_maker_finish(struct elf_maker *maker, Elf64_Ehdr header)
{
	Elf64_Shdr names = { .sh_type = SHT_STRTAB, .sh_offset = maker->file.size };
	int fd;

	/* The section of the names has the empty name, whose one byte is yet to be added. */
	names.sh_size = maker->names.size + 1;
	header.e_shstrndx = elf_maker_add(maker, "", names);
	zibs_put(&maker->file, maker->names.data, maker->names.size);
	zibs_put_le(&maker->file, 0, -maker->file.size % sizeof(uint64_t));
	header.e_shoff = maker->file.size;
	header.e_shentsize = sizeof(Elf64_Shdr);
	header.e_shnum = header.e_shstrndx + 1;
	zibs_put(&maker->file, maker->headers.data, maker->headers.size);
	if (maker->file.failed || maker->names.failed || maker->headers.failed)
		return -ENOMEM;
	memcpy(maker->file.data, &header, sizeof(header));
	fd = memfd_create("elf", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (!zibs_write_all(fd, maker->file.data, maker->file.size))
		return fd;
	close(fd);
	return -ENOMEM;
}

void elf_maker_release(struct elf_maker *maker)
{
	zibs_buffer_release(&maker->file);
	zibs_buffer_release(&maker->names);
	zibs_buffer_release(&maker->headers);
}
