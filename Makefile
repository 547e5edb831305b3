# SPDX-License-Identifier: GPL-2.0-or-later
# The library and the command. Kbuild builds the module; the included files add tests and set-up.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
SONAME := libzibs.so.0

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
# WERROR=1 is for CI: a newer compiler's new warning must not stop a user's build.
STRICT := $(if $(filter 1,$(WERROR)),-Werror)
WARNINGS := -Wall -Wextra $(STRICT) -Wshadow -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral
# Tables leave out the fields that are zero, as Linux's do. A newer clang would object.
WARNINGS += -Wno-missing-field-initializers

LIB_PACKAGES := libnl-genl-3.0 libzstd libxxhash
TOOL_PACKAGES := libdw libelf json-c glib-2.0 zlib libisal liblzma ncursesw libprotobuf-c libzip \
	libtraceevent
# RHEL 9's GLib. Calls that came later get a warning, and those that were deprecated later get none.
GLIB_API := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68

# Asked for on first use, since `make demo` and `make test` start before the packages are there.
pkg_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
LIB_CPPFLAGS = $(eval LIB_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DZIBS_VERSION='"$(VERSION)"' \
	-Ilib/include -I. -Ikmod/uapi $(call pkg_cflags,$(LIB_PACKAGES)))$(LIB_CPPFLAGS)
TOOL_CPPFLAGS = $(eval TOOL_CPPFLAGS := $$(LIB_CPPFLAGS) -Itools -I$(BUILD)/generated \
	$(GLIB_API) $(call pkg_cflags,$(TOOL_PACKAGES)))$(TOOL_CPPFLAGS)
LIB_LIBS = $(shell pkg-config --libs $(LIB_PACKAGES)) -pthread
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_PACKAGES)) -lZydis -liberty -lm $(LIB_LIBS)

LIB_SOURCES := $(filter-out lib/region/% lib/heap/%,$(sort $(wildcard lib/*.c lib/*/*.c)))
TOOL_SOURCES := $(filter-out tools/manual/%,$(sort $(wildcard tools/*.c tools/*/*.c tools/*/*/*.c)))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/obj/%.o)
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

ifeq ($(V),1)
Q :=
else
Q = @printf '  %-8s%s\n' MAKE '$@';
endif

.PHONY: all kmod clean test-progs
.DELETE_ON_ERROR:

all: $(BUILD)/zibs $(BUILD)/libzibs.so $(BUILD)/libzibs.a $(BUILD)/zibs.pc $(EXAMPLES)

$(BUILD)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(LIB_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden \
		-fno-semantic-interposition -MMD -MP -c -o $@ $<

$(BUILD)/obj/tools/%.o: tools/%.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/lib/version.o: dkms.conf

$(BUILD)/libzibs.a: $(LIB_OBJECTS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# Of objects, a version map and a header: a library that exports what the header declares.
link_library = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--no-undefined-version \
	-Wl,--version-script,$(filter %.map,$^) -o $@ $(filter %.o,$^) $(1) && \
	scripts/check-exports $@ $(filter %.h %.map,$^)

$(BUILD)/$(SONAME): $(LIB_OBJECTS) lib/include/zibs.h lib/libzibs.map
	$(Q)$(call link_library,$(LIB_LIBS))

$(BUILD)/libzibs.so: $(BUILD)/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(BUILD)/zibs.pc: lib/zibs.pc.in dkms.conf
	@mkdir -p $(@D)
	$(Q)$(FILL_PC) $< >$@

# Static, since the command also uses the library's private interfaces.
$(BUILD)/zibs: $(TOOL_OBJECTS) $(BUILD)/libzibs.a
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $^ $(TOOL_LIBS)

# Examples see only what an installed library shows.
$(BUILD)/examples/%: examples/%.c lib/include/zibs.h $(BUILD)/libzibs.so
	@mkdir -p $(@D)
	$(Q)$(CC) -Ilib/include $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -L$(BUILD) -lzibs \
		-Wl,-rpath,'$$ORIGIN/..'

kmod:
	$(MAKE) -C $(KDIR) M=$(CURDIR)/kmod modules

clean:
	rm -rf $(BUILD)
	rm -f kmod/*.o kmod/*.ko kmod/*.mod kmod/*.mod.c kmod/.*.cmd kmod/.*.o \
		kmod/Module.symvers kmod/modules.order

include $(wildcard scripts/*.mk selftests/*/*.mk)

test-progs: all $(TEST_PROGS)

-include $(LIB_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
