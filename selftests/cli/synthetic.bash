# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2034,SC2154 # the tests use these; bats sets $stderr
# For tests on recordings made to order, each in its own directory.

bats_require_minimum_version 1.5.0

hit='op_data3=0x60001 dc_lin_addr=0x5000'
store='op_data3=0x60002 dc_lin_addr=0x5008'
dram='op_data3=0x12c00160081 op_data2=3 dc_lin_addr=0x7f0000001000' # 300 cycles
mispredicted='op_data=0x3800000000 br_target=0x2000'
fetched='fetch_ctl=0x14000a00000000' # 10 cycles
await_cpu_time=$BATS_TEST_DIRNAME/await-cpu-time

setup() {
	local build

	build=$(realpath "${BUILD:-$BATS_TEST_DIRNAME/../../build}")
	PATH=$build:$build/selftests:$PATH
	cd "$BATS_TEST_TMPDIR" || return
}

# 100 ops: compute has 60 and no misses, chase 30 and all the latency, decide 10.
synthesize_ops() {
	synthesize "${1:-out.bin}" <<-END
		event kind=op period=1000 ${2:-}
		function at=0x1000 name=compute
		function at=0x2000 name=chase
		function at=0x3000 name=decide
		samples count=30 ip=0x1000
		samples count=20 ip=0x1010 $hit
		samples count=10 ip=0x1020 $store
		samples count=15 ip=0x2000 $hit cpu=1
		samples count=15 ip=0x2004 $dram cpu=1
		samples count=4 ip=0x3000 $mispredicted
		samples count=6 ip=0x3000 op_data=0x2000000000
		${3:-}
	END
}

# refused STATUS CAUSE ARGUMENT...: nothing on standard output, a cause and a remedy on the other.
refused() {
	local expected=$1 cause=$2

	shift 2
	run "-$expected" --separate-stderr zibs "$@"
	[ -z "$output" ]
	[[ $stderr == *"$cause"* ]]
	[ "${#stderr_lines[@]}" -ge 2 ]
}

# report_gives JQ_FILTER EXPECTED [OPTION...]: the report stays in ./out.json.
report_gives() {
	zibs report --symfs . --json "${@:3}" >out.json
	run -0 jq -r "$1" out.json
	echo "expected '$2', got '$output'"
	[ "$output" = "$2" ]
}

# on_terminal COLUMNS COMMAND
on_terminal() {
	TERM=xterm script -qec "stty cols $1; $2" /dev/null </dev/null | tr -d '\r'
}

needs_timer() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) < 3)) ||
		skip "perf_event_paranoid denies the timer to this user"
}
