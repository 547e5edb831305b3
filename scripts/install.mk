# SPDX-License-Identifier: GPL-2.0-or-later
# Installing and removing. A folder's name may hold spaces and quotes, so it is never in a list.

quote = '$(subst ','\'',$(1))'
dest = $(call quote,$(DESTDIR)$(1))
# $(call put,FOLDER,FILES) and $(call take,FOLDER,NAMES)
put = install -D -m 644 -t $(call dest,$(1)) $(2)
take = scripts/remove-installed $(call quote,$(or $(DESTDIR),$(PREFIX),/)) $(call dest,$(1)) $(2)

# A .pc file escapes as a shell does, and sed then wants its own escapes.
pc_path = $$(printf '%s\n' $(call quote,$(1)) | sed 's/[ "\#'\''\\]/\\&/g; s/[\\&|]/\\&/g')
FILL_PC = sed -e "s|@PREFIX@|$(call pc_path,$(PREFIX))|; s|@LIBDIR@|$(call pc_path,$(LIBDIR))|" \
	-e "s|@INCLUDEDIR@|$(call pc_path,$(INCLUDEDIR))|" \
	-e 's|@VERSION@|$(VERSION)|; s|@REQUIRES@|$(LIB_PACKAGES)|'

# The loader's cache is root's, and of the system's folders alone.
LDCONFIG = $(if $(DESTDIR),,$(if $(filter /usr/% /lib%,$(firstword $(LIBDIR))), \
	[ "$$(id -u)" != 0 ] || /sbin/ldconfig))

# $(call put_library,NAME,SONAME,PC_TEMPLATE)
define put_library
$(call put,$(INCLUDEDIR),lib/include/$(1).h)
$(call put,$(LIBDIR),$(BUILD)/$(2) $(BUILD)/lib$(1).a)
ln -sf $(2) $(call dest,$(LIBDIR)/lib$(1).so)
@$(FILL_PC) $(3) | install -D -m 644 /dev/stdin $(call dest,$(LIBDIR)/pkgconfig/$(1).pc)
$(LDCONFIG)
endef

# $(call take_library,NAME,SONAME)
define take_library
$(call take,$(INCLUDEDIR),$(1).h)
$(call take,$(LIBDIR)/pkgconfig,$(1).pc)
$(call take,$(LIBDIR),$(2) lib$(1).so lib$(1).a)
$(LDCONFIG)
endef

.PHONY: install uninstall install-module uninstall-module deb
# Under -j, one removal could miss a folder that another is emptying.
ifneq ($(filter uninstall%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

install: all
	install -D -t $(call dest,$(PREFIX)/bin) $(BUILD)/zibs
	$(call put,$(INCLUDEDIR)/linux,kmod/uapi/linux/zibs.h)
	$(call put_library,zibs,$(SONAME),lib/zibs.pc.in)

uninstall:
	$(call take,$(PREFIX)/bin,zibs)
	$(call take,$(INCLUDEDIR)/linux,zibs.h)
	$(call take_library,zibs,$(SONAME))

# DKMS and the kernel's packages look in fixed places, so PREFIX has no say here. DKMS copies all
# that it is given for every build, so it gets only the module's sources.
DKMS_SOURCE = /usr/src/zibs-$(VERSION)
KERNEL_HOOKS = /etc/kernel/postinst.d /etc/kernel/header_postinst.d
install-module uninstall-module: export PATH := $(PATH):/usr/sbin

install-module:
ifeq ($(DESTDIR),)
	@command -v dkms >/dev/null || { echo 'zibs: the module needs DKMS; first run:' \
		"$$(scripts/install-packages --print module)" >&2 && false; }
	scripts/dkms/unregister
endif
	$(call put,$(DKMS_SOURCE),dkms.conf Kbuild)
	$(call put,$(DKMS_SOURCE)/kmod,kmod/Kbuild $(filter-out %.mod.c,$(wildcard kmod/*.[ch])))
	$(call put,$(DKMS_SOURCE)/kmod/uapi/linux,kmod/uapi/linux/zibs.h)
	install -D -t $(call dest,$(DKMS_SOURCE)/scripts/dkms) scripts/dkms/register scripts/dkms/try-build
	$(foreach hooks,$(KERNEL_HOOKS),install -D -t $(call dest,$(hooks)) scripts/dkms/build-zibs &&) :
	$(if $(DESTDIR),,$(DKMS_SOURCE)/scripts/dkms/register)

uninstall-module:
ifeq ($(DESTDIR),)
	scripts/dkms/unregister
else
	rm -rf $(call dest,$(DKMS_SOURCE))
	$(call take,/usr/src)
endif
	$(foreach hooks,$(KERNEL_HOOKS),$(call take,$(hooks),build-zibs) &&) :

deb:
	@scripts/install-packages build deb
	@scripts/build-deb
