# SPDX-License-Identifier: GPL-2.0-or-later

TEST_PROGS += $(BUILD)/selftests/workloads/allocations

$(BUILD)/selftests/workloads/allocations: selftests/workloads/allocations.cc
	@mkdir -p $(@D)
	$(Q)g++ -std=c++17 -Wall $(STRICT) -O2 -g -pthread -o $@ $<
