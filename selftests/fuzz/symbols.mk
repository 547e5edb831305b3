# SPDX-License-Identifier: GPL-2.0-or-later
# A small binary for the symbols fuzzer to start from.

TEST_PROGS += $(BUILD)/selftests/fuzz/corpus/symbols/library

$(BUILD)/selftests/fuzz/corpus/symbols/library: selftests/cli/symbols/one.c
	@mkdir -p $(@D)
	$(Q)$(CC) -O1 -shared -fPIC -Wl,-z,noseparate-code,-z,norelro -o $@ $<

# The same as it lies in memory, where a file's offsets are its addresses.
TEST_PROGS += $(BUILD)/selftests/fuzz/corpus/symbols/loaded

$(BUILD)/selftests/fuzz/corpus/symbols/loaded: selftests/cli/symbols/one.c
	@mkdir -p $(@D)
	$(Q)$(CC) -O1 -shared -fPIC -nostartfiles -s \
		-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16 -o $@ $<

# And one that is stripped and packed in each way that zibs unpacks, and a .dwp package.
TEST_PROGS += $(addprefix $(BUILD)/selftests/fuzz/corpus/symbols/,packed package)

$(BUILD)/selftests/fuzz/corpus/symbols/packed: selftests/cli/symbols/one.c
	@mkdir -p $(@D)
	$(Q)$(CC) -O1 -g -fdebug-prefix-map="$$PWD"=. -shared -fPIC -Wl,-z,noseparate-code,-z,norelro \
		-o $@ $< && cp $@ $@.twin && dwz -5 -m $@.common -M common $@ $@.twin && \
		objcopy --strip-debug $@.twin && xz -f $@.twin && \
		objcopy --strip-all --keep-section='.debug_*' --compress-debug-sections=zstd \
			--add-section .gnu_debugdata=$@.twin.xz $@ && rm $@.twin.xz $@.common

$(BUILD)/selftests/fuzz/corpus/symbols/package: selftests/cli/symbols/one.c
	@mkdir -p $(@D)
	$(Q)$(CC) -O1 -gdwarf-4 -gsplit-dwarf -fdebug-prefix-map="$$PWD"=. -c -o $@.o $< && \
		dwp -o $@ $@.dwo && rm $@.o $@.dwo
