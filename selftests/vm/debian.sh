# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The tests' cache, and Debian's archive read through a private apt state: nothing here installs a
# package or changes the machine's own lists. To be sourced.

: "${ZIBS_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/zibs}"

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# The archive that this machine takes Debian from; ZIBS_MIRROR overrides it.
debian_mirror() {
	local mirror=${ZIBS_MIRROR-}

	# shellcheck disable=SC2016 # apt expands it
	[[ $mirror ]] || mirror=$(apt-get indextargets --no-release-info \
		--format '$(RELEASE) $(REPO_URI)' 'Component: main' |
		awk '$1 ~ /^(bookworm|trixie)$/ && !found++ { print $2 }')
	[[ $mirror ]] || die "apt has no source for Debian 12 or 13; set ZIBS_MIRROR to a Debian mirror"
	echo "$mirror"
}

# debian_tool PROGRAM SUITE ARGS...: apt-get or apt-cache, seeing that suite alone.
debian_tool() {
	local state=$ZIBS_CACHE/apt/$2

	"$1" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o Dir::State::Lists="$state/lists" -o Dir::State::Status=/dev/null \
		-o Dir::Cache="$state/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "${@:3}"
}

# Fetches the suite's lists unless they are of the last day: the archive drops superseded files.
debian_update() (
	local suite=$1 state=$ZIBS_CACHE/apt/$1 mirror kind

	mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
	exec 8>"$state/lock"
	flock 8
	[[ -e $state/updated && $(find "$state/updated" -mtime -1) ]] && exit 0
	mirror=$(debian_mirror) || exit
	for kind in deb deb-src; do
		echo "$kind [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
			"$mirror $suite main"
	done >"$state/sources.list"
	# The machine's own hooks would refresh its desktop caches from these lists.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$state/conf"
	debian_tool apt-get "$suite" -c "$state/conf" -qq --error-on=any update >&2 ||
		die "cannot read Debian's $suite from $mirror; check the network, or set ZIBS_MIRROR"
	touch "$state/updated"
)

# debian_apt SUITE ARGS...: for example `debian_apt bookworm source qemu`.
debian_apt() {
	debian_update "$1" && debian_tool apt-get "$@"
}

debian_apt_cache() {
	debian_update "$1" && debian_tool apt-cache "$@"
}

# debian_unpack SUITE FOLDER PACKAGE...
debian_unpack() {
	local suite=$1 folder=$2 deb

	mkdir -p "$folder/.debs"
	(cd "$folder/.debs" && debian_apt "$suite" -qq download "${@:3}" >&2) ||
		die "cannot download from Debian's $suite: ${*:3}"
	for deb in "$folder"/.debs/*.deb; do
		dpkg-deb -x "$deb" "$folder" || die "cannot unpack $deb"
	done
	rm -r "$folder/.debs"
}

# use_libraries_of FOLDER PROGRAM...: lets programs of another Debian run on the C library, and the
# other libraries, unpacked in FOLDER. Debian 12 keeps some of them in lib/.
use_libraries_of() {
	local libraries=$1/usr/lib/x86_64-linux-gnu program

	[[ ! -d $1/lib/x86_64-linux-gnu ]] || cp -aln "$1/lib/x86_64-linux-gnu/." "$libraries"
	for program in "${@:2}"; do
		# In the other order, or at once, patchelf 0.18 leaves gcc's cc1 crashing.
		patchelf --force-rpath --set-rpath "$libraries" "$program"
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
	done
}

# cached NAME COMMAND...: makes the folder $ZIBS_CACHE/NAME once, by running COMMAND in it. It
# counts only when finished, so an interrupted run is redone. Do not call it as a condition (if, &&,
# ||): bash would then ignore errors inside COMMAND.
cached() {
	local folder=$ZIBS_CACHE/$1

	[[ -e $folder/.complete ]] && return
	mkdir -p "${folder%/*}"
	(
		set -e
		flock 9
		[[ -e $folder/.complete ]] && exit 0
		echo "Preparing $folder (once)" >&2
		rm -rf "$folder"
		mkdir "$folder"
		cd "$folder"
		"${@:2}" >&2
		touch "$folder/.complete"
	) 9>"$folder.lock"
}
