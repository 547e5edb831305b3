# SPDX-License-Identifier: GPL-2.0-or-later
# libzibs-heap, which `zibs record --heap` preloads. Nobody links with it, so it has no version, and
# lies where the command finds it from its own place: beside it, or in ../lib/zibs.

HEAP_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard lib/heap/*.c))
# It runs inside other programs, whose allocator a sanitizer of ours would replace.
HEAP_CFLAGS = $(CFLAGS) -O2 -fno-sanitize=all

.PHONY: install-heap uninstall-heap
$(BUILD)/zibs: | $(BUILD)/libzibs-heap.so
install: install-heap
uninstall: uninstall-heap

$(HEAP_OBJECTS): $(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(CPPFLAGS) $(WARNINGS) $(HEAP_CFLAGS) -fPIC -fno-plt \
		-fno-builtin-malloc -fvisibility=hidden -MMD -MP -c -o $@ $<

# withdraw() needs its own functions' addresses, and a symbol table apart from the code.
$(BUILD)/libzibs-heap.so: $(HEAP_OBJECTS)
	$(Q)$(CC) $(HEAP_CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic-functions,-z,separate-code,-z,now \
		-o $@ $^ -ldl -pthread

install-heap: $(BUILD)/libzibs-heap.so
	$(call put,$(PREFIX)/lib/zibs,$<)

uninstall-heap:
	$(call take,$(PREFIX)/lib/zibs,libzibs-heap.so)

-include $(HEAP_OBJECTS:.o=.d)
