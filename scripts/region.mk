# SPDX-License-Identifier: GPL-2.0-or-later
# libzibs-region. It needs only libc, so `make region install-region` works with any cross compiler.

REGION_SONAME := libzibs-region.so.0
REGION_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard lib/region/*.c))

.PHONY: region install-region uninstall-region
all: region
install: install-region
uninstall: uninstall-region
region: $(BUILD)/libzibs-region.so $(BUILD)/libzibs-region.a $(BUILD)/zibs-region.pc

$(REGION_OBJECTS): $(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilib/include -I. $(CPPFLAGS) \
		$(WARNINGS) $(CFLAGS) -fPIC -fno-plt -fvisibility=hidden -MMD -MP -c -o $@ $<

$(BUILD)/libzibs-region.a: $(REGION_OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# Never unloaded, since threads that end call into it.
$(BUILD)/$(REGION_SONAME): $(REGION_OBJECTS) lib/include/zibs-region.h lib/region/libzibs-region.map
	$(Q)$(call link_library,-z nodelete -pthread)

$(BUILD)/libzibs-region.so: $(BUILD)/$(REGION_SONAME)
	$(Q)ln -sf $(REGION_SONAME) $@

$(BUILD)/zibs-region.pc: lib/region/zibs-region.pc.in dkms.conf
	@mkdir -p $(@D)
	$(Q)$(FILL_PC) $< >$@

install-region: region
	$(call put_library,zibs-region,$(REGION_SONAME),lib/region/zibs-region.pc.in)

uninstall-region:
	$(call take_library,zibs-region,$(REGION_SONAME))

-include $(REGION_OBJECTS:.o=.d)
