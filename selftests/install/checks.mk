# SPDX-License-Identifier: GPL-2.0-or-later
# Too slow for CI. make hands ROOT= and TESTS= on through the environment.

SUITE = bookworm trixie

.PHONY: check-dist check-fresh check-packages check-rpm
check-fresh:
	$(if $(and $(ROOT),$(word 2,$(SUITE))),$(error a ROOT holds one Debian; name it with SUITE=))
	@scripts/install-packages root
	@$(foreach suite,$(SUITE),selftests/install/fresh $(suite) &&) :

check-packages: deb $(BUILD)/selftests/workloads/split
	@scripts/install-packages guest root
	@selftests/install/packages

check-dist: dist
	@scripts/install-packages build test guest root
	@$(SUBMAKE) $(BUILD)/selftests/zenctl
	@selftests/install/dist

check-rpm: rpm
	@scripts/install-packages root
	@selftests/install/rpm
