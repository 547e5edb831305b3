# SPDX-License-Identifier: GPL-2.0-or-later
# Each selftests/fuzz/NAME.c is a libFuzzer target, linked with the library and most of the command,
# under ASan and UBSan. Its seeds are in corpus/NAME/; support/ holds what several share.
# `selftests/run fuzz` gives each a few seconds, `make fuzz [FUZZ=NAME] [FUZZ_SECONDS=N]` longer.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/fuzz/*.c))
# These parse nothing, and take long to compile so.
NOT_FUZZED := tools/main.c %/cmd.c \
	$(foreach part,counters/roofline doctor validate output/tui views/browser views/page views/top,tools/$(part)/%)
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz-obj/%.o,$(LIB_SOURCES) \
	$(filter-out $(NOT_FUZZED),$(TOOL_SOURCES)) $(wildcard selftests/fuzz/support/*.c))
TEST_PROGS += $(FUZZERS) $(BUILD)/selftests/fuzz/make-seeds

$(BUILD)/fuzz-obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(TOOL_CPPFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(BUILD)/libfuzz.a: $(FUZZ_OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS): $(BUILD)/%: $(BUILD)/fuzz-obj/%.o $(BUILD)/libfuzz.a
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(TOOL_LIBS)

$(BUILD)/selftests/fuzz/make-seeds: selftests/fuzz/seeds/recordings.c $(BUILD)/libunit.a \
		$(BUILD)/libzibs.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) -Iselftests/unit $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(TOOL_LIBS) -lcmocka && $@ $(@D)/corpus

.PHONY: fuzz
fuzz:
	FUZZ_SECONDS=$(FUZZ_SECONDS) selftests/run fuzz$(FUZZ:%=/%)

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(BUILD)/fuzz-obj/selftests/fuzz/*.d)
