# SPDX-License-Identifier: GPL-2.0-or-later
# Tests compare what jq prints. From 1.7 on it keeps a number's spelling, so that 75.0000 is no longer
# 75. The tests' PATH therefore leads to Debian 12's.

TEST_PROGS += $(BUILD)/selftests/jq

$(BUILD)/selftests/jq:
	@mkdir -p $(@D)
	$(Q)folder=$$(selftests/vm/fetch jq) && ln -sf "$$folder/bin/jq" $@
