# SPDX-License-Identifier: GPL-2.0-or-later
# Sources that the build makes: the code for pprof's format, and the page's script in one piece.

PAGE_SCRIPTS := $(sort $(wildcard tools/views/page/script/*.js))

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: tools/views/export/%.proto
	@mkdir -p $(@D)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/obj/generated/%.o: $(BUILD)/generated/%.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.SECONDARY: $(BUILD)/generated/pprof.pb-c.c

# Joined, the modules need no imports. tsc has checked that each imports what it uses.
$(BUILD)/generated/page.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	$(Q)cat $^ | sed -Ez "s/\nimport [^;]*;//g; s/\nexport /\n/g" >$@

# What the compiler's own lists of dependencies lack: on a first build, and for the assembler.
lint-flags $(addprefix $(BUILD)/,$(addsuffix /tools/views/export/pprof.o,obj fuzz-obj)): \
	$(BUILD)/generated/pprof.pb-c.h
$(addprefix $(BUILD)/,$(addsuffix /tools/views/page/document.o,obj fuzz-obj)): \
	$(BUILD)/generated/page.js tools/views/page/page.css
$(BUILD)/zibs $(BUILD)/libunit.a: $(BUILD)/obj/generated/pprof.pb-c.o
