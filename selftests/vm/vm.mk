# SPDX-License-Identifier: GPL-2.0-or-later

VM = selftests/vm/run $(if $(CPU),--cpu '$(CPU)') --kernel '$(KERNEL)' $(VMFLAGS)

# Through the environment, so that neither make nor the recipe's shell touches CMD's $ and quotes.
unexport CMD
vm: export ZIBS_VM_COMMAND := $(value CMD)

.PHONY: vm
vm:
	@scripts/install-packages build test guest
	@$(SUBMAKE) test-progs FUZZERS= UNIT_TESTS= >&2
	@$(VM) $${ZIBS_VM_COMMAND:+-- bash -c "$$ZIBS_VM_COMMAND"}

TEST_PROGS += $(BUILD)/selftests/steady-traffic

$(BUILD)/selftests/steady-traffic: selftests/vm/steady.c selftests/model/control.h $(BUILD)/libzibs.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(LIB_LIBS) -lm
