# SPDX-License-Identifier: GPL-2.0-or-later
# Too slow for CI. make hands ROOT= and TESTS= on through the environment.

.PHONY: check-fresh check-packages
check-fresh:
	@scripts/install-packages root
	@selftests/install/fresh

check-packages: deb $(BUILD)/selftests/workloads/split
	@scripts/install-packages guest root
	@selftests/install/packages
