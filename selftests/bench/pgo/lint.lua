-- SPDX-License-Identifier: GPL-2.0-or-later
-- Usage: lua lint.lua FOLDER FILE...
-- Prints how many warnings the luacheck in FOLDER has for each file.
package.path = arg[1] .. "/?.lua;" .. arg[1] .. "/?/init.lua"
local check = require "luacheck.check"

for i = 2, #arg do
	print(#check(assert(io.open(arg[i])):read("a")).warnings)
end
