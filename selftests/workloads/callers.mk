# SPDX-License-Identifier: GPL-2.0-or-later
# Further builds of callers.c: with frame pointers, and with its unwinding rules in .debug_frame.

CALLERS := $(addprefix $(BUILD)/selftests/workloads/callers-,fp debug-frame)
TEST_PROGS += $(CALLERS)

callers-fp_FLAGS := -fno-omit-frame-pointer
callers-debug-frame_FLAGS := -fno-asynchronous-unwind-tables

$(CALLERS): selftests/workloads/callers.c selftests/workloads/workload.h
	@mkdir -p $(@D)
	$(Q)$(CC) $($(@F)_FLAGS) $(WARNINGS) -O2 -g -o $@ $<
