# SPDX-License-Identifier: GPL-2.0-or-later
# The second build of rebuilt.c, under the same name.

TEST_PROGS += $(BUILD)/selftests/workloads/regressed/rebuilt

$(BUILD)/selftests/workloads/regressed/rebuilt: selftests/workloads/rebuilt.c \
						selftests/workloads/workload.h
	@mkdir -p $(@D)
	$(Q)$(CC) -DREGRESSED $(WARNINGS) -O2 -g -o $@ $<
