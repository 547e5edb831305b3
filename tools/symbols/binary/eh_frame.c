// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw splits the section into its entries, but leaves their addresses encoded. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "lib/bytes.h"
#include "symbols/binary/eh_frame.h"
#include "symbols/binary/image.h"

#define FORMAT_MASK 0x0f

struct frames {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
	Dwarf_Off cie; /* the last one that was read, which the next FDE is likely to share */
	uint8_t encoding;
};

/* Addresses are never LEB128 in practice, since a linker could not relocate them. */
static uint64_t take_encoded(const struct frames *frames, struct zibs_bytes *bytes,
			     uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return zibs_take_le(bytes, frames->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	case DW_EH_PE_udata4:
		return zibs_take_le(bytes, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)zibs_take_le(bytes, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return zibs_take_le(bytes, 8);
	}
	bytes->bad = true;
	return 0;
}

/* Each letter of a CIE's augmentation announces some data. That of 'R' is its FDEs' encoding. */
static uint8_t read_encoding(const struct frames *frames, Dwarf_Off offset)
{
	struct zibs_bytes data;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(frames->ident, frames->data, true, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	data = zibs_bytes_of(entry.cie.augmentation_data, entry.cie.augmentation_data_size);
	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		uint8_t encoding = strchr("LPR", *letter) ? zibs_take_le(&data, 1) : 0;

		if (*letter == 'P')
			take_encoded(frames, &data, encoding);
		if (data.bad || !strchr("zLPRSB", *letter))
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return encoding;
	}
	return DW_EH_PE_absptr;
}

static bool read_range(struct frames *frames, const Dwarf_FDE *fde, uint64_t *address,
		       uint64_t *size)
{
	struct zibs_bytes bytes = zibs_bytes_of(fde->start, MAX(fde->end - fde->start, 0));
	uint8_t base;

	if (fde->CIE_pointer != frames->cie) {
		frames->cie = fde->CIE_pointer;
		frames->encoding = read_encoding(frames, frames->cie);
	}
	base = frames->encoding & ~FORMAT_MASK;
	*address = take_encoded(frames, &bytes, frames->encoding);
	*size = take_encoded(frames, &bytes, frames->encoding);
	if (base == DW_EH_PE_pcrel)
		*address += frames->address + (fde->start - (const uint8_t *)frames->data->d_buf);
	return !bytes.bad && (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr);
}

void eh_frame_for_each(Elf *elf, void (*fn)(uint64_t address, uint64_t size, void *arg), void *arg)
{
	struct frames frames = { .ident = (const void *)elf_getident(elf, NULL),
				 .cie = UINT64_MAX,
				 .encoding = DW_EH_PE_omit };
	Dwarf_CFI_Entry entry;
	GElf_Shdr header;

	frames.data = (Elf_Data *)section_bytes(section_named(elf, ".eh_frame", &header));
	if (!frames.data || frames.ident[EI_DATA] != ELFDATA2LSB)
		return;
	frames.address = header.sh_addr;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(frames.ident, frames.data, true, at, &next, &entry) && next > at;
	     at = next) {
		uint64_t address, size;

		if (!dwarf_cfi_cie_p(&entry) && read_range(&frames, &entry.fde, &address, &size))
			fn(address, size, arg);
	}
}
