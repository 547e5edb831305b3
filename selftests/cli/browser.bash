# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# One headless browser for a file's tests, driven through WebDriver on the loopback interface. It is
# Chromium, or with ZIBS_BROWSER=firefox Debian's Firefox.

element_key=element-6066-11e4-a52e-4f735466cecf
button_down='{"type":"pointerDown","button":0}'
button_up='{"type":"pointerUp","button":0}'

chromium_capabilities() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND' '--window-size=1280,900'
		"--user-data-dir=$BATS_FILE_TMPDIR/profile")

	((EUID)) || flags+=(--no-sandbox) # it has none for root
	printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium-headless-shell)" '{
		browserName: "chrome-headless-shell", "goog:chromeOptions": { $binary, args: [inputs] },
		"goog:loggingPrefs": { browser: "ALL" } }'
}

firefox_capabilities() {
	jq -n --arg binary "$(realpath "$(command -v firefox-esr)")" '{ "moz:firefoxOptions": { $binary,
		args: ["--headless", "--width=1280", "--height=1000"],
		prefs: { "network.dns.disabled": true, "network.proxy.type": 0 } } }'
}

in_chromium() {
	[ "${ZIBS_BROWSER:-chromium}" = chromium ]
}

browser_start() {
	local log=$BATS_FILE_TMPDIR/driver.log port='' tries driver=chromedriver

	in_chromium || driver=$("${BASH_SOURCE[0]%/*}/../vm/fetch" geckodriver)/bin/geckodriver
	: >"$log"
	HOME=$BATS_FILE_TMPDIR "$driver" --port=0 >>"$log" 2>&1 3>&- &
	export DRIVER_PID=$!
	for ((tries = 0; tries < 300 && !port; tries++)); do
		sleep 0.1
		port=$(sed -En 's/.*(successfully on port |Listening on [0-9.]+:)([0-9]+).*/\2/p' "$log")
	done
	[ -n "$port" ] || { cat "$log" && return 1; }
	export SESSION=http://127.0.0.1:$port/session
	[[ $(drive '' "{ \"capabilities\": { \"alwaysMatch\": $("${ZIBS_BROWSER:-chromium}_capabilities") } }") =~ \"sessionId\":\"([^\"]*) ]] ||
		return 1
	SESSION+=/${BASH_REMATCH[1]}
	drive /timeouts '{ "implicit": 60000 }' >/dev/null
}

browser_stop() {
	[[ ${SESSION-} != */session/* ]] || curl -s --noproxy '*' -X DELETE "$SESSION" >/dev/null
	kill "$DRIVER_PID"
}

# drive PATH JSON: prints WebDriver's answer.
drive() {
	local answer

	if ! answer=$(curl -sS --noproxy '*' --fail-with-body -m 120 -H 'Content-Type: application/json' \
		--data-binary "$2" "$SESSION$1"); then
		echo "$1 $2: ${answer:0:500}" >&2
		return 1
	fi
	echo "$answer"
}

json_string() {
	local text=${1//\\/\\\\}

	text=${text//\"/\\\"}
	echo "\"${text//[$'\n\t']/ }\""
}

# The page unpacks its data before it shows anything.
await_page() {
	drive /element '{ "using": "css selector", "value": "footer" }' >/dev/null
}

# visit FILE[#FRAGMENT]: as a new reader would, with nothing left from the page before.
visit() {
	drive /url '{ "url": "about:blank" }' >/dev/null
	drive /url "{ \"url\": $(json_string "file://$PWD/$1") }" >/dev/null
	await_page
}

# run_script EXPRESSION [ARGUMENT...]: prints WebDriver's answer. all(SELECTOR) is an array.
run_script() {
	local argument list=

	for argument in "${@:2}"; do
		list+=${list:+,}$(json_string "$argument")
	done
	drive /execute/sync "{ \"args\": [$list], \"script\": $(json_string \
		"const all = selector => [...document.querySelectorAll(selector)]; return $1") }"
}

# Prints the value. Percent signs are quicker to undo here than JSON is to parse with jq.
evaluate() {
	[[ $(run_script "encodeURIComponent($1)" "${@:2}") =~ \"value\":\"(.*)\" ]] &&
		printf '%b\n' "${BASH_REMATCH[1]//%/\\x}"
}

# texts SELECTOR: of what can be seen, with | between elements.
texts() {
	evaluate 'all(arguments[0]).filter(e => e.checkVisibility())
		.map(e => e.innerText.replace(/\s+/g, " ").trim()).join("|")' "$1"
}

# shows SELECTOR PATTERN
shows() {
	local seen

	seen=$(texts "$1")
	# shellcheck disable=SC2053 # it is a pattern
	[[ $seen == $2 ]] || { printf '%s shows\n  %s\nand not\n  %s\n' "$1" "$seen" "$2" && return 1; }
}

# find_element SELECTOR [TEXT]: prints the path of the first visible one that starts with TEXT.
find_element() {
	[[ $(run_script 'all(arguments[0]).find(e => e.checkVisibility() &&
		e.textContent.startsWith(arguments[1]))' "$1" "${2-}") =~ element-[^:]*:\"([^\"]*) ]] ||
		{ echo "there is no $1 '${2-}'" >&2 && return 1; }
	echo "/element/${BASH_REMATCH[1]}"
}

# As the element that an action's position counts from, in the middle of the window.
origin_of() {
	local path

	path=$(find_element "$@") || return 1
	drive /execute/sync "{ \"script\": \"arguments[0].scrollIntoView({ block: 'center' })\",
		\"args\": [{ \"$element_key\": \"${path##*/}\" }] }" >/dev/null
	echo "{ \"$element_key\": \"${path##*/}\" }"
}

# mouse ACTION...: each as JSON.
mouse() {
	local IFS=,

	drive /actions "{\"actions\":[{\"type\":\"pointer\",\"id\":\"mouse\",\"actions\":[$*]}]}" >/dev/null
}

# move_to ORIGIN [X]: prints that action. X is from the element's middle.
move_to() {
	echo "{\"type\":\"pointerMove\",\"duration\":0,\"origin\":$1,\"x\":${2:-0},\"y\":0}"
}

# click SELECTOR [TEXT]: with the mouse, so it misses if something is in the way.
click() {
	local origin

	origin=$(origin_of "$@") && mouse "$(move_to "$origin")" "$button_down" "$button_up"
}

# hover SELECTOR [TEXT]
hover() {
	local origin

	origin=$(origin_of "$@") && mouse "$(move_to "$origin")"
}

# drag SELECTOR FROM TO: both in percent of its width.
drag() {
	local origin width

	origin=$(origin_of "$1") || return 1
	width=$(evaluate 'all(arguments[0])[0].offsetWidth' "$1")
	mouse "$(move_to "$origin" $((width * ($2 - 50) / 100)))" "$button_down" \
		"$(move_to "$origin" $((width * ($3 - 50) / 100)))" "$button_up"
}

# press KEY...: each a letter or a name, for whatever has the focus. +Shift holds that key down
# until -Shift.
press() {
	local -A codes=([Tab]=E004 [Enter]=E007 [Shift]=E008 [Escape]=E00C [Left]=E012 [Up]=E013
		[Right]=E014 [Down]=E015)
	local key value list=

	for key; do
		value=${key#[+-]}
		[[ ! ${codes[$value]-} ]] || value=\\u${codes[$value]}
		[[ $key == -* ]] || list+=",{\"type\":\"keyDown\",\"value\":\"$value\"}"
		[[ $key == +* ]] || list+=",{\"type\":\"keyUp\",\"value\":\"$value\"}"
	done
	drive /actions "{\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":[${list#,}]}]}" >/dev/null
}

# resize WIDTH
resize() {
	drive /window/rect "{ \"width\": $1, \"height\": 1000 }" >/dev/null
}

# emulate JSON: as in '"media": "print"'; '' ends it.
emulate() {
	drive /goog/cdp/execute "{ \"cmd\": \"Emulation.setEmulatedMedia\", \"params\": { $1 } }" >/dev/null
}

# Prints and forgets what the page has put on the console, refused loads and errors included.
# Only Chromium tells.
console_log() {
	in_chromium || return 0
	drive /se/log '{ "type": "browser" }' | sed 's/^{"value":\[\]}$//; s/},{/\n/g'
}

# same_as_csv SECTION ARGUMENT...: the section's table has the rows that zibs gives as CSV, and each
# figure is the CSV's, rounded as it is shown. A table that says so may have only some of the rows.
same_as_csv() {
	evaluate 'JSON.stringify(all(arguments[0] + " tbody tr").map(row => Object.fromEntries([...row.cells]
		.map(cell => [cell.dataset.name, cell.title || cell.textContent.replaceAll(",", "")]))))' "$1" >shown.json
	zibs "${@:2}" --csv >expected.csv
	sqlite3 -json :memory: '.import --csv expected.csv rows' 'select * from rows' >expected.json
	jq -en --slurpfile shown shown.json --slurpfile expected expected.json --arg notes "$(texts "$1 .remark")" \
		-f "${BASH_SOURCE[0]%/*}/same-as-csv.jq"
}
