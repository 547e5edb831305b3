# SPDX-License-Identifier: GPL-2.0-or-later
# `make bench` runs every selftests/bench/*.bench; `make bench ONLY=report` runs one.

BENCH_PROGS := $(addprefix $(BUILD)/selftests/bench-,cost drain generate malloc read unwind)
TEST_PROGS += $(BENCH_PROGS)

$(BENCH_PROGS): $(BUILD)/selftests/bench-%: selftests/bench/%.c $(BUILD)/libunit.a $(BUILD)/libzibs.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

.PHONY: bench
bench: all $(BENCH_PROGS) $(BUILD)/selftests/zenctl
	@BUILD=$(BUILD) selftests/bench/run $(ONLY)
