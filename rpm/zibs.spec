# SPDX-License-Identifier: GPL-2.0-or-later

# `make rpm` builds on Debian, and as for the portable archive, so that the packages install on
# RHEL 8 and later. Without that, this is an ordinary build with the distribution's libraries.
%bcond_with portable

%global folders PREFIX=%{_prefix} LIBDIR=%{_libdir} INCLUDEDIR=%{_includedir}
%global module_source %{_usrsrc}/%{name}-%{version}

Name:           zibs
Version:        0.1.0
Release:        1%{?dist}
Summary:        Profiler for AMD Zen processors
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64

%if %{without portable}
BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(glib-2.0) >= 2.68
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libdebuginfod)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libisal)
BuildRequires:  pkgconfig(liblzma)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(libprotobuf-c)
BuildRequires:  pkgconfig(libtraceevent) >= 1.3
BuildRequires:  pkgconfig(libxxhash) >= 0.8
BuildRequires:  pkgconfig(libzip)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  protobuf-c-compiler
BuildRequires:  zydis-devel >= 4
%endif

Recommends:     %{name}-dkms = %{version}-%{release}
Suggests:       elfutils-debuginfod-client

%description
zibs records with Instruction Based Sampling (IBS), so that every sample
names the exact instruction, its data address, the level of memory that
served it and the latency. It also counts events and memory traffic.

This package has the command. Without the module of zibs-dkms it records
through the kernel's perf driver, and without IBS it uses a timer.

%package libs
Summary:        Libraries of the zibs profiler
License:        LGPL-2.1-or-later

%description libs
libzibs records with Instruction Based Sampling, reads recordings and decodes
their samples. With libzibs-region a program names its own sections.

%package devel
Summary:        Headers for the libraries of the zibs profiler
License:        LGPL-2.1-or-later
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The headers and pkg-config files of libzibs and libzibs-region, the header of
the kernel module's interface, and examples.

%package dkms
Summary:        Source of the kernel module of the zibs profiler
License:        GPL-2.0-only AND GPL-2.0-or-later
BuildArch:      noarch
Requires:       dkms
Requires:       gcc
Requires:       make
Requires(preun): dkms
Requires(posttrans): dkms
Recommends:     kernel-devel
Recommends:     openssl

%description dkms
The zibs module programs Instruction Based Sampling and the L3, data fabric
and memory controller counters itself, so that its features follow the
processor and not the age of the kernel.

DKMS builds it for each kernel whose headers are installed. A build that
fails does not fail this package; "zibs doctor" says why.

%prep
%autosetup

%build
%if %{with portable}
scripts/dist/make -s %{folders} all
scripts/dist/licences licences
%else
%set_build_flags
%make_build %{folders}
%endif

%install
%{?with_portable:scripts/dist/}make -s %{folders} DESTDIR=%{buildroot} install install-module
%if %{with portable}
scripts/dist/check-symbols %{buildroot}%{_bindir}/zibs %{buildroot}%{_prefix}/lib/zibs/*.so
%endif
# Debian's kernel hooks: here a module that does not build cannot fail a kernel's package.
rm -r %{buildroot}/etc/kernel
rm %{buildroot}%{_libdir}/*.a
# Or RPM would not look for what they provide and need.
chmod 755 %{buildroot}%{_libdir}/*.so.0 %{buildroot}%{_prefix}/lib/zibs/*.so

%check
%{buildroot}%{_bindir}/zibs --version | grep -F %{version}

%preun dkms
dkms remove %{name}/%{version} --all >/dev/null || :

# After an upgrade's %%preun, which would otherwise undo it where only the release differs.
%posttrans dkms
%{module_source}/scripts/dkms/register || :

%files
%license %{?with_portable:licences}%{!?with_portable:LICENSE.md}
%doc README.md CHANGELOG.md Documentation
%{_bindir}/zibs
%{_prefix}/lib/zibs/
%{_mandir}/man1/zibs*.1*
%{_datadir}/bash-completion/
%{_datadir}/zsh/

%files libs
%license LICENSE.md
%{_libdir}/libzibs.so.0
%{_libdir}/libzibs-region.so.0

%files devel
%doc examples/*.c
%{_includedir}/linux/zibs.h
%{_includedir}/zibs.h
%{_includedir}/zibs-region.h
%{_libdir}/libzibs.so
%{_libdir}/libzibs-region.so
%{_libdir}/pkgconfig/zibs.pc
%{_libdir}/pkgconfig/zibs-region.pc
%{_mandir}/man3/libzibs*.3*

%files dkms
%license LICENSE.md
%{module_source}/

%changelog
* Thu Dec 31 2026 The zibs project <maintainers@zibs.example> - 0.1.0-1
- First package
