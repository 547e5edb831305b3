// SPDX-License-Identifier: LGPL-2.1-or-later
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"

#define SEGMENTS_MAX 64

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) / alignment * alignment;
}

void zibs_build_id_from_notes(struct zibs_binary *binary, const void *notes, size_t size,
			      size_t alignment)
{
	const char *bytes = notes;
	Elf64_Nhdr note;

	alignment = alignment == 8 ? 8 : 4;
	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		uint64_t name = at + sizeof(note);
		uint64_t content;

		memcpy(&note, bytes + at, sizeof(note));
		content = align_up(name + note.n_namesz, alignment);
		if (content + note.n_descsz > size)
			return;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		    note.n_descsz <= ZIBS_BUILD_ID_MAX) {
			memcpy(binary->build_id, bytes + content, note.n_descsz);
			binary->build_id_size = note.n_descsz;
			return;
		}
		at = align_up(content + note.n_descsz, alignment);
	}
}

static void read_note_segment(struct zibs_binary *binary, int fd, uint64_t offset, uint64_t size,
			      uint64_t alignment)
{
	char notes[4096];
	ssize_t got = pread(fd, notes, size < sizeof(notes) ? size : sizeof(notes), (off_t)offset);

	if (got > 0)
		zibs_build_id_from_notes(binary, notes, got, alignment);
}

void zibs_build_id_from_file(struct zibs_binary *binary, int fd)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	union {
		Elf64_Phdr wide[SEGMENTS_MAX];
		Elf32_Phdr narrow[SEGMENTS_MAX];
	} table = { 0 };
	size_t count;
	bool wide;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return;
	wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	count = wide ? header.wide.e_phnum : header.narrow.e_phnum;
	if (pread(fd, &table, sizeof(table),
		  (off_t)(wide ? header.wide.e_phoff : header.narrow.e_phoff)) < 0)
		return;
	for (size_t i = 0; i < count && i < SEGMENTS_MAX && !binary->build_id_size; i++) {
		if (wide && table.wide[i].p_type == PT_NOTE)
			read_note_segment(binary, fd, table.wide[i].p_offset,
					  table.wide[i].p_filesz, table.wide[i].p_align);
		else if (!wide && table.narrow[i].p_type == PT_NOTE)
			read_note_segment(binary, fd, table.narrow[i].p_offset,
					  table.narrow[i].p_filesz, table.narrow[i].p_align);
	}
}

void zibs_build_id_of_vdso(struct zibs_binary *binary)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds integers */
	const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
	const Elf64_Ehdr *header = (const void *)image;

	for (size_t i = 0; image && i < header->e_phnum && !binary->build_id_size; i++) {
		const Elf64_Phdr *segment = (const Elf64_Phdr *)(image + header->e_phoff) + i;

		if (segment->p_type == PT_NOTE)
			zibs_build_id_from_notes(binary, image + segment->p_offset,
						 segment->p_filesz, segment->p_align);
	}
}
