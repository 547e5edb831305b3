# SPDX-License-Identifier: GPL-2.0-or-later
# The module's kselftests. In a kernel tree, as tools/testing/selftests/zibs, the defaults serve.
# Elsewhere: make KSELFTEST_DIR=<kernel tree>/tools/testing/selftests [OUTPUT=<folder>]

KSELFTEST_DIR ?= ..
# The folder with linux/zibs.h: the checkout's, or the one that DKMS builds from.
ZIBS_UAPI ?= $(firstword $(wildcard ../../kmod/uapi /usr/src/zibs-*/kmod/uapi))

CFLAGS += -O2 -g -Wall -D_GNU_SOURCE= -isystem $(KSELFTEST_DIR) $(addprefix -I,$(ZIBS_UAPI))
CFLAGS += $(KHDR_INCLUDES)
LDLIBS += -pthread

TEST_GEN_PROGS := access_test refusal_test sampling_test target_test session_test ring_test \
	stack_test
# Only a reboot undoes what this one does, so the runner leaves it out.
TEST_GEN_PROGS_EXTENDED := lockdown_test
TEST_FILES := settings

LOCAL_HDRS += $(wildcard *.h) $(wildcard $(ZIBS_UAPI)/linux/zibs.h)
SHARED = $(addprefix $(OUTPUT)/,client.o support.o samples.o workloads.o)
EXTRA_CLEAN = $(SHARED)

include $(KSELFTEST_DIR)/lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(SHARED)

$(SHARED): $(OUTPUT)/%.o: %.c $(LOCAL_HDRS)
	$(COMPILE.c) -o $@ $<
