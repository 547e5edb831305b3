# SPDX-License-Identifier: GPL-2.0-or-later
# Installs the collection in $(BUILD)/selftests/kselftest, beside the kernel's runner, and builds
# the two programs that use its client but are no part of it.

KSELFTEST_INSTALL := $(BUILD)/selftests/kselftest
KSELFTEST_MAKE = CFLAGS='-Wextra $(STRICT)' $(MAKE) -s --no-print-directory -C selftests/kmod \
	OUTPUT=$(abspath $(KSELFTEST_INSTALL))/zibs COLLECTION=zibs
KMOD_CLIENT := $(addprefix $(KSELFTEST_INSTALL)/zibs/,client.o support.o samples.o workloads.o)
KMOD_TOOLS := $(BUILD)/selftests/abi-fuzz $(BUILD)/selftests/abi-dump

TEST_PROGS += $(KSELFTEST_INSTALL)/kselftest-list.txt $(KMOD_TOOLS) $(BUILD)/selftests/abi-spec.txt

# The kernel's lib.mk builds as it does for a kernel developer, without this make's variables.
$(KSELFTEST_INSTALL)/kselftest-list.txt: MAKEOVERRIDES :=
$(KSELFTEST_INSTALL)/kselftest-list.txt: $(wildcard selftests/kmod/*.[ch]) \
		$(addprefix selftests/kmod/,Makefile settings) kmod/uapi/linux/zibs.h
	@mkdir -p $(@D)/zibs
	+$(Q)kernel=$$(selftests/vm/fetch kselftest) && \
		cp -r "$$kernel/run_kselftest.sh" "$$kernel/kselftest" $(@D) && \
		cp selftests/kmod/settings $(@D)/zibs && \
		$(KSELFTEST_MAKE) KSELFTEST_DIR="$$kernel" all && \
		$(KSELFTEST_MAKE) KSELFTEST_DIR="$$kernel" emit_tests >$@

$(BUILD)/selftests/abi-fuzz: $(wildcard selftests/kmod/fuzz/*) selftests/model/control.h
$(BUILD)/selftests/abi-dump: selftests/kmod/spec/dump.c
$(KMOD_TOOLS): $(KSELFTEST_INSTALL)/kselftest-list.txt
	$(Q)$(CC) -D_GNU_SOURCE -Ikmod/uapi $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c,$^) $(KMOD_CLIENT) -pthread

# Here, since yq takes many seconds in a guest.
$(BUILD)/selftests/abi-spec.txt: Documentation/netlink/zibs.yaml selftests/kmod/spec/messages.jq
	@mkdir -p $(@D)
	$(Q)yq . $< | jq -r -f selftests/kmod/spec/messages.jq >$@ && test -s $@
