# SPDX-License-Identifier: GPL-2.0-or-later
# Man pages and shell completion, made from the command's --help and the libraries' headers.

MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

MANUAL := $(BUILD)/manual
LIBRARY_PAGES := libzibs.3 libzibs-region.3
COMMAND_PAGES = zibs.1 $(patsubst %,zibs-%.1, \
	$(shell sed -n 's/^DEFINE_COMMAND."\([a-z][a-z0-9]*\)".*/\1/p' $(filter %/cmd.c,$(TOOL_SOURCES))))
WRITE_PAGES = awk -v directory=$(MANUAL) -v version=$(VERSION) -f scripts/manual/roff.awk

.PHONY: manual install-manual uninstall-manual
all: manual
install: install-manual
uninstall: uninstall-manual
manual: $(addprefix $(MANUAL)/,zibs.1 $(LIBRARY_PAGES) zibs.bash zibs.zsh)

$(MANUAL)/description: $(BUILD)/zibs scripts/manual/describe scripts/manual/help.awk
	@mkdir -p $(@D)
	$(Q)scripts/manual/describe $< >$@

# It is written last, after the page of each command.
$(MANUAL)/zibs.1: $(MANUAL)/description $(addprefix scripts/manual/,commands.awk roff.awk zibs.1.in)
	$(Q)$(WRITE_PAGES) -v template=scripts/manual/zibs.1.in -f scripts/manual/commands.awk $<

$(MANUAL)/lib%.3: lib/include/%.h scripts/manual/header.awk scripts/manual/roff.awk dkms.conf
	@mkdir -p $(@D)
	$(Q)$(WRITE_PAGES) -f scripts/manual/header.awk $<

$(MANUAL)/zibs.bash $(MANUAL)/zibs.zsh: $(MANUAL)/zibs.%: scripts/manual/complete.% \
		$(MANUAL)/description scripts/manual/completion.awk
	$(Q){ $(if $(filter zsh,$*),echo '#compdef zibs' &&) \
		awk -v shell=$* -f scripts/manual/completion.awk $(MANUAL)/description && cat $<; } >$@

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
