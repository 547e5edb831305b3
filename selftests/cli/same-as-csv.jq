# SPDX-License-Identifier: GPL-2.0-or-later
# Compares the rows of a table on the page with those of a CSV; see same_as_csv in browser.bash.

def agrees($csv):
	(capture("^(?<mark>[~≥]?)(?<number>[0-9]+(\\.(?<decimals>[0-9]+))?)%?$") // null) as $figure |
	if $figure == null or $csv == "" then
		. == $csv or ($csv == "" and IN("-", "[unknown]"))
	else
		(($figure.number | tonumber) - ($csv | tonumber)) as $excess |
		(if $figure.mark == "≥" then $excess else $excess | fabs end) <=
			0.5 * pow(10; -($figure.decimals | length)) + 0.00005
	end;

# These are in words on the page, and a blank is a figure that the page says it lacks.
def matches($csv):
	del(.tlb, .page_size) | to_entries | map(select($csv[.key] and .value != "")) |
	length >= 3 and all(.key as $name | .value | agrees($csv[$name]));

[$shown[0][] | select(. as $row | any($expected[0][]; . as $csv | $row | matches($csv)) | not)] as $wrong |
if $wrong != [] then
	error("the CSV has no row like \($wrong[0])")
elif ($shown[0] | length) != ($expected[0] | length) and ($notes | test("page holds") | not) then
	error("\($shown[0] | length) rows are shown, and the CSV has \($expected[0] | length)")
else
	$shown[0] | length
end
