# SPDX-License-Identifier: GPL-2.0-or-later

$(BUILD)/selftests/workloads/frames: selftests/workloads/frames.c $(BUILD)/libzibs.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)
