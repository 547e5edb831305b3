# SPDX-License-Identifier: GPL-2.0-or-later
# Reads one job's log: TAP streams, each between "=== begin NAME" and "=== end STATUS". Prints what
# failed, with its output, and what was skipped; appends "passed failed skipped" to the file `totals`.

function flunk(reason) {
	printf "FAIL %s: %s\n%s", label, reason, output
	failed++
	output = ""
}

function close_stream(status) {
	if (status == "")
		flunk("stopped before its end")
	else if (!planned || planned != ran)
		flunk("planned " planned " tests, ran " ran ", status " status)
	else if (status != 0 && failed == failed_before)
		flunk("status " status)
	open = showing = 0
	label = job
	output = ""
}

BEGIN { label = job }

/^=== begin/ {
	if (open)
		close_stream("")
	label = job (NF > 2 ? " " $3 : "")
	open = 1
	planned = ran = 0
	failed_before = failed
	output = ""
	next
}
/^=== end / { close_stream($3); next }
/^=== broken / { open = 0; flunk(substr($0, 12)); next }
/^1\.\.[0-9]+/ { planned += substr($1, 4); next }

/^(not )?ok / {
	ran++
	showing = 0
	name = $0
	sub(/^(not )?ok [0-9]* *(- )?/, "", name)
	if (toupper($0) ~ /# SKIP/) {
		printf "skip %s: %s\n%s", label, name, output
		skipped++
	} else if ($1 == "not") {
		flunk(name)
		showing = 1
	} else {
		passed++
	}
	output = ""
	next
}

showing { print "    " $0; next }
{ output = output "    " $0 "\n" }

END {
	if (open)
		close_stream("")
	if (!(passed + failed + skipped))
		flunk("ran no test")
	printf "%s %s (%d tests, %s)\n", failed ? "FAIL" : "ok  ", job, passed + failed + skipped, cost
	print passed + 0, failed + 0, skipped + 0 >>totals
}
