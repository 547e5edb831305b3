# SPDX-License-Identifier: GPL-2.0-or-later
# Small binaries with debug info for the data fuzzer to start from.

DATA_SEEDS := $(BUILD)/selftests/fuzz/corpus/data
TEST_PROGS += $(DATA_SEEDS)/cases $(DATA_SEEDS)/classes

$(DATA_SEEDS)/cases: selftests/cli/data/cases.c
$(DATA_SEEDS)/classes: selftests/cli/data/classes.cc
$(DATA_SEEDS)/cases $(DATA_SEEDS)/classes:
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -Wl,-z,noseparate-code,-z,norelro -o $@ $<
