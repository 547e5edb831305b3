# SPDX-License-Identifier: GPL-2.0-or-later
# Each selftests/unit/*.c is a cmocka program; support/ holds what several share. R's maths library
# is the oracle for statistics.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/unit/*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard selftests/unit/support/*.c))
TEST_PROGS += $(UNIT_TESTS)

$(BUILD)/obj/selftests/unit/%.o: selftests/unit/%.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) -Iselftests/unit $(WARNINGS) -Wno-unused-parameter $(CFLAGS) \
		-MMD -MP -c -o $@ $<

$(BUILD)/libunit.a: $(UNIT_SUPPORT) $(filter-out %/main.o,$(TOOL_OBJECTS))
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libunit.a $(BUILD)/libzibs.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka -lRmath

-include $(wildcard $(BUILD)/obj/selftests/unit/*.d $(BUILD)/obj/selftests/unit/support/*.d)
