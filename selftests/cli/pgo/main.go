// SPDX-License-Identifier: GPL-2.0-or-later
// A hot call from inlined code, to a function that is too large to be inlined without a profile.
package main

func stir(x uint64) uint64 {
	for i := 0; i < 4; i++ {
		x = x<<13 ^ x>>7 ^ x<<17 + x*3 + x/5 + x%7 + x>>31 ^ x<<3
		x = x<<11 ^ x>>9 ^ x<<19 + x*5 + x/7 + x%9 + x>>29 ^ x<<5
		x = x<<15 ^ x>>5 ^ x<<21 + x*7 + x/9 + x%11 + x>>27 ^ x<<7
	}
	return x
}

func next(x uint64) uint64 {
	return stir(x + 1) // hot
}

func main() {
	var x uint64

	for i := 0; i < 2000000; i++ {
		x = next(x)
	}
	println(stir(x)) // cold
}
