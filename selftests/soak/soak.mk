# SPDX-License-Identifier: GPL-2.0-or-later

SOAK_PROGS := $(BUILD)/selftests/soak $(BUILD)/selftests/meter-test $(BUILD)/selftests/attribution-test
TEST_PROGS += $(SOAK_PROGS)

$(BUILD)/selftests/soak: selftests/soak/soak.c selftests/soak/faults.c
$(BUILD)/selftests/meter-test: selftests/soak/meter.c
$(BUILD)/selftests/attribution-test: selftests/soak/attribution.c
$(SOAK_PROGS): selftests/soak/trial.c $(wildcard selftests/soak/*.h selftests/kmod/client.[ch]) \
	       selftests/model/control.h kmod/uapi/linux/zibs.h
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -Ikmod/uapi $(WARNINGS) -Wno-unused-parameter $(CFLAGS) $(LDFLAGS) \
		-pthread -o $@ $(filter %.c,$^)

.PHONY: soak
soak:
	@scripts/install-packages build test guest soak
	@$(SUBMAKE) test-progs >&2
	@selftests/soak/run $(CYCLES)

.PHONY: soak-always-on
soak-always-on: $(BUILD)/zibs
	@selftests/soak/always-on $(MINUTES)
