# SPDX-License-Identifier: GPL-2.0-or-later
# Targets for a fresh machine. Each installs packages first, and only then starts a make that may
# ask pkg-config about them.

export BUILD
SUBMAKE = $(MAKE) -s --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: test lint lint-flags demo vm-demo
test:
	@scripts/install-packages build test guest
	@selftests/run $(TESTS)

lint:
	@scripts/install-packages build test guest lint
	@scripts/lint $(FILES)

lint-flags:
	@:$(info $(TOOL_CPPFLAGS))

demo:
	@scripts/install-packages build demo
	@$(SUBMAKE) $(BUILD)/zibs
	@scripts/demo

vm-demo:
	@scripts/install-packages build demo guest
	@$(SUBMAKE) $(BUILD)/zibs $(BUILD)/selftests/zenctl
	@echo 'This Zen is emulated: the instructions are real, the caches and latencies a model.' >&2
	@$(VM) -- scripts/demo --source module
