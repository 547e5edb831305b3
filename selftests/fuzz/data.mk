# SPDX-License-Identifier: GPL-2.0-or-later
# Small binaries with debug info for the data fuzzer to start from, the same in every checkout.

DATA_SEEDS := $(BUILD)/selftests/fuzz/corpus/data
TEST_PROGS += $(DATA_SEEDS)/cases $(DATA_SEEDS)/classes $(DATA_SEEDS)/library

$(DATA_SEEDS)/cases: selftests/cli/data/cases.c selftests/fuzz/data.mk
$(DATA_SEEDS)/classes: selftests/cli/data/classes.cc selftests/fuzz/data.mk
$(DATA_SEEDS)/library: selftests/fuzz/seeds/library.cc selftests/fuzz/data.mk
$(DATA_SEEDS)/cases $(DATA_SEEDS)/classes $(DATA_SEEDS)/library:
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -fdebug-prefix-map="$$PWD"=. -Wl,-z,noseparate-code,-z,norelro -o $@ $<
