# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154 # the tests use these; synthetic.bash sets the others
# The recordings that the exports and the page are tested on.

# synthesize_calls [SETTINGS [LINES]]: 100 ops under main. compute has 60; chase has 30 under load
# and 10 under save, and all the latency: 20 misses of 300 cycles, 15 of them under load.
synthesize_calls() {
	synthesize out.bin <<-END
		machine target='./calls --fast'
		event kind=op period=1000 stacks=1 ${1:-}
		function at=0x1000 name=compute
		function at=0x2000 name=chase
		function at=0x3000 name=load
		function at=0x4000 name=save
		function at=0x5000 name=main
		samples count=60 ip=0x1010 stack=0x5011
		samples count=15 ip=0x2010 stack=0x3011,0x5021 $hit
		samples count=15 ip=0x2020 stack=0x3011,0x5021 $dram
		samples count=5 ip=0x2010 stack=0x4011,0x5031 $hit
		samples count=5 ip=0x2020 stack=0x4011,0x5031 $dram
		${2:-}
	END
}

markup='</script><img src=x onerror=alert(1)><!--<script>&amp;"]]>'

# Ten samples in each of four functions, with names that mean something to some format.
synthesize_hostile() {
	synthesize out.bin <<-END
		machine target='</title>$markup'
		event kind=op stacks=1 name='<b>op 1: x'
		function at=0x1000 name='$markup'
		function at=0x2000 name='(anonymous namespace)::f<[u8; 4]>(int) 7'
		function at=0x3000 name='$(printf 'bad\xff\x1b[2J\xe2\x80\xa8end')'
		function at=0x4000 name='# main'
		comm tid=100 name='#a;b 12 \nc<i>'
		samples count=10 ip=0x1000 stack=0x4011 $dram
		samples count=10 ip=0x2000 stack=0x4011
		samples count=10 ip=0x3000 stack=0x4011
		samples count=10 ip=0x4000
	END
}

# Records export/secret.c with stack copies, as secret.bin.
secret=Xq7Zw9Kv
record_secret() {
	needs_timer
	gcc -O2 -g -fomit-frame-pointer -o secret "$BATS_TEST_DIRNAME/export/secret.c"
	SECRET=$secret zibs record --source timer --all-user --call-graph dwarf -F 1000 -o secret.bin \
		-- ./secret 2>record.log || { cat record.log && return 1; }
}

# holds_no_secret FILE: neither as text, nor as the number that a word of it makes.
holds_no_secret() {
	local word

	word=$(printf %s "$secret" | od -An -tx8 | tr -d ' ')
	! gzip -dcf "$1" | grep -aF -e "${secret:1:6}" -e "${word:2:12}"
}
