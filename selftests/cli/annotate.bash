# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2034,SC2154 # the tests use these; synthetic.bash sets the registers
# Samples made to order on the instructions of real binaries. binutils says where those are.

load synthetic

base=0x10000000

# build_shop [COMPILER [OPTION...]]: ./shop, from a copy of its sources in ./src.
build_shop() {
	mkdir -p src
	cp -p "$BATS_TEST_DIRNAME"/annotate/{shop.c,price.h} src
	"${1:-gcc}" -O1 -g -fPIE -pie -Wl,--build-id "${@:2}" -o shop src/shop.c
}

# addresses PROGRAM [FUNCTION]: of its instructions.
addresses() {
	objdump -j .text "--disassemble${2:+=$2}" --no-show-raw-insn "$1" |
		sed -n 's/^ *\([0-9a-f]*\):\t.*/0x\1/p'
}

# line_of MARK: as file.c:123.
line_of() {
	grep -rn "/\* $1 \*/" "$BATS_TEST_DIRNAME/annotate" | sed 's|.*/\([^/:]*:[0-9]*\):.*|\1|'
}

# ip_of MARK: the first instruction of that line of ./shop.
ip_of() {
	echo $((base + $(addresses shop | addr2line -aspe shop |
		grep -m1 -w "$(line_of "$1")" | cut -d: -f1)))
}

# synthesize_in PROGRAM [EVENT_OPTIONS]: the samples' lines come on standard input.
synthesize_in() {
	{
		echo "event ${2:-}"
		echo "map at=$base size=0x1000000 executable=1 file=$PWD/$1"
		cat
	} | synthesize out.bin
}

# One sample on each instruction.
sample_all_of() {
	addresses "$1" | while read -r address; do
		echo "samples ip=$((base + address))"
	done | synthesize_in "$1"
}

# 200 ops: walk has 160 with all the latency, and settle all the mispredictions.
synthesize_shop() {
	local innermost misses decides

	innermost=$(ip_of innermost) misses=$(ip_of misses) decides=$(ip_of decides)
	synthesize_in shop "${1:-}" <<-END
		samples count=120 ip=$innermost $hit
		samples count=30 ip=$misses $dram
		samples count=10 ip=$misses $hit
		samples count=10 ip=$decides $mispredicted
		samples count=30 ip=$decides op_data=0x2000000000
	END
}
