#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # set by bats

load annotate

teardown() {
	[[ -z ${background-} ]] || { disown && kill -9 "$background"; }
}

record() {
	needs_timer
	zibs record --source timer -q "$@"
}

# views FILE COMMAND...: what each COMMAND prints about FILE.
views() {
	local command

	for command in "${@:2}"; do
		# shellcheck disable=SC2086 # several words
		zibs $command -i "$1"
	done
}

packed() {
	zibs archive --json "$@" | jq -r '[.[] | "\(.kind) \(.path | sub(".*/"; ""))"] | join(", ")'
}

@test "every view is the same from the archive, with the originals gone" {
	local commands=(report 'report --sort line --csv' 'script -F all --csv' 'annotate -l 0 --full'
		'annotate --source' mem c2c 'export --format folded -o -')

	build_shop
	synthesize_shop
	views out.bin "${commands[@]}" >before
	[ "$(packed)" = "recording out.bin, binary shop, source price.h, source shop.c" ]
	mkdir elsewhere
	mv before out.zip elsewhere
	rm -r shop src out.bin
	cd elsewhere
	views out.zip "${commands[@]}" 2>errors | diff - before
	run ! grep -E 'no (source|function)' errors
	zibs info out.zip
	zibs annotate - <out.zip | grep -F 'order = order->next;'
	zibs archive out.zip -o again.zip
	views again.zip "${commands[@]}" | diff - before
	[ "$(echo ./*)" = "./again.zip ./before ./errors ./out.zip" ]
}

@test "stack copies unwind, through a library that no sample hit and has no build id" {
	gcc -O1 -g -shared -fPIC -Wl,--build-id=none -o librelay.so -x c - \
		<<<'int relay(void (*next)(long)) { next(50); return 1; }'
	gcc -O1 -g -shared -fPIC -o libone.so "$BATS_TEST_DIRNAME/symbols/one.c"
	gcc -O1 -o program -x c - -L. -lrelay -lone -Wl,-rpath,"$PWD" \
		<<<'int relay(void *); void enter(long); int main(void) { return !relay(enter); }'
	record --all-user --call-graph dwarf -- ./program
	zibs export --format folded -o - >before
	grep 'main;relay;enter;hot' before
	run -0 zibs archive --no-sources
	[[ $output == *librelay.so* && $output != *one.c* ]]
	rm program ./*.so out.bin
	zibs export --format folded -o - out.zip | diff - before
}

@test "a variable and its type, in a library whose code never ran" {
	gcc -g -shared -fPIC -Wl,--build-id -o libstock.so -x c - \
		<<<'struct stock { long left, sold; } stock = { 1 };'
	build_shop
	address=0x$(nm libstock.so | awk '$3 == "stock" { print $1 }')
	offset=0x$(objdump -h libstock.so | awk '$2 == ".data" { print $6 }')
	synthesize_in shop <<-END
		map at=0x20001000 offset=0x1000 executable=1 file=$PWD/libstock.so
		map at=$((0x20000000 + (address & ~4095))) offset=$((offset & ~4095)) file=$PWD/libstock.so
		samples count=20 ip=$(ip_of decides) ${dram% *} dc_lin_addr=$((0x20000000 + address + 8))
	END
	packed | grep -F "binary libstock.so"
	rm shop libstock.so out.bin
	zibs mem out.zip | grep -F 'struct stock.sold +8'
}

@test "a perf map and the names that a recording lacks" {
	synthesize_ops
	[[ $(packed --symfs .) == "recording out.bin, perf-map [jit:100], names "* ]]
	rm perf-100.map out.bin
	zibs report out.zip | grep -w chase
	unzip -p out.zip '*/perf.map' | grep -w chase
}

@test "the running kernel's names" {
	needs_timer # a skip within a pipeline would be lost
	record -o - -- dd if=/dev/zero of=/dev/null bs=1M count=500 status=none | cat >out.bin
	symbol=$(zibs report --json -w 'dso == "[kernel]"' | jq -r '[.rows[].symbol | values][0] // ""')
	[ -n "$symbol" ] || skip "this user cannot sample or name the kernel"
	zibs archive
	unzip -p out.zip names | grep -aqF "$symbol"
}

@test "a container's lines and source, while it lives and from its archive" {
	unshare --mount --pid --fork true || skip "this user cannot make namespaces"
	mkdir inside
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --fork --kill-child sh -ec 'mount -t tmpfs none inside; cd inside
		cp "$1/one.c" "$1/spin.h" .; gcc -O1 -g -o program one.c
		objcopy --only-keep-debug program program.debug
		objcopy --strip-all --add-gnu-debuglink=program.debug program
		exec ./program 60000' - "$BATS_TEST_DIRNAME/symbols" 3>&- &
	background=$!
	until pid=$(pgrep -xP $background program); do
		kill -0 $background
		sleep 0.05
	done
	record --all-user -p "$pid" -- "$await_cpu_time" "$pid"
	[ ! -e inside/program ]
	zibs report --sort line | grep -F spin.h:13
	zibs annotate hot | grep -F 'step < 100000'
	zibs archive
	kill -9 "$pid"
	wait $background || background=
	zibs annotate hot | grep -F "No instructions for $PWD/inside/program: it is not there"
	zibs annotate hot out.zip | grep -F 'step < 100000'
}

@test "debug info cannot make it pack a file unseen, nor one that is no source" {
	mkdir include
	echo 'source words' | tee notes.y >include/vector
	echo 'private words' | tee private.env .c id_rsa >notes.txt
	ln -s id_rsa link.c
	mkfifo pipe.c
	head -c 100 /bin/true >binary.c
	truncate -s 33M huge.c
	for path in notes.y include/vector private.env .c include/../id_rsa link.c notes.txt \
		pipe.c binary.c huge.c /dev/zero /proc/self/environ .; do
		printf '#line 1 "%s"\nsink++;\n' $path
	done | cat <(echo 'volatile int sink; int main(void) {') - <(echo '}') >odd.c
	gcc -g -o odd odd.c
	sample_all_of odd
	[ "$(packed --dry-run 2>errors)" = "recording out.bin, binary odd, source vector, source notes.y, source odd.c" ]
	grep -F "11 of 14 source files of $PWD/odd are left out" errors
	[ ! -e out.zip ]
	zibs archive -o - 2>errors | cat >piped.zip
	grep -Fx "zibs: packed source: $PWD/notes.y" errors
	zibs annotate main piped.zip | grep -F 'source words'
	zibs report --html page.html
	grep -F 'source words' page.html
	{ unzip -p piped.zip && zibs annotate main; } >shown
	run ! grep -aF 'private words' shown page.html

	# Nor can someone else's archive read this machine's files.
	zibs archive --no-sources
	run -0 zibs annotate main out.zip
	[[ $output == *"is not in the archive"* && $output != *"source words"* ]]
}

@test "files keep their times to the second, in any time zone, in a file or through a pipe" {
	build_shop
	touch -d '2020-02-02 12:00:00Z' shop src/price.h
	touch -d '2020-02-02 12:00:01Z' src/shop.c
	synthesize_shop
	TZ=UTC+9 zibs archive
	TZ=UTC+9 zibs archive -o - | cat >piped.zip
	TZ=UTC+9 zibs archive -o - >>appended.zip
	cmp out.zip piped.zip
	cmp out.zip appended.zip
	unzip -qt out.zip
	TZ=UTC-9 unzip -qj -d unpacked out.zip '*/shop.c'
	[ "$(stat -c '%Y %a' unpacked/shop.c)" = '1580644801 600' ]
	TZ=UTC-9 run -0 zibs annotate walk out.zip
	[[ $output == *"shop.c is newer than the binary"* && $output != *"price.h is newer"* ]]
}

@test "a missing binary is named, and the recording is never written over" {
	build_shop
	synthesize_shop
	rm shop
	run -0 zibs archive
	[[ $output == *"$PWD/shop is left out: it is not there"* ]]
	refused 2 "is the recording itself" archive -o out.bin
	refused 1 "No space left" archive -o /dev/full
}

# overwrite COPY OFFSET...: out.zip with a large number at each offset.
overwrite() {
	cp out.zip "$1"
	for offset in "${@:2}"; do
		printf '\xff\xff\xff\x7f' | dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
	done
}

@test "a cut, damaged, foreign or swollen archive is refused with its cause" {
	build_shop
	synthesize_shop
	zibs archive
	rm shop
	head -c -30 out.zip >cut.zip
	refused 1 "cut.zip is cut short or damaged" report cut.zip
	overwrite recording.zip 200
	refused 1 "recording.zip is cut short or damaged" report recording.zip
	overwrite binary.zip $(($(stat -c %s out.bin) + 1000))
	zibs report binary.zip 2>&1 | grep "cannot unpack binaries/.*/binary: binary.zip is cut short"
	# The first member's size, in its header and in the directory at the end.
	overwrite swollen.zip 22 $(($(LC_ALL=C grep -obUaP 'PK\x01\x02' out.zip | head -1 | cut -d: -f1) + 24))
	refused 1 "swollen.zip would unpack to over" report swollen.zip
	sed 's/recording/..\/escape/g' out.zip >foreign.zip
	refused 1 "that \`zibs archive\` did not write" report foreign.zip
	refused 1 "name an archive as a file" report - < <(cat out.zip)
}
