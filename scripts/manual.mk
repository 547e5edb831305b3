# SPDX-License-Identifier: GPL-2.0-or-later
# Man pages and shell completion, made from the commands' option tables and the libraries' headers.

MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

MANUAL := $(BUILD)/manual
LIBRARY_PAGES := libzibs.3 libzibs-region.3
# A command is named as its folder is.
COMMANDS := $(notdir $(patsubst %/cmd.c,%,$(filter %/cmd.c,$(TOOL_SOURCES))))
COMMAND_PAGES := zibs.1 $(COMMANDS:%=zibs-%.1)
MAKE_MANUAL := $(BUILD)/make-manual
MANUAL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/manual/*.c))

.PHONY: manual install-manual uninstall-manual
all: manual
install: install-manual
uninstall: uninstall-manual
manual: $(addprefix $(MANUAL)/,$(COMMAND_PAGES) $(LIBRARY_PAGES) zibs.bash zibs.zsh)

$(BUILD)/obj/tools/manual/roff.o: dkms.conf

# Without debug info, which is most of the time that linking takes.
$(MAKE_MANUAL): $(MANUAL_OBJECTS) $(filter-out %/main.o,$(TOOL_OBJECTS)) \
		$(BUILD)/obj/generated/pprof.pb-c.o $(BUILD)/libzibs.a
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--strip-debug -o $@ $^ $(TOOL_LIBS)

$(MANUAL):
	@mkdir -p $@

$(MANUAL)/zibs.1: tools/manual/zibs.1.in $(MAKE_MANUAL) | $(MANUAL)
	$(Q)$(MAKE_MANUAL) overview $< >$@

$(MANUAL)/zibs-%.1: $(MAKE_MANUAL) | $(MANUAL)
	$(Q)$(MAKE_MANUAL) command $* >$@

$(MANUAL)/lib%.3: lib/include/%.h $(MAKE_MANUAL) | $(MANUAL)
	$(Q)$(MAKE_MANUAL) library $< >$@

$(MANUAL)/zibs.bash $(MANUAL)/zibs.zsh: $(MANUAL)/zibs.%: tools/manual/complete.% $(MAKE_MANUAL) \
		| $(MANUAL)
	$(Q){ $(MAKE_MANUAL) $* && cat $<; } >$@

install-manual: manual
	$(call put,$(MANDIR)/man1,$(addprefix $(MANUAL)/,$(COMMAND_PAGES)))
	$(call put,$(MANDIR)/man3,$(addprefix $(MANUAL)/,$(LIBRARY_PAGES)))
	install -D -m 644 $(MANUAL)/zibs.bash $(call dest,$(BASHDIR)/zibs)
	install -D -m 644 $(MANUAL)/zibs.zsh $(call dest,$(ZSHDIR)/_zibs)

uninstall-manual:
	$(call take,$(MANDIR)/man1,$(COMMAND_PAGES))
	$(call take,$(MANDIR)/man3,$(LIBRARY_PAGES))
	$(call take,$(BASHDIR),zibs)
	$(call take,$(ZSHDIR),_zibs)

-include $(MANUAL_OBJECTS:.o=.d)
