// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/bytes.h"
#include "lib/count/smbios.h"
#include "lib/sampler/sysfile.h"

#define MAX_TABLE_BYTES (256U << 10)
#define HEADER_BYTES 4
#define TYPE_MEMORY_DEVICE 17
#define TYPE_END 127

/* Offsets in a memory device's structure. Older versions of it are shorter. */
#define DEVICE_SIZE 0x0c
#define DEVICE_MEMORY_TYPE 0x12
#define DEVICE_CONFIGURED_SPEED 0x20
#define DEVICE_EXTENDED_CONFIGURED_SPEED 0x58

#define MEMORY_LPDDR4 0x1e
#define MEMORY_LPDDR5 0x23
#define SPEED_IS_EXTENDED 0xffff

/* 0 past the structure's end. */
static uint32_t field(struct zibs_bytes structure, size_t offset, size_t size)
{
	zibs_take(&structure, offset);
	return zibs_take_le(&structure, size);
}

/* The rated speed is no substitute: a second module on a channel often lowers it. */
static uint32_t speed_of(struct zibs_bytes device)
{
	uint32_t type = field(device, DEVICE_MEMORY_TYPE, 1);
	uint32_t speed = field(device, DEVICE_CONFIGURED_SPEED, 2);

	if (!field(device, DEVICE_SIZE, 2) || type == MEMORY_LPDDR4 || type == MEMORY_LPDDR5)
		return 0;
	return speed == SPEED_IS_EXTENDED ? field(device, DEVICE_EXTENDED_CONFIGURED_SPEED, 4) :
					    speed;
}

static void skip_strings(struct zibs_bytes *table)
{
	const uint8_t *end = table->left ? memmem(table->at, table->left, "\0", 2) : NULL;

	zibs_take(table, end ? (size_t)(end - table->at) + 2 : table->left);
}

uint32_t zibs_smbios_memory_speed(const void *data, size_t size)
{
	struct zibs_bytes table = zibs_bytes_of(data, size);
	uint32_t slowest = 0;

	while (field(table, 1, 1) >= HEADER_BYTES && field(table, 0, 1) != TYPE_END) {
		struct zibs_bytes structure = zibs_take_slice(&table, field(table, 1, 1));
		uint32_t speed = speed_of(structure);

		if (field(structure, 0, 1) == TYPE_MEMORY_DEVICE && speed &&
		    (!slowest || speed < slowest))
			slowest = speed;
		skip_strings(&table);
	}
	return slowest;
}

uint32_t zibs_smbios_memory_speed_here(void)
{
	char *table = malloc(MAX_TABLE_BYTES);
	ssize_t size = 0;
	uint32_t speed;

	if (table)
		size = zibs_sysfile_read(table, MAX_TABLE_BYTES, "/sys/firmware/dmi/tables/DMI");
	speed = zibs_smbios_memory_speed(table, MAX(size, 0));
	free(table);
	return speed;
}
