# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's side of the Zen model. selftests/model/build makes the model itself.

TEST_PROGS += $(BUILD)/selftests/zenctl $(BUILD)/selftests/model-test \
	      $(BUILD)/selftests/model-counters-test

$(BUILD)/selftests/zenctl: selftests/model/zenctl.c $(wildcard selftests/model/*.h)
	@mkdir -p $(@D)
	$(Q)$(CC) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

$(BUILD)/selftests/model-test: $(wildcard selftests/model/test/* selftests/model/*.h)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter $(CFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c %.S,$^) -lcmocka -pthread

$(BUILD)/selftests/model-counters-test: selftests/model/counters-test.c $(wildcard selftests/model/*.h)
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter -O2 $(LDFLAGS) -o $@ $< -lcmocka
