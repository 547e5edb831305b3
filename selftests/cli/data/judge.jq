# SPDX-License-Identifier: GPL-2.0-or-later
# From `zibs mem --json` and $source: a line for each case whose names are not those of its comments.

def names: split(";") | map(ltrimstr(" ") | rtrimstr(" ") | select(. != ""));

def name:
	(.data // "[unknown]") + (if .member and .variable then " in " + .variable else "" end) |
	sub("long int"; "long") | sub("globals\\."; "");

[.sites[] | { function: (.symbol // "" | sub("\\(.*"; "") | sub(".*::"; "")), name: name }] as $sites |
[$source | capture("touches:(?<must>.*)\\*/\n(/\\* may touch:(?<may>.*)\\*/\n)?CASE [^(]*?(?<function>\\w+)\\("; "g")] |
if length == 0 then "no case was found" else .[] |
	.function as $function |
	[$sites[] | select(.function == $function) | .name] as $all |
	($all - ["[stack]", "program"] - (.may // "" | names) | unique) as $got |
	select($all == [] or $got != (.must | names | sort)) |
	"\($function): \($all | unique | join("; "))"
end
