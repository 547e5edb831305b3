# SPDX-License-Identifier: GPL-2.0-or-later
# libzibs-region. It needs only libc, so `make region install-region` works with any cross compiler.

REGION_SONAME := libzibs-region.so.0
REGION_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard lib/region/*.c))
INSTALLED += $(addprefix $(DESTDIR),$(INCLUDEDIR)/zibs-region.h $(addprefix $(LIBDIR)/, \
	$(REGION_SONAME) libzibs-region.so libzibs-region.a pkgconfig/zibs-region.pc))

.PHONY: region install-region
all: region
install: install-region
region: $(BUILD)/libzibs-region.so $(BUILD)/libzibs-region.a $(BUILD)/zibs-region.pc

$(REGION_OBJECTS): $(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilib/include -Ilib $(CPPFLAGS) \
		$(WARNINGS) $(CFLAGS) -fPIC -fno-plt -fvisibility=hidden -MMD -MP -c -o $@ $<

$(BUILD)/libzibs-region.a: $(REGION_OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# Never unloaded, since threads that end call into it.
$(BUILD)/$(REGION_SONAME): $(REGION_OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(REGION_SONAME),-z,nodelete -o $@ $^ -pthread

$(BUILD)/libzibs-region.so: $(BUILD)/$(REGION_SONAME)
	$(Q)ln -sf $(REGION_SONAME) $@

$(BUILD)/zibs-region.pc: lib/region/zibs-region.pc.in dkms.conf
	@mkdir -p $(@D)
	$(Q)$(FILL_PC) $< >$@

install-region: region
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' lib/include/zibs-region.h
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/$(REGION_SONAME) $(BUILD)/libzibs-region.a
	ln -sf $(REGION_SONAME) '$(DESTDIR)$(LIBDIR)/libzibs-region.so'
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	$(FILL_PC) lib/region/zibs-region.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/zibs-region.pc'

-include $(REGION_OBJECTS:.o=.d)
