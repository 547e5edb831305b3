# SPDX-License-Identifier: GPL-2.0-or-later
# zibs for machines where nothing is built: the portable archive, and RPMs of the same programs.

.PHONY: dist dist-sources rpm
dist:
	@scripts/install-packages dist
	@scripts/dist/archive

dist-sources:
	@scripts/install-packages dist
	@scripts/dist/sources

rpm:
	@scripts/install-packages dist rpm
	@scripts/build-rpm
