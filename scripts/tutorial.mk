# SPDX-License-Identifier: GPL-2.0-or-later
# The program of Documentation/tutorial.md, before and after its fix. CFLAGS would change its profile.

TUTORIAL := $(BUILD)/tutorial/before/server $(BUILD)/tutorial/after/server
TEST_PROGS += $(TUTORIAL)

.PHONY: tutorial
tutorial: $(TUTORIAL)

$(BUILD)/tutorial/before/server: examples/tutorial/server.cpp
$(BUILD)/tutorial/after/server: $(BUILD)/tutorial/after/server.cpp
$(TUTORIAL):
	@mkdir -p $(@D)
	$(Q)$(CXX) -Wall -Wextra -O2 -g -o $@ $^

$(BUILD)/tutorial/after/server.cpp: examples/tutorial/server.cpp examples/tutorial/fix.patch
	@mkdir -p $(@D)
	$(Q)patch --quiet --fuzz 0 --output $@ $^
