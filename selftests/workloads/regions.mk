# SPDX-License-Identifier: GPL-2.0-or-later

$(addprefix $(BUILD)/selftests/workloads/,regions intensity): $(BUILD)/%: %.c \
		selftests/workloads/workload.h $(BUILD)/libzibs-region.so
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -Ilib/include $(WARNINGS) -O2 -g -pthread -o $@ $< -L$(BUILD) \
		-lzibs-region -Wl,-z,now,-rpath,'$$ORIGIN/../..'
