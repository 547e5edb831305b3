/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the speed of the memory from the firmware's SMBIOS tables. */
#ifndef ZIBS_SMBIOS_H
#define ZIBS_SMBIOS_H

#include <stddef.h>
#include <stdint.h>

/*
 * The speed that the fitted memory is configured to run at, in MT/s. Return: 0 if the firmware
 * does not say, or if the memory is LPDDR, whose channels are not 8 bytes wide.
 */
uint32_t zibs_smbios_memory_speed(const void *data, size_t size);
/* This machine's, which only root may read. */
uint32_t zibs_smbios_memory_speed_here(void);

#endif
