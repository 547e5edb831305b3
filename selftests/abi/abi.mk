# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: abi-check abi-record
abi-check abi-record: $(BUILD)/zibs $(BUILD)/libzibs.so $(BUILD)/libzibs-region.so \
		$(BUILD)/make-manual $(BUILD)/selftests/synthesize
	@BUILD=$(BUILD) selftests/abi/check $(if $(filter abi-record,$@),--record)
