# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# One headless Chromium for a file's tests, driven through chromedriver on the loopback interface.

browser_start() {
	local log=$BATS_FILE_TMPDIR/driver.log port='' tries capabilities
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND' '--window-size=1280,900'
		"--user-data-dir=$BATS_FILE_TMPDIR/profile")

	((EUID)) || flags+=(--no-sandbox) # it has none for root
	: >"$log"
	HOME=$BATS_FILE_TMPDIR chromedriver --port=0 >>"$log" 2>&1 3>&- &
	export DRIVER_PID=$!
	for ((tries = 0; tries < 300 && !port; tries++)); do
		sleep 0.1
		port=$(sed -n 's/.*successfully on port \([0-9]*\)\..*/\1/p' "$log")
	done
	[ -n "$port" ] || { cat "$log" && return 1; }
	capabilities=$(printf '%s\n' "${flags[@]}" |
		jq -Rn --arg binary "$(command -v chromium-headless-shell)" '{ capabilities: { alwaysMatch: {
			browserName: "chrome-headless-shell", "goog:chromeOptions": { $binary, args: [inputs] },
			"goog:loggingPrefs": { browser: "ALL" } } } }')
	export SESSION=http://127.0.0.1:$port/session
	[[ $(drive '' "$capabilities") =~ \"sessionId\":\"([^\"]*) ]] || return 1
	SESSION+=/${BASH_REMATCH[1]}
}

browser_stop() {
	[[ ${SESSION-} != */session/* ]] || curl -s --noproxy '*' -X DELETE "$SESSION" >/dev/null
	kill "$DRIVER_PID"
}

# drive PATH JSON: prints WebDriver's answer.
drive() {
	local answer

	if ! answer=$(curl -sS --noproxy '*' --fail-with-body -m 120 --data-binary "$2" "$SESSION$1"); then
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

visit() {
	drive /url "{ \"url\": $(json_string "file://$PWD/$1") }" >/dev/null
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

# click SELECTOR [TEXT]: with the mouse, so it fails if something is in the way.
click() {
	local path

	path=$(find_element "$@") && drive "$path/click" '{}' >/dev/null
}

# press KEY...: each a letter or a name, for whatever has the focus.
press() {
	local -A codes=([Tab]=E004 [Enter]=E007 [Escape]=E00C [Left]=E012 [Up]=E013 [Right]=E014 [Down]=E015)
	local key list=

	for key; do
		[[ ! ${codes[$key]-} ]] || key=\\u${codes[$key]}
		list+="${list:+,}{\"type\":\"keyDown\",\"value\":\"$key\"},{\"type\":\"keyUp\",\"value\":\"$key\"}"
	done
	drive /actions "{\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":[$list]}]}" >/dev/null
}

# emulate JSON: as in '"media": "print"'; '' ends it.
emulate() {
	drive /goog/cdp/execute "{ \"cmd\": \"Emulation.setEmulatedMedia\", \"params\": { $1 } }" >/dev/null
}

# Prints and forgets what the page has put on the console, refused loads and errors included.
console_log() {
	drive /se/log '{ "type": "browser" }' | sed 's/^{"value":\[\]}$//; s/},{/\n/g'
}
