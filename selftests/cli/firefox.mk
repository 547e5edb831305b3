# SPDX-License-Identifier: GPL-2.0-or-later
# The tests of the page in Firefox, where `make test` uses Chromium.

.PHONY: check-firefox
check-firefox:
	@scripts/install-packages build test firefox
	@ZIBS_BROWSER=firefox selftests/run html
